/* runtime/files/reader.h: the steps that reading any format takes.
 *
 * A format's reader parses its header, gives the axes to reader_fit, sets the orientation if it
 * has one, and unless only the header is wanted, has the samples read. They are read in the file's
 * order, and put in the image's afterwards. A sequence is read as an image of one dimension. */
#ifndef RUNTIME_FILES_READER_H
#define RUNTIME_FILES_READER_H

#include "runtime/base/program.h"
#include "runtime/files/array.h"
#include "runtime/files/stream.h"

enum { MAX_FILE_AXES = 16, NO_AXIS = -1 };

typedef struct {
    int count;
    int64_t size[MAX_FILE_AXES]; /* fastest first */
    int component_axis;          /* or NO_AXIS */
    bool first_is_unmarked;      /* the file does not say whether axis 0 holds components */
    bool last_is_unmarked;       /* nor whether the last does */
    bool has_space;              /* it has an orientation, so it is no sequence */
    bool may_be_slice;           /* a volume of one slice will do for a 2-D image */
    int bundle;                  /* components in one stored value: 3 for NIfTI's RGB; 0 means 1 */
} FileAxes;

/* The axes that a file has the wrong way round, slowest first. Inside them lie `bundle` samples. */
typedef struct {
    int count;
    int64_t size[MAX_FILE_AXES], bundle;
} Reversal;

typedef struct {
    const char *path, *name; /* the name is for messages */
    const RtType *type;
    SampleType wanted; /* the program's reals, or a sequence's items */
    bool as_sequence, header_only;
    FileReport *report;

    RtImage image; /* the result; whoever made the reader frees its storage */
    size_t room;   /* of that storage, while reader_append grows it */

    /* How the samples lie in the file. reader_fit sets the first three. */
    SampleType stored;
    Reversal reversal;
    int flat_axis; /* the spatial axis of size 1 that the image leaves out, or NO_AXIS */
    bool swapped, scaled;
    double slope, intercept;
    bool has_footer; /* other things may follow the samples */
} Reader;

#define reader_fail(r, ...) report_fail((r)->report, (r)->name, __VA_ARGS__)
#define reader_warn(r, ...) report_warn((r)->report, (r)->name, __VA_ARGS__)

/* ---- Shape and place ---- */

/* Check the axes against the declared type and the limits. This gives the image its sizes, the
 * sample type `stored` and the orientation of index space, and settles `axes->component_axis`. */
bool reader_fit(Reader *r, FileAxes *axes, SampleType stored);

/* The same for a file whose first `dim` axes are spatial. Any others are components, which are
 * indexed in the order of those axes. */
bool reader_fit_volumes(Reader *r, FileAxes axes, int dim, SampleType stored);

/* For a format that holds only points: fails unless the type is a sequence of `vec3`, or of `vec4`
 * if that is allowed. */
bool reader_fit_points(Reader *r, bool or_vec4);

/* Once the image's axes and origin are set: check them, and work out `to_index`. */
bool reader_orient(Reader *r);

/* Set them first from the file's matrix, whose columns are its spatial axes, flat or not. */
bool reader_place(Reader *r, const Affine *affine, ImageSpace space);

/* ---- Samples ---- */

/* Whether `data` could hold `skip` bytes and then `count` samples. */
bool reader_expect(Reader *r, const Stream *data, int64_t skip, int64_t count);

/* Room for the image's samples, if they are within the limit. */
bool reader_allocate(Reader *r);

/* Read `count` samples, which are the file's from the `first` on. Allocate first. */
bool reader_take(Reader *r, Stream *data, int64_t skip, int64_t first, int64_t count);

/* The three steps above, for samples that are all in one stream. */
bool reader_take_all(Reader *r, Stream *data, int64_t skip);

/* The same for the rest of `file`, which is in this encoding. */
bool reader_take_encoded(Reader *r, Stream *file, Encoding encoding);

/* A file that the header names. A NULL `path` is one that there was no memory for. */
Stream *reader_open_data(Reader *r, const char *path);

/* The value of one sample in the file's byte order. */
double reader_number(const Reader *r, SampleType type, const void *stored);

/* One more element of a sequence, after reader_fit_points. */
bool reader_append(Reader *r, const double *element);

/* Hand over the result, or if reading did not `succeed`, free it. */
RtImage *reader_finish_image(Reader *r, bool succeeded);
bool reader_finish_sequence(Reader *r, bool succeeded, RtSequence *sequence);

#endif
