/* runtime/files/writer.h: the steps that writing any format takes. */
#ifndef RUNTIME_FILES_WRITER_H
#define RUNTIME_FILES_WRITER_H

#include "runtime/files/common.h"
#include "runtime/files/output.h"

#include <stdio.h>

typedef struct {
    const char *path, *name; /* the name is for messages */
    const OutputArray *array;
    const OutputStyle *style;
    const RtImage *like; /* the style's, if it applies to this array; otherwise NULL */
    FileReport *report;
} Writer;

#define writer_fail(w, ...) report_fail((w)->report, (w)->name, __VA_ARGS__)
#define writer_warn(w, ...) report_warn((w)->report, (w)->name, __VA_ARGS__)

/* A writer gives false with errno set, or with its reason in the report. It need not check each
 * write, as the file's error is looked at afterwards. */
typedef bool WriteFunction(const Writer *w, FILE *to);

/* Have `write` make the file at `path`, as a draft in `batch` if it can have one. */
bool draft_write(OutputBatch *batch, const char *path, const Writer *w, WriteFunction *write);

/* The same in two steps, for a file that has no name until the commit. If it cannot be such a one,
 * the first gives NULL and leaves `batch` as it was. */
FILE *draft_open_nameless(OutputBatch *batch, const char *path);
bool draft_close(FILE *to, bool written, const char *path, FileReport *report);

/* Whether draft_write could begin. The file's place in `batch` is then taken. */
bool draft_reserve(OutputBatch *batch, const char *path, FileReport *report);

/* ---- Arrays ---- */

static inline int64_t output_components(const OutputArray *array)
{
    return array->has_components ? array->size[0] : 1;
}

/* The axes that run over strands, elements or an image's samples, and follow the components. */
static inline int output_dim(const OutputArray *array)
{
    return array->axis_count - array->has_components;
}

static inline const int64_t *output_sizes(const OutputArray *array)
{
    return array->size + array->has_components;
}

/* How many strands, elements or samples there are. */
static inline int64_t output_value_count(const OutputArray *array)
{
    int64_t count = 1;
    for (int axis = 0; axis < output_dim(array); axis++)
        count *= output_sizes(array)[axis];
    return count;
}

static inline int64_t output_sample_count(const OutputArray *array)
{
    return output_components(array) * output_value_count(array);
}

/* The sizes of one value's own axes, slowest first. Gives how many. */
int output_shape(const OutputArray *array, int64_t shape[OUTPUT_MAX_AXES]);

/* The samples as they lie in memory, if they do. */
WriteFunction write_raw;

/* One component after another: in their order, or `reversed`, with their first axis fastest. */
bool write_planes(const Writer *w, FILE *to, bool reversed);

/* One sample as text, with the digits that give it back. */
void print_sample(FILE *to, const OutputArray *array, int64_t index);

/* Have `write` write to `to` through gzip. */
bool write_gzipped(const Writer *w, FILE *to, WriteFunction *write);

/* ---- Grids ---- */

/* An array's axes, but for the components, as a file should state them. */
typedef struct {
    int count;
    int64_t size[OUTPUT_MAX_AXES + 1];
    int dim; /* the first axes, which lie in space; 0 if nothing places the array */
    Affine affine;
    ImageSpace space;
    double unit; /* as in a Placement */
} FileGrid;

/* In `space`, or for SPACE_UNNAMED in the image's own. A slice becomes a volume again. */
FileGrid writer_grid(const Writer *w, ImageSpace space);

/* The same for NRRD and MetaImage, whose lengths ITK takes for millimetres. */
FileGrid writer_grid_for_itk(const Writer *w, ImageSpace space);

double grid_step(const FileGrid *grid, int axis);

#endif
