/* runtime/image/image.c: samples, borders and plain probes of an image in memory. */
#include "runtime/image/image.h"

#include <math.h>
#include <string.h>

#define INLINE static inline
typedef int64_t Offset;
#include "runtime/base/borders.h"

enum { PAD_MARGIN = 2 * MAX_SUPPORT };

/* Four MiB of samples, and a little more so that 1024 x 1024 floats have room for their margin. */
enum { MAX_PADDED_BYTES = (4 << 20) + (1 << 18) };

#define VALUE_AS(id, suffix, T, name) \
    case SAMPLE_##id: return (double)((const T *)samples)[index];

double sample_value(SampleType type, const void *samples, int64_t index)
{
    switch (type) {
        FOR_SAMPLE_TYPES(VALUE_AS)
    }
    return 0;
}

/* The C compiler makes vectors of a loop whose count it knows. The last block overlaps the others.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are types */
#define DEFINE_CONVERSION(suffix, T, Real)                                                      \
    static inline void block_of_##suffix##_to_##Real(Real *restrict to, const T *restrict from) \
    {                                                                                           \
        _Pragma("GCC unroll 1") for (int i = 0; i < BLOCK; i++) to[i] = (Real)from[i];          \
    }                                                                                           \
    static void suffix##_to_##Real(void *to, const void *from, int64_t count)                   \
    {                                                                                           \
        for (int64_t i = 0; count < BLOCK && i < count; i++)                                    \
            ((Real *)to)[i] = (Real)((const T *)from)[i];                                       \
        for (int64_t next = 0; count >= BLOCK && next < count; next += BLOCK) {                 \
            const int64_t i = next + BLOCK <= count ? next : count - BLOCK;                     \
            block_of_##suffix##_to_##Real((Real *)to + i, (const T *)from + i);                 \
        }                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define DEFINE_CONVERSIONS(id, suffix, T, name) \
    DEFINE_CONVERSION(suffix, T, float) DEFINE_CONVERSION(suffix, T, double)
#define CONVERSIONS(id, suffix, T, name) {suffix##_to_float, suffix##_to_double},

enum { BLOCK = 16 };
FOR_SAMPLE_TYPES(DEFINE_CONVERSIONS)

void samples_to_reals(void *to, SampleType real, const void *from, SampleType type, int64_t count)
{
    static void (*const conversions[][2])(void *, const void *,
                                          int64_t) = {FOR_SAMPLE_TYPES(CONVERSIONS)};
    if (type == real)
        memcpy(to, from, (size_t)count * (size_t)sample_bytes(real));
    else
        conversions[type][real == SAMPLE_F64](to, from, count);
}

#define NAME_OF(id, suffix, T, name) name,

const char *sample_type_name(SampleType type)
{
    static const char *const names[] = {FOR_SAMPLE_TYPES(NAME_OF)};
    return names[type];
}

bool sample_type_named(const char *name, SampleType *type)
{
    for (*type = SAMPLE_I8; *type <= SAMPLE_F64; ++*type)
        if (strcmp(name, sample_type_name(*type)) == 0)
            return true;
    return false;
}

int64_t image_border_index(Border border, int64_t i, int64_t size)
{
    return border_index(i, border, size);
}

bool image_is_outside(const RtImage *image, const double *x)
{
    for (int axis = 0; axis < image->dim; axis++)
        if (!(x[axis] >= 0 && x[axis] <= (double)(image->size[axis] - 1)))
            return true;
    return false;
}

/* The samples that a probe takes along one axis, and their weights. */
typedef struct {
    int count;
    int64_t index[MAX_TAPS];
    double weight[MAX_TAPS];
} Taps;

static Taps taps_along(const RtProbe *probe, int axis, int64_t size, double x)
{
    const int support = kernel_support(probe->kernel);
    const double near = fmin(fmax(x, -0x1p62), 0x1p62); /* a NaN becomes the lower bound */
    const double cell = floor(near), fraction = isnan(x) ? x : near - cell;

    Taps taps = {.count = 2 * support};
    for (int tap = 0; tap < taps.count; tap++) {
        double polynomial[MAX_KERNEL_DEGREE + 1];
        kernel_weight(probe->kernel, probe->order[axis], tap, polynomial);
        for (int power = kernel_degree(probe->kernel); power >= 0; power--)
            taps.weight[tap] = taps.weight[tap] * fraction + polynomial[power];
        taps.index[tap] =
            image_border_index(probe->border, (int64_t)cell + tap + 1 - support, size);
    }
    return taps;
}

static double sample_at(const RtImage *image, int component, int64_t i, int64_t j, int64_t k,
                        double fill)
{
    if (i < 0 || j < 0 || k < 0)
        return fill;
    const int64_t place = (k * image->size[1] + j) * image->size[0] + i;
    return sample_value(image->type, image->samples, place * image->components + component);
}

double image_voxel(const RtImage *image, Border border, int component, const int64_t *at,
                   double fill)
{
    int64_t index[MAX_DIM] = {0};
    for (int axis = 0; axis < image->dim; axis++)
        index[axis] = image_border_index(border, at[axis], image->size[axis]);
    return sample_at(image, component, index[0], index[1], index[2], fill);
}

bool image_has_voxel(const RtImage *image, const int64_t *at)
{
    for (int axis = 0; axis < image->dim; axis++)
        if (at[axis] < 0 || at[axis] >= image->size[axis])
            return false;
    return true;
}

double image_probe(const RtImage *image, const RtProbe *probe, const double *x, double fill)
{
    Taps taps[MAX_DIM];
    for (int axis = 0; axis < MAX_DIM; axis++)
        taps[axis] = axis < image->dim ? taps_along(probe, axis, image->size[axis], x[axis])
                                       : (Taps){.count = 1, .weight = {1}};
    double sum = 0;
    for (int k = 0; k < taps[2].count; k++) {
        double plane = 0;
        for (int j = 0; j < taps[1].count; j++) {
            double row = 0;
            for (int i = 0; i < taps[0].count; i++)
                row += taps[0].weight[i] * sample_at(image, probe->component, taps[0].index[i],
                                                     taps[1].index[j], taps[2].index[k], fill);
            plane += taps[1].weight[j] * row;
        }
        sum += taps[2].weight[k] * plane;
    }
    return sum;
}

/* Copy a row of `size` samples, each `bytes` long, with its margins; give the end of the copy. */
static char *pad_row(char *to, const char *row, int64_t size, size_t bytes, Border border)
{
    for (int64_t i = -PAD_MARGIN; i < 0; i++)
        to = mempcpy(to, row + image_border_index(border, i, size) * bytes, bytes);
    to = mempcpy(to, row, size * bytes);
    for (int64_t i = size; i < size + PAD_MARGIN; i++)
        to = mempcpy(to, row + image_border_index(border, i, size) * bytes, bytes);
    return to;
}

void image_pad(RtImage *image, Border border)
{
    if (border == BORDER_CONSTANT || image->padded[border].samples)
        return;
    const int64_t *size = image->size;
    const size_t bytes = (size_t)image->components * sample_bytes(image->type);
    int margin[MAX_DIM];
    size_t total = bytes;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        margin[axis] = axis < image->dim ? PAD_MARGIN : 0;
        total *= size[axis] + 2L * margin[axis];
    }
    /* The copy only saves time, so it is no error to have no memory for it. */
    char *to = total <= MAX_PADDED_BYTES ? samples_allocate(total) : NULL;
    if (!to)
        return;
    image->padded[border] = (PaddedImage){to, PAD_MARGIN};
    for (int64_t k = -margin[2]; k < size[2] + margin[2]; k++)
        for (int64_t j = -margin[1]; j < size[1] + margin[1]; j++) {
            const int64_t row = image_border_index(border, k, size[2]) * size[1] +
                                image_border_index(border, j, size[1]);
            to =
                pad_row(to, (char *)image->samples + row * size[0] * bytes, size[0], bytes, border);
        }
}
