/* runtime/files/output.h: arrays to be written, and the drafts of their files. */
#ifndef RUNTIME_FILES_OUTPUT_H
#define RUNTIME_FILES_OUTPUT_H

#include "runtime/files/report.h"
#include "runtime/image/image.h"

#include <stdio.h>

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

typedef struct Spool Spool;

typedef struct OutputArray {
    SampleType type;
    bool has_components; /* axis 0 is a component axis */
    int axis_count;
    int64_t size[OUTPUT_MAX_AXES]; /* fastest first */
    AxisKind kind[OUTPUT_MAX_AXES];
    const void *data;
    Spool *spool; /* or NULL: its file, already begun, which has the samples if `data` is NULL */

    /* Tables, tracts and meshes need these too. */
    const RtType *declared;
    const char *name;
    const struct OutputArray *lengths; /* each strand's offset and length, if it has a sequence */
} OutputArray;

/* An array for values of `type`, or for its elements if it is a dynamic sequence. It has the
 * component axis, if any; the caller adds the other axes and the data. */
OutputArray output_array_of(const RtType *type, SampleType sample);

/* False if there is no room for another axis. */
bool output_array_add_axis(OutputArray *array, int64_t size, AxisKind kind);

typedef struct {
    bool has_range;           /* --range: the values that a PNG shows as black and as white */
    double low, high;         /* they differ by a finite amount, and not by 0 */
    const RtImage *like;      /* --like, or NULL; an array with no AXIS_SPACE axis ignores it */
    const char *like_name;    /* for messages */
    const RtImage *reference; /* an image in the space that positions are in, or NULL */
    bool has_type;            /* --type: what the samples are stored as */
    SampleType type;
    const OutputArray *attributes; /* of points: arrays with a value for each */
    int attribute_count;
} OutputStyle;

/* The drafts so far: files with no name yet. Zero it before use; it must end in a commit or a
 * discard. */
typedef struct {
    struct Draft *files;
} OutputBatch;

/* A stream that writes to `path`, as a draft if it can be; or NULL. Close it before the commit. */
FILE *output_open(OutputBatch *batch, const char *path, FileReport *report);

/* Give every draft its name, with signals held off. Both of these leave the batch empty. */
bool output_commit(OutputBatch *batch, FileReport *report);
void output_discard(OutputBatch *batch);

#endif
