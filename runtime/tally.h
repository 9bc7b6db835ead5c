/* runtime/tally.h: reductions whose bits do not depend on how the elements are shared out.
 *
 * Real sums are exact until they are rounded, once, at the end. The exception is a real product,
 * which no grouping reproduces: its factors must be put in list order and given to tally_product.
 */
#ifndef RUNTIME_TALLY_H
#define RUNTIME_TALLY_H

#include "runtime/base/program.h"

/* Digits of 32 bits that span every double, and the carries of 2^31 additions. */
enum { TALLY_DIGITS = 68 };

/* It holds no pointer, so it can be sent to another process. */
typedef struct {
    int64_t count;
    int64_t integer; /* a reduction of bools or ints */
    double real;     /* a `max` or `min`; for a sum, that of the elements that are not finite */
    int64_t digits[TALLY_DIGITS];
} Tally;

static inline bool reducer_needs_order(const RtReducer *reducer)
{
    return reducer->reduction == REDUCE_LIST ||
           (reducer->reduction == REDUCE_PRODUCT && reducer->type == TY_REAL);
}

/* One step of a reduction of bools or ints. */
static inline int64_t tally_combine(Reduction reduction, int64_t a, int64_t b)
{
    switch (reduction) {
    case REDUCE_ALL:
    case REDUCE_MIN: return b < a ? b : a;
    case REDUCE_EXISTS:
    case REDUCE_MAX: return b > a ? b : a;
    case REDUCE_PRODUCT: return (int64_t)((uint64_t)a * (uint64_t)b);
    case REDUCE_SUM:
    case REDUCE_MEAN:
    case REDUCE_LIST: break;
    }
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* A result in the program's precision. */
RtCell int_cell_of(const RtProgram *program, int64_t n);
RtCell real_cell_of(const RtProgram *program, double x);

void tally_clear(Tally *tally, const RtProgram *program, const RtReducer *reducer);

/* Takes in `count` elements, at most 2^20, of the reducer's type. */
void tally_add(Tally *tally, const RtProgram *program, const RtReducer *reducer,
               const void *elements, int32_t count);
void tally_merge(Tally *tally, const RtReducer *reducer, const Tally *other);
RtCell tally_result(const Tally *tally, const RtProgram *program, const RtReducer *reducer);

RtCell tally_product(const RtProgram *program, const void *factors, int64_t count);

/* The result of a reducer that needs its elements in order. */
RtCell tally_in_order(RtWorker *host, const RtReducer *reducer, const void *elements,
                      int64_t count);

#endif
