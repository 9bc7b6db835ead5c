/* simple/lower/elimination.c: Gaussian elimination with partial pivoting, for `solve` and for the
 * `inv` and `det` of larger matrices.
 *
 * A small system is written out, and exchanges its rows by selects, so it has no branch. A large
 * one would be too much code, and goes through loops over a sequence. Either way the matrix has the
 * right-hand sides as further columns. */
#include "simple/lower/lowering.h"

/* Of n * n * (n + 3m), which is in proportion to the operations: 12 unknowns, or an inverse of 8.
 */
enum { LARGEST_WRITTEN_OUT = 2200 };

typedef struct {
    Lowering *l;
    int n, width;
} System;

/* The multiple of the pivot's row that clears an entry. Under a pivot of 0 all are clear. */
static Value *multiplier(Lowering *l, Value *entry, Value *pivot)
{
    Value *singular = EMIT(l, EQUAL, pivot, ir_real(l->program, 0));
    return EMIT(l, DIV, entry, EMIT(l, SELECT, singular, ir_real(l->program, 1), pivot));
}

static Value *is_larger(Lowering *l, Value *a, Value *b)
{
    Value *size = EMIT(l, ABS, a);
    return EMIT(l, LESS, EMIT(l, ABS, b), size);
}

static Value *negated_if(Lowering *l, Value *test, Value *x)
{
    return EMIT(l, SELECT, test, EMIT(l, NEG, x), x);
}

/* ---- Written out. A row loses its first entry as each column is cleared. ---- */

static Flat rest_of(Flat row, int first)
{
    return flat_range(row, first, row.count - first);
}

static Flat less_multiple(Lowering *l, Flat row, Value *factor, Flat other)
{
    return zip(l, OP_SUB, row, zip(l, OP_MUL, flat_of(l, factor), other));
}

static Value *clear_column(const System *s, Flat *rows, int k, Value *det)
{
    Lowering *l = s->l;
    for (int r = k + 1; r < s->n; r++) {
        Value *better = is_larger(l, rows[r].leaves[0], rows[k].leaves[0]);
        const Flat top = flat_select(l, better, rows[r], rows[k]);
        rows[r] = flat_select(l, better, rows[k], rows[r]);
        rows[k] = top;
        det = negated_if(l, better, det);
    }
    Value *pivot = rows[k].leaves[0];
    for (int r = k + 1; r < s->n; r++)
        rows[r] = less_multiple(l, rest_of(rows[r], 1), multiplier(l, rows[r].leaves[0], pivot),
                                rest_of(rows[k], 1));
    return EMIT(l, MUL, det, pivot);
}

static Solution eliminate_written_out(const System *s, Flat *rows)
{
    Lowering *l = s->l;
    Value *det = ir_real(l->program, 1);
    for (int k = 0; k < s->n; k++)
        det = clear_column(s, rows, k, det);
    Flat *x = NEW_ARRAY(l->arena, Flat, (size_t)s->n);
    for (int k = s->n - 1; k >= 0 && s->width > s->n; k--) {
        Flat sides = rest_of(rows[k], s->n - k);
        for (int j = s->n - 1; j > k; j--)
            sides = less_multiple(l, sides, rows[k].leaves[j - k], x[j]);
        x[k] = zip(l, OP_DIV, sides, flat_range(rows[k], 0, 1));
    }
    return (Solution){flat_join(l, s->n, x), det};
}

/* ---- In loops. `m` is the matrix, row after row. ---- */

static Value *number(const System *s, int n)
{
    return ir_int(s->l->program, n);
}

static Value *place(const System *s, Value *row, Value *column)
{
    return EMIT(s->l, ADD, EMIT(s->l, MUL, row, number(s, s->width)), column);
}

static Value *entry(const System *s, Value *m, Value *row, Value *column)
{
    return EMIT(s->l, ITEM, m, place(s, row, column));
}

static Loop loop_from(const System *s, Value *first, int end)
{
    return loop_open(s->l, first, number(s, end - 1), (Variables){0});
}

static Value *end_loop(const System *s, const Loop *loop, Value *carried, Value *next)
{
    Value *after = loop_yield(loop, carried, next);
    loop_close(s->l, loop);
    return after;
}

static Value *pivot_row(const System *s, Value *m, Value *k)
{
    const Loop rows = loop_from(s, k, s->n);
    Value *best = loop_carry(s->l, &rows, k);
    Value *largest = entry(s, m, best, k);
    Value *better = is_larger(s->l, entry(s, m, rows.counter, k), largest);
    return end_loop(s, &rows, best, EMIT(s->l, SELECT, better, rows.counter, best));
}

static Value *exchange_rows(const System *s, Value *m, Value *k, Value *other)
{
    const Loop columns = loop_from(s, k, s->width);
    m = loop_carry(s->l, &columns, m);
    Value *a = place(s, k, columns.counter), *b = place(s, other, columns.counter);
    Value *at_a = EMIT(s->l, ITEM, m, a), *at_b = EMIT(s->l, ITEM, m, b);
    return end_loop(s, &columns, m, EMIT(s->l, REPLACE, EMIT(s->l, REPLACE, m, a, at_b), b, at_a));
}

/* Clear column k of these rows by row k, minding only the columns from `first` on. */
static Value *clear_rows(const System *s, Value *m, const Loop *rows, Value *k, Value *first)
{
    Lowering *l = s->l;
    Value *outer = loop_carry(l, rows, m);
    Value *pivot = entry(s, outer, k, k);
    Value *factor = multiplier(l, entry(s, outer, rows->counter, k), pivot);
    const Loop columns = loop_from(s, first, s->width);
    Value *inner = loop_carry(l, &columns, outer);
    Value *at = place(s, rows->counter, columns.counter);
    Value *part = EMIT(l, MUL, factor, entry(s, inner, k, columns.counter));
    Value *next = EMIT(l, REPLACE, inner, at, EMIT(l, SUB, EMIT(l, ITEM, inner, at), part));
    return end_loop(s, rows, outer, end_loop(s, &columns, inner, next));
}

static Value *clear_below(const System *s, Value *m, Value **det)
{
    Lowering *l = s->l;
    const Loop loop = loop_from(s, number(s, 0), s->n);
    Value *k = loop.counter, *before = loop_carry(l, &loop, m);
    Value *so_far = loop_carry(l, &loop, ir_real(l->program, 1));
    Value *best = pivot_row(s, before, k);
    m = exchange_rows(s, before, k, best);
    Value *product = EMIT(l, MUL, so_far, entry(s, m, k, k));
    *det = loop_yield(&loop, so_far, negated_if(l, EMIT(l, LESS, k, best), product));
    Value *next = EMIT(l, ADD, k, number(s, 1));
    const Loop rows = loop_from(s, next, s->n);
    return end_loop(s, &loop, before, clear_rows(s, m, &rows, k, next));
}

/* Afterwards each row's right-hand sides need only be divided by its pivot. */
static Value *clear_above(const System *s, Value *m)
{
    const Loop loop = loop_from(s, number(s, 1), s->n);
    m = loop_carry(s->l, &loop, m);
    Value *k = EMIT(s->l, SUB, number(s, s->n), loop.counter);
    const Loop rows = loop_below(s->l, k);
    return end_loop(s, &loop, m, clear_rows(s, m, &rows, k, number(s, s->n)));
}

static Solution eliminate_in_loops(const System *s, const Flat *rows)
{
    Lowering *l = s->l;
    const int sides = s->width - s->n;
    Solution solution = {flat_new(l, s->n * sides), NULL};
    Value *m = sequence_append(l, ir_zero(l->program, TY_REALS), flat_join(l, s->n, rows));
    m = clear_above(s, clear_below(s, m, &solution.det));
    for (int r = 0; r < s->n; r++) {
        Value *pivot = EMIT(l, ITEM, m, number(s, r * s->width + r));
        for (int j = 0; j < sides; j++)
            solution.x.leaves[r * sides + j] =
                EMIT(l, DIV, EMIT(l, ITEM, m, number(s, r * s->width + s->n + j)), pivot);
    }
    return solution;
}

Solution eliminate(Lowering *l, int n, Flat a, Flat b)
{
    const int sides = b.count / n;
    const System s = {l, n, n + sides};
    Flat *rows = NEW_ARRAY(l->arena, Flat, (size_t)n);
    for (int r = 0; r < n; r++)
        rows[r] =
            flat_join(l, 2, (Flat[]){flat_range(a, r * n, n), flat_range(b, r * sides, sides)});
    return n * n * (n + 3 * sides) <= LARGEST_WRITTEN_OUT ? eliminate_written_out(&s, rows)
                                                          : eliminate_in_loops(&s, rows);
}
