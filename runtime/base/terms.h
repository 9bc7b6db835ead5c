/* runtime/base/terms.h: the vocabulary that the compiler, the runtime and generated code share.
 * It is also OpenCL C, once runtime/opencl/device/types.cl stands in for what it includes. */
#ifndef RUNTIME_BASE_TERMS_H
#define RUNTIME_BASE_TERMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What one machine value is. Tensors and fixed sequences are several values. A dynamic sequence
 * is one value: a flat run of items of one type, each element being a fixed number of them. */
typedef enum {
    TY_BOOL,   /* one byte, 0 or 1 */
    TY_INT,    /* int32_t, or int64_t with --long-int */
    TY_REAL,   /* float, or double with --double */
    TY_STRING, /* const RtSequence * of bytes, with no NUL after them */
    TY_STRAND, /* int32_t: a row of RtBatch.shared */
    TY_BOOLS,  /* const RtSequence *, as are the next four */
    TY_INTS,
    TY_REALS,
    TY_STRINGS,
    TY_STRANDS,
    TY_IMAGE,   /* const RtImage * */
    TY_STENCIL, /* where a probe's samples lie; only inside codegen/ */
} ValueType;

static inline bool type_is_sequence(ValueType type)
{
    return type >= TY_BOOLS && type <= TY_STRANDS;
}

static inline bool type_is_on_heap(ValueType type)
{
    return type == TY_STRING || type_is_sequence(type);
}

static inline ValueType type_of_sequence(ValueType item)
{
    return (ValueType)(item + TY_BOOLS);
}

/* The items in a sequence for each element of so many scalars. One with none, such as `{}`, takes
 * an item all the same, so that it is counted. */
static inline int element_stride(int width)
{
    return width > 0 ? width : 1;
}

static inline ValueType type_of_item(ValueType sequence)
{
    return (ValueType)(sequence - TY_BOOLS);
}

/* The declared type of an input or output: `item`, in a tensor of `shape`, in fixed sequences of
 * `lengths` (outermost first), in a dynamic sequence if `dynamic`; or an image of such tensors. */
typedef struct {
    const char *spelling; /* as the program's version of the language writes it */
    ValueType item;       /* TY_BOOL, TY_INT, TY_REAL or TY_STRING */
    int rank;
    const int *shape;
    int depth;
    const int *lengths;
    int width; /* the product of `shape` and `lengths`: items in one value, element or sample */
    bool dynamic;
    bool in_memory; /* it is not, but is large, and is held as one sequence of `width` items */
    int image_dim;  /* 0 unless it is an image */
    const char *size_name; /* a constant that --C sets, which is `size_value` in `shape`; or NULL */
    int size_value;
} RtType;

/* The types of samples: X(id, a suffix for names in C, the C type, what users call it). */
#define FOR_SAMPLE_TYPES(X)         \
    X(I8, i8, int8_t, "int8")       \
    X(U8, u8, uint8_t, "uint8")     \
    X(I16, i16, int16_t, "int16")   \
    X(U16, u16, uint16_t, "uint16") \
    X(I32, i32, int32_t, "int32")   \
    X(U32, u32, uint32_t, "uint32") \
    X(I64, i64, int64_t, "int64")   \
    X(U64, u64, uint64_t, "uint64") \
    X(F32, f32, float, "float")     \
    X(F64, f64, double, "double")

#define SAMPLE_ENUMERATOR(id, suffix, T, name) SAMPLE_##id,
typedef enum { FOR_SAMPLE_TYPES(SAMPLE_ENUMERATOR) } SampleType;

static inline int sample_bytes(SampleType type)
{
    return type == SAMPLE_F32 ? 4 : type == SAMPLE_F64 ? 8 : 1 << (type / 2);
}

/* BORDER_NONE acts as BORDER_CLAMP, and draws a warning if it is probed outside the image. */
typedef enum { BORDER_NONE, BORDER_CLAMP, BORDER_MIRROR, BORDER_WRAP, BORDER_CONSTANT } Border;

typedef enum { KERNEL_TENT, KERNEL_CTMR, KERNEL_BSPLN3, KERNEL_BSPLN5, KERNEL_C4HEXIC } Kernel;

enum { MAX_DIM = 3, MAX_SUPPORT = 3, MAX_TAPS = 2 * MAX_SUPPORT, MAX_KERNEL_DEGREE = 6 };

#ifndef __OPENCL_C_VERSION__ /* where `kernel` is a keyword */
const char *kernel_name(Kernel kernel);
int kernel_support(Kernel kernel);
int kernel_degree(Kernel kernel);

/* The weight of a stencil's `tap`-th sample (from 0 to 2 * support - 1) in the `order`-th
 * derivative, as a polynomial in the position's fraction, lowest power first. */
void kernel_weight(Kernel kernel, int order, int tap, double polynomial[MAX_KERNEL_DEGREE + 1]);

/* One component of one index-space derivative of an image convolved with a kernel. */
typedef struct {
    Kernel kernel;
    Border border;
    int component;
    int order[MAX_DIM];
} RtProbe;
#endif

/* A strand's place in its life. They are bits, so that a set of strands is a mask. */
typedef enum {
    STRAND_DEAD = 0,
    STRAND_NEWBORN = 1, /* active, with its `start` method still to run */
    STRAND_ACTIVE = 2,
    STRAND_STABILIZING = 4, /* its `stabilize` method is still to run */
    STRAND_STABLE = 8,
} StrandStatus;

typedef enum {
    SET_ACTIVE = STRAND_NEWBORN | STRAND_ACTIVE,
    SET_STABLE = STRAND_STABLE,
    SET_ALL = SET_ACTIVE | SET_STABLE,
} StrandSet;

typedef enum {
    REDUCE_ALL,
    REDUCE_EXISTS,
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_SUM,
    REDUCE_PRODUCT,
    REDUCE_MEAN,
    REDUCE_LIST, /* for a histogram of strands: their elements in list order, as a sequence. It may
                    have -1 for strands outside the set */
} Reduction;

static inline bool reduction_adds(Reduction reduction)
{
    return reduction == REDUCE_SUM || reduction == REDUCE_MEAN;
}

/* What a stage, which is a comprehension over an image, makes of the items that it keeps. */
typedef enum {
    SINK_IMAGE,     /* each sample's items are the components of a new image; all are kept */
    SINK_SEQUENCE,  /* they are strung together, first index fastest */
    SINK_REDUCTION, /* each has a result. But under `min` and `max` the first item alone is
                     * compared, and the others are those of the first sample that wins */
    SINK_HISTOGRAM, /* the first is an int, the bin; a second is a real, its weight */
    SINK_OUTPUTS,   /* they are the outputs of an array of strands; see RtStrand.at_once */
} Sink;

/* What a failed check means, and what its two numbers are. */
typedef enum {
    FAULT_DIVISION, /* an int divided by zero */
    FAULT_TURNS,    /* on a device, a `while` passed its budget: which is the first number */
    FAULT_INDEX,    /* the index and the length */
    FAULT_BINS,     /* a histogram's length, which is negative */
    FAULT_WEIGHTS,  /* its numbers of bins and of weights, which differ */
    FAULT_NAN,      /* with -g, a NaN made or stored in an output; only a warning, given once */
} Fault;

static inline uint32_t random_mix(uint32_t x)
{
    x = (x ^ (x >> 16)) * 0x7feb352dU;
    x = (x ^ (x >> 15)) * 0x846ca68bU;
    return x ^ (x >> 16);
}

/* random(seed, n). It has 24 bits, so it is the same number in either precision. */
static inline float random_real(int64_t seed, int64_t n)
{
    uint32_t x = random_mix((uint32_t)seed + 0x9e3779b9U);
    x = random_mix(x ^ (uint32_t)((uint64_t)seed >> 32) ^ ((uint32_t)n * 0x85ebca6bU));
    x = random_mix(x + (uint32_t)((uint64_t)n >> 32) + (uint32_t)seed);
    return (float)(x >> 8) * 0x1p-24F;
}

#endif
