/* runtime/lanes/sums.h: what the forms of rt_probe_any share. */
#ifndef RUNTIME_LANES_SUMS_H
#define RUNTIME_LANES_SUMS_H

#include "runtime/lanes/probe_any.h"

typedef vreal Weights[MAX_TAPS];

/* sums[i] is the weighted sum of the taps of run i. */
INLINE void contract(vreal *restrict sums, int runs, const vreal *items, ptrdiff_t run_step,
                     ptrdiff_t tap_step, const vreal *restrict weights, int taps)
{
    for (int i = 0; i < runs; i++, items += run_step) {
        vreal sum = items[0] * weights[0];
        UNROLLED for (int tap = 1; tap < taps; tap++) sum =
            vreal_fma(items[tap * tap_step], weights[tap], sum);
        sums[i] = sum;
    }
}

/* Where results go: the callee's lanes are a part of each of the caller's vectors. */
typedef struct {
    real *next;
    int width;
} Results;

INLINE void put(Results *results, vreal value)
{
    __builtin_memcpy(results->next, &value, sizeof value);
    results->next += results->width;
}

#endif
