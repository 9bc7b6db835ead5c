#include "runtime/lanes/border.h"

#include <string.h>

/* Where one stencil's samples lie along each axis, in bytes. */
typedef struct {
    size_t offset[MAX_DIM][MAX_TAPS];
    bool straight[MAX_DIM]; /* no border control was needed on this axis */
} Taps;

typedef struct {
    const RtImage *image;
    Border border;
    int support;
    int taps[MAX_DIM];
    size_t stride[MAX_DIM];
} Layout;

static Layout layout_of(const RtImage *image, Border border, int support)
{
    Layout layout = {.image = image, .border = border, .support = support};
    size_t stride = (size_t)image->components * (size_t)sample_bytes(image->type);
    for (int axis = 0; axis < MAX_DIM; axis++) {
        layout.taps[axis] = axis < image->dim ? 2 * support : 1;
        layout.stride[axis] = stride;
        stride *= (size_t)image->size[axis];
    }
    return layout;
}

/* Beyond this a double has no fraction left, and any cell is as good as another. */
static int64_t whole_cell(double cell)
{
    const double far = 0x1p62;
    return (int64_t)(cell > far ? far : cell > -far ? cell : -far);
}

static void find_taps(Taps *found, const Layout *layout, const double *const cell[], int lane)
{
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const int64_t size = layout->image->size[axis];
        const int64_t first =
            axis < layout->image->dim ? whole_cell(cell[axis][lane]) + 1 - layout->support : 0;
        found->straight[axis] = first >= 0 && first + layout->taps[axis] <= size;
        for (int tap = 0; tap < layout->taps[axis]; tap++) {
            int64_t i = first + tap;
            if (i < 0 || i >= size)
                i = layout->border == BORDER_MIRROR || layout->border == BORDER_WRAP
                        ? image_border_index(layout->border, i, size)
                    : i < 0 ? 0
                            : size - 1;
            found->offset[axis][tap] = (size_t)i * layout->stride[axis];
        }
    }
}

/* Most runs are short. Both ends have slack, and later runs overwrite the excess. */
static char *copy_run(char *to, const char *from, size_t bytes)
{
    if (bytes <= 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, bytes);
    return to + bytes;
}

static char *copy_stencil(char *to, const Layout *layout, const Taps *taps)
{
    const char *samples = layout->image->samples;
    const int runs = taps->straight[0] ? 1 : layout->taps[0];
    const size_t run_bytes = layout->stride[0] * (size_t)(layout->taps[0] / runs);
    for (int z = 0; z < layout->taps[2]; z++) {
        for (int y = 0; y < layout->taps[1]; y++) {
            const char *row = samples + taps->offset[2][z] + taps->offset[1][y];
            for (int x = 0; x < runs; x++)
                to = copy_run(to, row + taps->offset[0][x], run_bytes);
        }
    }
    return to;
}

/* An image too large for 32-bit offsets is still read in place when the lanes lie close. */
static bool read_in_place(RtStencils *out, const Layout *layout, uint32_t lanes, const Taps *taps)
{
    size_t start[RT_MAX_LANES], least = SIZE_MAX, most = 0;
    for (uint32_t left = lanes; left; left &= left - 1) {
        const int lane = __builtin_ctz(left);
        const Taps *t = &taps[lane];
        if (!t->straight[0] || !t->straight[1] || !t->straight[2])
            return false;
        start[lane] = t->offset[0][0] + t->offset[1][0] + t->offset[2][0];
        least = start[lane] < least ? start[lane] : least;
        most = start[lane] > most ? start[lane] : most;
    }
    if (most - least > UINT32_MAX)
        return false;
    *out = (RtStencils){
        (const char *)layout->image->samples + least, layout->stride[1], layout->stride[2], {0}};
    for (uint32_t left = lanes; left; left &= left - 1)
        out->offset[__builtin_ctz(left)] = (uint32_t)(start[__builtin_ctz(left)] - least);
    return true;
}

void rt_border_stencils(RtStencils *out, const RtImage *image, Border border, int support,
                        uint32_t lanes, const double *const cell[MAX_DIM], char *scratch)
{
    const Layout layout = layout_of(image, border, support);
    Taps taps[RT_MAX_LANES];
    for (uint32_t left = lanes; left; left &= left - 1)
        find_taps(&taps[__builtin_ctz(left)], &layout, cell, __builtin_ctz(left));
    if (read_in_place(out, &layout, lanes, taps))
        return;

    const size_t row_bytes = layout.stride[0] * (size_t)layout.taps[0];
    *out = (RtStencils){scratch, row_bytes, row_bytes * (size_t)layout.taps[1], {0}};
    char *next = scratch;
    for (uint32_t left = lanes; left; left &= left - 1) {
        out->offset[__builtin_ctz(left)] = (uint32_t)(next - scratch);
        next = copy_stencil(next, &layout, &taps[__builtin_ctz(left)]);
    }
}
