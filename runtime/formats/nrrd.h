/* runtime/formats/nrrd.h: the parts of reading NRRD. */
#ifndef RUNTIME_FORMATS_NRRD_H
#define RUNTIME_FORMATS_NRRD_H

#include "runtime/formats/format.h"

#include <teem/nrrd.h>

const char *axis_kind_name(AxisKind kind);

/* By SampleType: Teem's code, and the name that we write. */
extern const struct NrrdSampleType {
    int code;
    const char *name;
} nrrd_types[SAMPLE_F64 + 1];

typedef struct {
    Nrrd *nrrd; /* the fields that describe the array; it has no data */
    Encoding encoding;
    bool swapped;
    int64_t line_skip, byte_skip;
    char *data_file; /* that field's text, or NULL if the data is attached */
    int data_file_line;
    bool is_list; /* the lines left in the stream name the data files */
} NrrdHeader;

/* Zero the header first, and clear it afterwards even if this fails. */
bool nrrd_header_read(Reader *r, Stream *file, NrrdHeader *header);
void nrrd_header_clear(NrrdHeader *header);

/* reader_fit and reader_orient, for an array as Teem describes it. */
bool nrrd_normalise(Reader *r, const Nrrd *nrrd);

#endif
