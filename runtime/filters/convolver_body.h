/* runtime/filters/convolver_body.h: an RtConvolver, for one real and CPU. */
#define INT_BITS 32
#include "runtime/filters/convolver.h"
#include "runtime/lanes/strands.h"

/* Sums that advance together, so that the CPU need not wait for any. */
enum { VECTORS_ALONG = CONVOLVER_SLACK / sizeof(vreal) < 6 ? CONVOLVER_SLACK / sizeof(vreal) : 6 };
enum { ROWS_IN_REGISTERS = X86_BITS == 512 ? ROWS_AT_ONCE : ROWS_AT_ONCE / 2 };

#define NOTHING vreal_splat((real)-0.0) /* which leaves either zero as it is */

static void along(void *to, const void *from, int64_t count, int64_t step, RealTaps taps)
{
    const real *weights = taps.weights;
    for (int64_t x = 0; x < count; x += (int64_t)VECTORS_ALONG * LANES) {
        const real *centre = (const real *)from + x;
        vreal sums[VECTORS_ALONG];
        UNROLLED for (int j = 0; j < VECTORS_ALONG; j++) sums[j] = NOTHING;
        for (int64_t k = taps.radius; k > 0; k--) {
            const vreal weight = vreal_splat(weights[k]);
            const real *before = centre - k * step, *after = centre + k * step;
            UNROLLED for (int64_t j = 0; j < VECTORS_ALONG; j++) sums[j] = vreal_fma(
                UNALIGNED(vreal, before + j * LANES) + UNALIGNED(vreal, after + j * LANES), weight,
                sums[j]);
        }
        UNROLLED for (int64_t j = 0; j < VECTORS_ALONG; j++) STORE_UNALIGNED(
            (real *)to + x + j * LANES,
            vreal_fma(UNALIGNED(vreal, centre + j * LANES), vreal_splat(weights[0]), sums[j]));
    }
}

#define ROW_AT(i) UNALIGNED(vreal, (const real *)rows[i] + x)

/* The sums of `n` rows at column x. The samples before and after them are two windows that slide
 * inward, so each pair of taps loads only two vectors for all the sums. */
INLINE void sum_rows(vreal *sums, const void *const *rows, int n, int64_t x, RealTaps taps)
{
    const real *weights = taps.weights;
    vreal before[ROWS_IN_REGISTERS], after[ROWS_IN_REGISTERS];
    int64_t k = taps.radius;
    UNROLLED for (int j = 0; j < n; j++)
    {
        sums[j] = NOTHING;
        before[j] = ROW_AT(j - k);
        after[j] = ROW_AT(j + k);
    }
    while (k > 0) {
        UNROLLED for (int turn = 0; turn < n; turn++)
        {
            const vreal weight = vreal_splat(weights[k]);
            UNROLLED for (int j = 0; j < n; j++) sums[j] =
                vreal_fma(before[(j + turn) % n] + after[(j + n - turn) % n], weight, sums[j]);
            if (--k == 0)
                break;
            before[turn] = ROW_AT(n - 1 - k);
            after[n - 1 - turn] = ROW_AT(k);
        }
    }
    UNROLLED for (int j = 0; j < n; j++) sums[j] =
        vreal_fma(ROW_AT(j), vreal_splat(weights[0]), sums[j]);
}

/* The last vector of a row overlaps the one before it, if there is one. */
INLINE void across_rows(real *to, int64_t stride, const void *const *rows, int n, int64_t count,
                        RealTaps taps, int64_t ahead)
{
    for (int64_t next = 0; next < count; next += LANES) {
        const int64_t x = next + LANES <= count || count < LANES ? next : count - LANES;
        vreal sums[ROWS_IN_REGISTERS];
        sum_rows(sums, rows, n, x, taps);
        UNROLLED for (int j = 0; j < n; j++)
        {
            __builtin_prefetch((char *)(to + j * stride + x) + ahead, 0, 2);
            if (n > 1 || count >= LANES)
                STORE_UNALIGNED(to + j * stride + x, sums[j]);
            else
                __builtin_memcpy(to, (vreal[]){sums[0]}, (size_t)count * sizeof(real));
        }
    }
}

static void across(void *to, int64_t stride, const void *const *rows, int row_count, int64_t count,
                   RealTaps taps, int64_t ahead)
{
    int i = 0;
    for (; i + ROWS_IN_REGISTERS <= row_count && count >= LANES; i += ROWS_IN_REGISTERS)
        across_rows((real *)to + i * stride, stride, rows + i, ROWS_IN_REGISTERS, count, taps,
                    ahead);
    for (; i < row_count; i++)
        across_rows((real *)to + i * stride, stride, rows + i, 1, count, taps, ahead);
}

const RtConvolver FOR_THIS_CPU(rt_convolver) = {along, across};
