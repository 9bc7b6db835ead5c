/* runtime/opencl/device/values.cl: Simple's types, by the names that runtime/lanes/scalars.h gives
 * them. runtime/base/primitives.h follows. Generated code gives a macro only names and literals. */

#pragma OPENCL FP_CONTRACT OFF

#if REAL_BITS == 64
typedef double real;
typedef double4 point;
#define real_cell(x) as_ulong((real)(x))
#define real_from_cell(cell) as_double((ulong)(cell))
#else
typedef float real;
typedef float4 point;
#define real_cell(x) ((ulong)as_uint((real)(x)))
#define real_from_cell(cell) as_float((uint)(cell))
#endif

#if INT_BITS == 64
typedef long integer;
typedef ulong wrapping;
#define INTEGER_MAX LONG_MAX
#else
typedef int integer;
typedef uint wrapping;
#define INTEGER_MAX INT_MAX
#endif

#define REAL_INFINITY ((real)INFINITY)
#define REAL_NAN ((real)NAN)

typedef uchar flag;
typedef int strand;
typedef ulong sequence; /* a handle */
typedef int image;      /* its number; 0 is the null image */
typedef ulong RtCell;   /* a value, in the low bytes */

#define flag_cell(x) ((RtCell)(x))
#define integer_cell(x) ((RtCell)(wrapping)(x))
#define strand_cell(x) ((RtCell)(x))
#define sequence_cell(x) (x)
#define flag_from_cell(cell) ((flag)(cell))
#define integer_from_cell(cell) ((integer)(cell))
#define strand_from_cell(cell) ((strand)(cell))
#define sequence_from_cell(cell) (cell)

INLINE RtCell cell_load(global const void *values, int size, size_t i)
{
    return size == 1   ? ((global const uchar *)values)[i]
           : size == 4 ? ((global const uint *)values)[i]
                       : ((global const ulong *)values)[i];
}

INLINE void cell_store(global void *values, int size, size_t i, RtCell cell)
{
    if (size == 1)
        ((global uchar *)values)[i] = (uchar)cell;
    else if (size == 4)
        ((global uint *)values)[i] = (uint)cell;
    else
        ((global ulong *)values)[i] = cell;
}

INLINE void copy_values(global void *to, global const void *from, int size, uint count)
{
    for (uint i = 0; i < count; i++)
        cell_store(to, size, i, cell_load(from, size, i));
}

INLINE global Header *header_at(global ulong *heap, uint place)
{
    return (global Header *)(heap + place - HEADER_WORDS);
}

INLINE sequence start_sequence(global ulong *heap, uint top, uint length, uint capacity)
{
    const Header header = {length, capacity, 0, 0};
    *header_at(heap, top + HEADER_WORDS) = header;
    return HANDLE(top + HEADER_WORDS, length);
}

#define sequence_equal(a, b) ((a) == (b)) /* only strings are compared */
#define sequence_length(s) ((integer)HANDLE_LENGTH(s))

#define EXACT(name) name
#define ROUNDED(name) name

INLINE real real_fma(real a, real b, real c)
{
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

#if REAL_BITS == 32 && CHEAP_DOUBLES
/* Most of `pow` goes on carrying extra bits in pairs of floats. A double just has them. */
#define real_pow pow_in_doubles
static float pow_in_doubles(float x, float y)
{
#pragma OPENCL FP_CONTRACT ON
    if (!(x > 0 && x < INFINITY && fabs(y) < INFINITY))
        return as_uint(x) == 0 && y > 0 ? 0 : pow(x, y);
    const long bits = as_long((double)x), exponent = (bits - as_long(M_SQRT1_2)) >> 52;
    const double m = as_double(bits - exponent * (1L << 52)), s = (m - 1) / (m + 1), z = s * s;
    const double atanh =
        s + s * z * (1. / 3 + z * (1. / 5 + z * (1. / 7 + z * (1. / 9 + z * (1. / 11)))));
    const double power = y * (exponent + 2 * M_LOG2E * atanh);
    const double bounded = power < -200 ? -200 : power > 200 ? 200 : power;
    const long whole = (long)(bounded + 1023.5); /* biased, as an exponent is */
    const double r = (bounded - (whole - 1023)) * M_LN2, q = r * r;
    const double even = 1 + q * (1. / 2 + q * (1. / 24 + q * (1. / 720 + q * (1. / 40320))));
    const double odd = 1 + q * (1. / 6 + q * (1. / 120 + q * (1. / 5040)));
    return (float)((even + r * odd) * as_double(whole << 52));
}
#endif
