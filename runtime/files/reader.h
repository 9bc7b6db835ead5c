/* runtime/files/reader.h: the steps that reading any format takes.
 *
 * A format's reader parses its header, gives the axes to reader_fit, sets the orientation if it
 * has one, and unless only the header is wanted, has the samples read. A sequence is read as an
 * image of one dimension. */
#ifndef RUNTIME_FILES_READER_H
#define RUNTIME_FILES_READER_H

#include "runtime/base/program.h"
#include "runtime/files/stream.h"

enum { MAX_FILE_AXES = 16, NO_AXIS = -1 };

typedef struct {
    int count;
    int64_t size[MAX_FILE_AXES]; /* fastest first */
    int component_axis;          /* or NO_AXIS */
    bool first_is_unmarked;      /* the file does not say whether axis 0 holds components */
    bool has_space;              /* it has an orientation, so it is no sequence */
    int bundle;                  /* components in one stored value: 3 for NIfTI's RGB; 0 means 1 */
} FileAxes;

typedef struct {
    const char *path, *name; /* the name is for messages */
    const RtType *type;
    SampleType wanted; /* the program's reals, or a sequence's items */
    bool as_sequence, header_only;
    FileReport *report;

    RtImage image; /* the result; whoever made the reader frees its storage */

    /* How the samples lie in the file. reader_fit sets the first three. */
    SampleType stored;
    int bundle;
    int64_t run; /* values that follow each other before the next component starts */
    bool swapped, scaled;
    double slope, intercept;
} Reader;

#define reader_fail(r, ...) report_fail((r)->report, (r)->name, __VA_ARGS__)

/* Check the axes against the declared type and the limits. This gives the image its sizes, the
 * sample type `stored` and the orientation of index space, and settles `axes->component_axis`. */
bool reader_fit(Reader *r, FileAxes *axes, SampleType stored);

/* Once the image's axes and origin are set: check them, and work out `to_index`. */
bool reader_orient(Reader *r);

/* Whether `data` could hold `skip` bytes and then `count` samples. */
bool reader_expect(Reader *r, const Stream *data, int64_t skip, int64_t count);

/* Room for the image's samples, if they are within the limit. */
bool reader_allocate(Reader *r);

/* Read `count` samples, which are the file's from the `first` on. Allocate first. */
bool reader_take(Reader *r, Stream *data, int64_t skip, int64_t first, int64_t count);

/* The three steps above, for samples that are all in one stream. */
bool reader_take_all(Reader *r, Stream *data, int64_t skip);

/* Copy samples from memory. Allocate first. */
void reader_place(Reader *r, const void *samples, int64_t first, int64_t count);

/* Hand over the result, or if reading did not `succeed`, free it. */
RtImage *reader_finish_image(Reader *r, bool succeeded);
bool reader_finish_sequence(Reader *r, bool succeeded, RtSequence *sequence);

/* ---- The formats ---- */

bool read_nrrd(Reader *r, Stream *file);
bool read_nifti(Reader *r, Stream *file);
bool read_png(Reader *r, Stream *file);
bool read_pnm(Reader *r, Stream *file);
bool read_text(Reader *r, Stream *file);

bool starts_as_nifti(Stream *file);

/* If `path` is the .img of a NIfTI pair, the path of its header, malloc'd; otherwise NULL. */
char *nifti_header_beside(const char *path);

/* Fail, saying what the thing is and how to convert it. The second does so, and gives true,
 * unless the file could be a table of numbers. */
bool refuse_folder(Reader *r);
bool refuses_foreign_file(Reader *r, Stream *file);

#define UNKNOWN_FORMAT "unknown format: not NRRD, NIfTI, PNG, PGM, PPM or a table of numbers"

#endif
