/* runtime/files/writer.c: an array's samples in the orders that files want, and its grid. */
#include "runtime/files/writer.h"
#include "runtime/files/number.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

int output_shape(const OutputArray *array, int64_t shape[OUTPUT_MAX_AXES])
{
    const RtType *type = array->declared;
    shape[0] = output_components(array);
    if (!type || type->depth + type->rank > OUTPUT_MAX_AXES)
        return array->has_components;
    for (int axis = 0; axis < type->depth + type->rank; axis++)
        shape[axis] = axis < type->depth ? type->lengths[axis] : type->shape[axis - type->depth];
    return type->depth + type->rank;
}

bool write_raw(const Writer *w, FILE *to)
{
    const size_t count = w->array->data ? output_sample_count(w->array) : 0;
    return count == 0 || fwrite(w->array->data, sample_bytes(w->array->type), count, to) == count;
}

/* The component that comes `place`th if the first axis runs fastest. */
static int64_t component_when_reversed(const OutputArray *array, int64_t place)
{
    int64_t shape[OUTPUT_MAX_AXES], component = 0;
    for (int axis = 0, rank = output_shape(array, shape); axis < rank; axis++) {
        component = component * shape[axis] + place % shape[axis];
        place /= shape[axis];
    }
    return component;
}

typedef struct {
    int64_t first, count;
} Span;

static void gather_planes(char *to, const OutputArray *array, Span planes, Span values,
                          bool reversed)
{
    enum { CACHED = 256 };
    const int64_t bytes = sample_bytes(array->type), stride = output_components(array) * bytes;
    for (int64_t at = 0; at < values.count; at += CACHED)
        for (int64_t i = 0; i < planes.count; i++) {
            const int64_t plane = planes.first + i;
            const int64_t component = reversed ? component_when_reversed(array, plane) : plane;
            samples_copy(to + (i * values.count + at) * bytes, bytes,
                         (const char *)array->data + (values.first + at) * stride +
                             component * bytes,
                         stride, bytes, values.count - at < CACHED ? values.count - at : CACHED);
        }
}

/* Each pass reads all of memory, so many components are gathered an eighth of them at a time. */
bool write_planes(const Writer *w, FILE *to, bool reversed)
{
    enum { PASSES = 8, PART = 8192 };
    const OutputArray *array = w->array;
    const int64_t components = output_components(array), count = output_value_count(array);
    if (components <= 1 || count == 0)
        return write_raw(w, to);
    const int64_t group = components > PASSES ? components / PASSES : 1;
    const int64_t part = group > 1 ? count : PART, bytes = sample_bytes(array->type);
    char *gathered = malloc(group * part * bytes);
    bool written = gathered;
    for (int64_t c = 0; written && c < components; c += group)
        for (int64_t at = 0; written && at < count; at += part) {
            const Span planes = {c, components - c < group ? components - c : group};
            const Span values = {at, count - at < part ? count - at : part};
            gather_planes(gathered, array, planes, values, reversed);
            written = fwrite(gathered, planes.count * values.count * bytes, 1, to) == 1;
        }
    free(gathered);
    return written;
}

void print_sample(FILE *to, const OutputArray *array, int64_t index)
{
    const int digits = array->type == SAMPLE_F32 ? 9 : array->type == SAMPLE_F64 ? 17 : 20;
    fprintf(to, "%.*Lg", digits, number_at(array->type, array->data, index));
}

static ssize_t write_to_gzip(void *gzip, const char *bytes, size_t count)
{
    return (ssize_t)gzfwrite(bytes, 1, count, gzip);
}

bool write_gzipped(const Writer *w, FILE *to, WriteFunction *write)
{
    const int fd = fcntl(fileno(to), F_DUPFD_CLOEXEC, 0);
    gzFile gzip = fd < 0 ? NULL : gzdopen(fd, "w1");
    if (!gzip) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    FILE *through = fopencookie(gzip, "w", (cookie_io_functions_t){.write = write_to_gzip});
    bool written = through && write(w, through) && !ferror(through);
    written = through && fclose(through) == 0 && written;
    const int cause = errno;
    const bool closed = gzclose(gzip) == Z_OK;
    errno = written ? errno : cause;
    return written && closed;
}

/* ---- Grids ---- */

static void place_grid(FileGrid *grid, const RtImage *like)
{
    const Placement *placement = &like->placement;
    grid->dim = like->dim;
    grid->unit = placement->unit;
    grid->space = image_assumed_space(like);
    for (int world = 0; world < MAX_DIM; world++) {
        memcpy(grid->affine.m[world], like->axes[world], sizeof like->axes[world]);
        grid->affine.m[world][MAX_DIM] = like->origin[world];
    }
    if (!placement->is_slice)
        return;
    int64_t *flat = grid->size + placement->flat_axis;
    memmove(flat + 1, flat, (grid->count++ - placement->flat_axis) * sizeof *flat);
    *flat = 1;
    grid->dim = MAX_DIM;
    grid->affine = placement->volume;
    grid->space = grid->space == SPACE_UNNAMED ? SPACE_UNNAMED : SPACE_LPS;
}

static void scale_row(FileGrid *grid, int world, double factor)
{
    for (int column = 0; column <= MAX_DIM; column++)
        grid->affine.m[world][column] = factor * grid->affine.m[world][column] + 0.0; /* no -0 */
}

FileGrid writer_grid(const Writer *w, ImageSpace space)
{
    FileGrid grid = {.count = output_dim(w->array), .affine = AFFINE_IDENTITY};
    memcpy(grid.size, output_sizes(w->array), grid.count * sizeof *grid.size);
    if (!w->like)
        return grid;
    place_grid(&grid, w->like);
    space = space == SPACE_UNNAMED ? w->like->space : space;
    for (int world = 0; world < grid.dim; world++)
        scale_row(&grid, world, space_sign(grid.space, space, world));
    grid.space = grid.space == SPACE_UNNAMED ? SPACE_UNNAMED : space;
    return grid;
}

FileGrid writer_grid_for_itk(const Writer *w, ImageSpace space)
{
    FileGrid grid = writer_grid(w, space);
    if (!w->like)
        return grid;
    const NiftiPlacement *source = &w->like->placement.nifti;
    if (source->qform_is_rival)
        writer_warn(w, "has the place that its source's sform gives, but ITK places the source by "
                       "its qform, which differs; a .nii would keep both");
    /* ITK converts NIfTI's units as it reads, and no other format's. */
    if (source->xyzt_units && grid.unit) {
        for (int world = 0; world < grid.dim; world++)
            scale_row(&grid, world, grid.unit);
        grid.unit = 1;
    }
    return grid;
}

double grid_step(const FileGrid *grid, int axis)
{
    const Affine *a = &grid->affine;
    return axis < grid->dim ? hypot(hypot(a->m[0][axis], a->m[1][axis]), a->m[2][axis]) : 1;
}
