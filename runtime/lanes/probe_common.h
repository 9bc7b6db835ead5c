/* runtime/lanes/probe_common.h: rt_probe_any for a scalar image, a narrow kernel and no more than a
 * Hessian. With the sample type, taps and order all constant, the sums stay in registers. */
#ifndef RUNTIME_LANES_PROBE_COMMON_H
#define RUNTIME_LANES_PROBE_COMMON_H

#include "runtime/lanes/sums.h"

enum { COMMON_TAPS = 4, COMMON_ORDER = 2 };

INLINE bool is_common_type(SampleType type)
{
    const unsigned types =
        1U << SAMPLE_U8 | 1U << SAMPLE_I16 | 1U << SAMPLE_U16 | 1U << SAMPLE_F32 | 1U << SAMPLE_F64;
    return types >> type & 1;
}

/* Does `action` with the type as a constant. */
#define FOR_COMMON_TYPE(type, action)           \
    switch (type) {                             \
    case SAMPLE_U8: action(SAMPLE_U8); break;   \
    case SAMPLE_I16: action(SAMPLE_I16); break; \
    case SAMPLE_U16: action(SAMPLE_U16); break; \
    case SAMPLE_F32: action(SAMPLE_F32); break; \
    default: action(SAMPLE_F64);                \
    }

INLINE void find_common_weights(Weights *weights, const ProbeGroup *group, int taps, int orders,
                                vreal x)
{
    const vreal fraction = x - vreal_floor(x);
    UNROLLED for (int order = 0; order < orders; order++)
    {
        const int degree = taps - 1 > order ? taps - 1 - order : 0;
        UNROLLED for (int tap = 0; tap < taps; tap++)
        {
            const real *polynomial = group->weights[order][tap];
            vreal sum = vreal_splat(polynomial[degree]);
            UNROLLED for (int power = degree - 1; power >= 0; power--) sum =
                vreal_fma(sum, fraction, vreal_splat(polynomial[power]));
            weights[order][tap] = sum;
        }
    }
}

INLINE Samples fetch_common(const Stencil *s, SampleType type, int taps, int y, int z, int first)
{
#define FETCH_AS(suffix) \
    (taps == 2 ? fetch_2_##suffix(s, y, z, first) : fetch_4_##suffix(s, y, z, first))
    switch (type) {
    case SAMPLE_U8: return FETCH_AS(u8);
    case SAMPLE_I16: return FETCH_AS(i16);
    case SAMPLE_U16: return FETCH_AS(u16);
    case SAMPLE_F32: return FETCH_AS(f32);
    default: return FETCH_AS(f64);
    }
}

/* planes[i][j][z] is plane z summed with x's order i and y's order j. */
typedef vreal Planes[COMMON_ORDER + 1][COMMON_ORDER + 1][COMMON_TAPS];

INLINE void sum_planes(Planes planes, const Stencil *stencil, SampleType type, int taps, int taps_z,
                       int orders, const Weights *along_x, const Weights *along_y)
{
    _Pragma("GCC unroll 1") for (int z = 0; z < taps_z; z++)
    {
        vreal sums[COMMON_ORDER + 1][COMMON_ORDER + 1];
        UNROLLED for (int y = 0; y < taps; y++)
        {
            const Samples row = fetch_common(stencil, type, taps, y, z, 0);
            UNROLLED for (int i = 0; i < orders; i++)
            {
                vreal sum;
                contract(&sum, 1, row.sample, 0, 1, along_x[i], taps);
                UNROLLED for (int j = 0; i + j < orders; j++) sums[i][j] =
                    y ? vreal_fma(sum, along_y[j][y], sums[i][j]) : sum * along_y[j][y];
            }
        }
        UNROLLED for (int i = 0; i < orders; i++)
        {
            UNROLLED for (int j = 0; i + j < orders; j++) planes[i][j][z] = sums[i][j];
        }
    }
}

INLINE void probe_common(Results results, const Stencil *stencil, SampleType type,
                         const ProbeGroup *group, const vreal *x, int taps, int orders)
{
    const bool solid = group->shape.dim == MAX_DIM;
    Weights weights[MAX_DIM][COMMON_ORDER + 1];
    UNROLLED for (int axis = 0; axis < MAX_DIM; axis++)
        find_common_weights(weights[axis], group, taps, orders, x[axis]);
    Planes planes;
#define SUM_PLANES_AS(type) \
    sum_planes(planes, stencil, type, taps, solid ? taps : 1, orders, weights[0], weights[1])
    FOR_COMMON_TYPE(type, SUM_PLANES_AS);
    UNROLLED for (int i = 0; i < orders; i++)
    {
        UNROLLED for (int j = 0; i + j < orders; j++)
        {
            if (!solid)
                put(&results, planes[i][j][0]);
            UNROLLED for (int k = 0; k < orders; k++)
            {
                vreal value;
                if (solid && i + j + k < orders) {
                    contract(&value, 1, planes[i][j], 0, 1, weights[2][k], taps);
                    put(&results, value);
                }
            }
        }
    }
}

#endif
