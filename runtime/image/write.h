/* runtime/image/write.h: output arrays, written in the format that a file's name asks for.
 *
 * A run stages each of its files and then commits them together. A staged file has no name, so
 * nothing is left of it if the process dies, and an earlier file stays as it was until the commit.
 * Standard output (the path `-`), devices and pipes cannot be staged, and are written at once. */
#ifndef RUNTIME_IMAGE_WRITE_H
#define RUNTIME_IMAGE_WRITE_H

#include "runtime/image/image.h"
#include "runtime/image/report.h"

enum { OUTPUT_MAX_AXES = 16 }; /* NRRD's limit */

typedef enum {
    AXIS_SPACE,
    AXIS_LIST,
    AXIS_2_VECTOR,
    AXIS_3_VECTOR,
    AXIS_4_VECTOR,
    AXIS_2D_MATRIX,
    AXIS_3D_MATRIX,
} AxisKind;

typedef struct {
    SampleType type;
    bool has_components; /* axis 0 is a component axis */
    int axis_count;
    int64_t size[OUTPUT_MAX_AXES]; /* fastest first */
    AxisKind kind[OUTPUT_MAX_AXES];
    const void *data;
} OutputArray;

/* An array for values of `type`, or for its elements if it is a dynamic sequence. It has the
 * component axis, if any; the caller adds the other axes and the data. */
OutputArray output_array_of(const RtType *type, SampleType sample);

/* False if there is no room for another axis. */
bool output_array_add_axis(OutputArray *array, int64_t size, AxisKind kind);

typedef struct {
    bool has_range;        /* --range: the values that a PNG shows as black and as white */
    double low, high;      /* they differ by a finite amount, and not by 0 */
    const RtImage *like;   /* --like, or NULL; an array with no AXIS_SPACE axis ignores it */
    const char *like_name; /* for messages */
} OutputStyle;

/* Whether a file can be written at `path`. It changes nothing, and never waits for a pipe. */
bool output_check_path(const char *path, FileReport *report);

/* Whether `array` suits the format of `path`, and `style`. It does not look at the data. Give the
 * size 1 to a list whose length is not yet known. */
bool output_check_array(const char *path, const OutputArray *array, const OutputStyle *style,
                        FileReport *report);

/* The files staged so far. Zero it before use; it must end in a commit or a discard. */
typedef struct {
    struct StagedFile *files;
} OutputBatch;

/* As output_check_path, but it also refuses a file that an earlier path in `batch` leads to. Such a
 * batch is only for this check, and must be discarded. */
bool output_reserve(OutputBatch *batch, const char *path, FileReport *report);

/* Check `array` and write it. Its data is not needed afterwards. A failure discards the batch. */
bool output_stage(OutputBatch *batch, const char *path, const OutputArray *array,
                  const OutputStyle *style, FileReport *report);

/* Give every staged file its name, with signals held off. Both of these leave the batch empty. */
bool output_commit(OutputBatch *batch, FileReport *report);
void output_discard(OutputBatch *batch);

#endif
