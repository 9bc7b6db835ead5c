/* runtime/files/writer.h: the formats that are written, and the files that they are written to. */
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

/* A writer stops at the first write that fails, and gives false with errno set. */
typedef bool WriteFunction(const Writer *w, FILE *to);

WriteFunction write_nrrd, write_nrrd_header, write_raw, write_text, write_nifti, write_png,
    write_pnm;

/* Have `write` make the file at `path`, staged in `batch` if it is one that can be. */
bool staging_write(OutputBatch *batch, const char *path, const Writer *w, WriteFunction *write);

/* Whether staging_write could begin. The file's place in `batch` is then taken. */
bool staging_reserve(OutputBatch *batch, const char *path, FileReport *report);

const char *axis_kind_name(AxisKind kind); /* NRRD's */

static inline int64_t output_components(const OutputArray *array)
{
    return array->has_components ? array->size[0] : 1;
}

/* The axes that run over strands or elements, which come after the components. */
static inline int output_dim(const OutputArray *array)
{
    return array->axis_count - array->has_components;
}

static inline const int64_t *output_sizes(const OutputArray *array)
{
    return array->size + array->has_components;
}

static inline int64_t output_sample_count(const OutputArray *array)
{
    int64_t count = 1;
    for (int axis = 0; axis < array->axis_count; axis++)
        count *= array->size[axis];
    return count;
}

#endif
