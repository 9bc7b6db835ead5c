/* runtime/lanes/separable.h: the inner loops that apply a kernel to whole rows.
 *
 * Each is compiled for every number of taps. They store whole vectors, so a little past the end. */
#ifndef RUNTIME_LANES_SEPARABLE_H
#define RUNTIME_LANES_SEPARABLE_H

#include "runtime/lanes/strands.h"

typedef real Weights[MAX_TAPS];

#define FOR_EACH_TAP_COUNT(taps, call) \
    switch (taps) {                    \
    case 1: call(1); break;            \
    case 2: call(2); break;            \
    case 3: call(3); break;            \
    case 4: call(4); break;            \
    case 5: call(5); break;            \
    default: call(6); break;           \
    }

/* On the samples themselves, a kernel's weights mirror each other, with the sign changed in a
 * derivative of odd order. Pairing the items then halves the multiplications. */
typedef enum { LOPSIDED, EVEN, ODD } Symmetry;

INLINE vreal weighted_sum(const vreal *items, const vreal *weights, int taps, Symmetry symmetry)
{
    if (symmetry != LOPSIDED) {
        vreal sum = items[taps / 2] * weights[taps / 2];
        UNROLLED
        for (int t = taps / 2 - 1; t >= 0; t--) {
            const vreal pair =
                symmetry == ODD ? items[t] - items[taps - 1 - t] : items[t] + items[taps - 1 - t];
            sum = symmetry == ODD && t == taps / 2 - 1 ? pair * weights[t]
                                                       : vreal_fma(pair, weights[t], sum);
        }
        return sum;
    }
    vreal sum = items[0] * weights[0];
    UNROLLED
    for (int t = 1; t < taps; t++)
        sum = vreal_fma(items[t], weights[t], sum);
    return sum;
}

INLINE void splat_weights(vreal *to, const real *weights, int taps)
{
    UNROLLED
    for (int t = 0; t < taps; t++)
        to[t] = vreal_splat(weights[t]);
}

/* ---- Along z ---- */

/* Column `from` of a row of a plane is at planes[plane] + rows[row]. */
typedef struct {
    const real *planes[MAX_TAPS];
    const ptrdiff_t *rows;
    int taps, height, from, to;
    ptrdiff_t pitch; /* of the sums */
    bool centred;    /* on the samples, with 3 or 5 taps */
} Stack;

enum { SUMS_AT_ONCE = 3 };

INLINE void sum_planes_at(real *const *sums, ptrdiff_t place, const real *const *in, ptrdiff_t x,
                          vreal (*weights)[MAX_TAPS], int sets, int taps, bool centred)
{
    vreal items[MAX_TAPS];
    UNROLLED
    for (int t = 0; t < taps; t++)
        items[t] = UNALIGNED(vreal, in[t] + x);
    UNROLLED
    for (int set = 0; set < sets; set++)
        STORE_UNALIGNED(sums[set] + place, weighted_sum(items, weights[set], taps,
                                                        !centred  ? LOPSIDED
                                                        : set % 2 ? ODD
                                                                  : EVEN));
}

INLINE void sum_planes_by(const Stack *s, real *const *to, const Weights *weights, int sets,
                          int taps, bool centred)
{
    const ptrdiff_t from = s->from, count = s->to - from, pitch = s->pitch;
    vreal splats[SUMS_AT_ONCE][MAX_TAPS];
    real *sums[SUMS_AT_ONCE];
    UNROLLED
    for (int set = 0; set < sets; set++) {
        splat_weights(splats[set], weights[set], taps);
        sums[set] = to[set] + from;
    }
    for (ptrdiff_t row = 0, height = s->height; row < height; row++) {
        const real *in[MAX_TAPS];
        UNROLLED
        for (int t = 0; t < taps; t++)
            in[t] = s->planes[t] + s->rows[row];
        sum_planes_at(sums, row * pitch, in, 0, splats, sets, taps, centred);
        for (ptrdiff_t x = LANES - from % LANES; x < count; x += LANES)
            sum_planes_at(sums, row * pitch + x, in, x, splats, sets, taps, centred);
    }
}

/* The weighted sum of the planes for each order of derivative below `orders`. */
static void sum_planes(const Stack *s, real *const *sums, const Weights *weights, int orders)
{
#define CENTRED(sets)                                              \
    (s->taps == 3 ? sum_planes_by(s, sums, weights, sets, 3, true) \
                  : sum_planes_by(s, sums, weights, sets, 5, true))
#define ONE_ORDER(taps) sum_planes_by(s, sums + order, weights + order, 1, taps, false)
    if (s->centred && orders == 1)
        CENTRED(1);
    else if (s->centred && orders == 2)
        CENTRED(2);
    else if (s->centred)
        CENTRED(SUMS_AT_ONCE);
    for (int order = s->centred ? SUMS_AT_ONCE : 0; order < orders; order++)
        FOR_EACH_TAP_COUNT(s->taps, ONE_ORDER)
}

/* ---- Along y, and then along x ---- */

/* Row r of the result starts at out + r * length, and sums the rows from in + r * step on. */
typedef struct {
    const real *in;
    ptrdiff_t pitch, step;
    int length, rows;
    int taps;             /* along both axes, or along x alone if the pitch is 0 */
    Symmetry along, down; /* both LOPSIDED, or neither */
} Sheet;

#define LANE_PLUS_1(lane) (lane) + 1
#define LANE_PLUS_2(lane) (lane) + 2
#define LANE_PLUS_3(lane) (lane) + 3
#define SHIFTED(a, b, by) SHUFFLE(a, b, EACH_LANE(LANE_PLUS_##by))

/* The lanes from the t-th on, of three vectors that lie end to end. */
INLINE vreal lanes_from(const vreal *line, int t)
{
#define LANE_PLUS_4(lane) (lane) + 4
#define LANE_PLUS_5(lane) (lane) + (LANES > 4 ? 5 : 1)
    switch (t) {
    case 0: return line[0];
    case 1: return SHIFTED(line[0], line[1], 1);
    case 2: return SHIFTED(line[0], line[1], 2);
    case 3: return SHIFTED(line[0], line[1], 3);
    case 4: return SHIFTED(line[0], line[1], 4);
    default: return LANES > 4 ? SHIFTED(line[0], line[1], 5) : SHIFTED(line[1], line[2], 5);
    }
}

INLINE vreal sum_column(const real *in, ptrdiff_t pitch, const vreal *weights, int taps,
                        Symmetry symmetry)
{
    vreal items[MAX_TAPS];
    UNROLLED
    for (int t = 0; t < taps; t++)
        items[t] = UNALIGNED(vreal, in + t * pitch);
    return weighted_sum(items, weights, taps, symmetry);
}

INLINE void sum_sheet_by(const Sheet *s, real *out, const real *along, const real *down, int taps,
                         int high, Symmetry in_x, Symmetry in_y)
{
    const ptrdiff_t pitch = s->pitch, step = s->step, length = s->length;
    const real *in = s->in;
    vreal across[MAX_TAPS], column[MAX_TAPS];
    splat_weights(across, along, taps);
    splat_weights(column, down, high);
    for (int rows = s->rows; rows > 0; rows--, in += step, out += length) {
        vreal line[3] = {sum_column(in, pitch, column, high, in_y)}, items[MAX_TAPS];
        for (ptrdiff_t x = 0; x < length; x += LANES, line[0] = line[1]) {
            line[1] = sum_column(in + x + LANES, pitch, column, high, in_y);
            if (taps > LANES + 1)
                line[2] = sum_column(in + x + LANES + LANES, pitch, column, high, in_y);
            UNROLLED
            for (int t = 0; t < taps; t++)
                items[t] = lanes_from(line, t);
            STORE_UNALIGNED(out + x, weighted_sum(items, across, taps, in_x));
        }
    }
}

static void sum_sheet(const Sheet *s, real *out, const real *along, const real *down)
{
#define MIRRORED(in_x, in_y)                                            \
    (s->taps == 3 ? sum_sheet_by(s, out, along, down, 3, 3, in_x, in_y) \
                  : sum_sheet_by(s, out, along, down, 5, 5, in_x, in_y))
#define SQUARE(taps) sum_sheet_by(s, out, along, down, taps, taps, LOPSIDED, LOPSIDED)
#define LINE(taps) sum_sheet_by(s, out, along, down, taps, 1, LOPSIDED, LOPSIDED)
    if (s->along == EVEN)
        s->down == EVEN ? MIRRORED(EVEN, EVEN) : MIRRORED(EVEN, ODD);
    else if (s->along == ODD)
        s->down == EVEN ? MIRRORED(ODD, EVEN) : MIRRORED(ODD, ODD);
    else if (s->pitch)
        FOR_EACH_TAP_COUNT(s->taps, SQUARE)
    else
        FOR_EACH_TAP_COUNT(s->taps, LINE)
}

#endif
