/* simple/lower/sorting.c: `sort` and `median`.
 *
 * A few values go through a network of `min` and `max`, which has no branch and needs no memory;
 * what a median does not need of it is dead code. Any other sequence gets a merge sort, or for its
 * median a quickselect. All are made of ordinary primitives, so they run on every target and have
 * derivatives. */
#include "simple/lower/lowering.h"

#include <math.h>

enum {
    LONGEST_NETWORK = 125, /* a cube of 5 */
    NETWORK_SIZE = 16000,  /* of all the copies of a comprehension's element together */
};

static Value *number(Lowering *l, int64_t n)
{
    return ir_int(l->program, n);
}

static Value *is_number(Lowering *l, Value *x)
{
    return x->type == TY_REAL ? EMIT(l, EQUAL, x, x) : ir_bool(l->program, true);
}

static Value *unless_nan(Lowering *l, Value *sound, Value *x)
{
    return value_is_bool(sound, true) ? x : EMIT(l, SELECT, sound, x, ir_real(l->program, NAN));
}

static Value *as_real(Lowering *l, Value *x)
{
    return x->type == TY_INT ? EMIT(l, TO_REAL, x) : x;
}

static Value *midpoint(Lowering *l, Value *a, Value *b)
{
    a = as_real(l, a);
    return EMIT(l, MUL, EMIT(l, ADD, a, as_real(l, b)), ir_real(l->program, 0.5));
}

/* ---- Networks ---- */

/* At a tie `min` gives its first operand and so does `max`, so neither of two zeros is lost. */
static void order_pair(Lowering *l, Value **low, Value **high)
{
    Value *least = EMIT(l, MIN, *low, *high);
    *high = EMIT(l, MAX, *high, *low);
    *low = least;
}

/* Batcher's odd-even merge sort. It merges runs of `run` values, comparing those `gap` apart. */
static Flat network(Lowering *l, Flat values)
{
    const Flat v = flat_join(l, 1, &values);
    for (int run = 1; run < v.count; run *= 2)
        for (int gap = run; gap > 0; gap /= 2)
            for (int start = gap % run; start + gap < v.count; start += 2 * gap)
                for (int i = start; i < start + gap && i + gap < v.count; i++)
                    if (i / (2 * run) == (i + gap) / (2 * run))
                        order_pair(l, &v.leaves[i], &v.leaves[i + gap]);
    return v;
}

/* NaNs pass through the network as infinities, and as many of those then turn back. */
static Flat sort_few(Lowering *l, Flat values)
{
    if (values.count == 0 || values.leaves[0]->type == TY_INT)
        return network(l, values);
    const Flat comparable = flat_like(l, values);
    Value *numbers = number(l, 0);
    for (int i = 0; i < values.count; i++) {
        Value *sound = is_number(l, values.leaves[i]);
        comparable.leaves[i] =
            EMIT(l, SELECT, sound, values.leaves[i], ir_real(l->program, INFINITY));
        numbers = EMIT(l, ADD, numbers, EMIT(l, SELECT, sound, number(l, 1), number(l, 0)));
    }
    const Flat sorted = network(l, comparable);
    for (int i = 0; i < sorted.count; i++)
        sorted.leaves[i] = unless_nan(l, EMIT(l, LESS, number(l, i), numbers), sorted.leaves[i]);
    return sorted;
}

static Value *median_of_few(Lowering *l, Flat values)
{
    const int n = values.count;
    if (n == 0)
        return ir_real(l->program, NAN);
    Value *sound = ir_bool(l->program, true);
    for (int i = 0; i < n; i++)
        sound = both(l, is_number(l, values.leaves[i]), sound);
    Value *const *sorted = network(l, values).leaves;
    Value *middle = sorted[n / 2];
    return unless_nan(l, sound,
                      n % 2 ? as_real(l, middle) : midpoint(l, sorted[n / 2 - 1], middle));
}

/* ---- Merging ----
 * Each pass merges runs from one half of a sequence into the other. It is one sequence so that the
 * loops can change it in place. */

typedef struct {
    Value *items;
    Value *first; /* the half that holds the runs starts here */
} Halves;

/* Merge the items from `low` up to `middle` with those from there up to `high`. Each lands `shift`
 * places from where the runs lie. */
static Value *merge(Lowering *l, Value *items, Value *low, Value *middle, Value *high, Value *shift)
{
    Value *one = number(l, 1);
    const Loop loop = loop_open(l, low, EMIT(l, SUB, high, one), (Variables){0});
    items = loop_carry(l, &loop, items);
    Value *left = loop_carry(l, &loop, low);
    Value *right = EMIT(l, ADD, middle, EMIT(l, SUB, loop.counter, left));
    Value *a = EMIT(l, ITEM, items, left);
    Value *b = EMIT(l, ITEM, items, right);
    Value *in_order = EMIT(l, LESS_EQUAL, a, b);
    in_order = EMIT(l, OR, in_order, EMIT(l, NOT, is_number(l, b)));
    Value *suits = EMIT(l, OR, in_order, EMIT(l, LESS_EQUAL, high, right));
    Value *take_left = EMIT(l, AND, suits, EMIT(l, LESS, left, middle));
    Value *step = EMIT(l, SELECT, take_left, one, number(l, 0));
    loop_yield(&loop, left, EMIT(l, ADD, left, step));
    Value *taken = EMIT(l, SELECT, take_left, a, b);
    Value *place = EMIT(l, ADD, loop.counter, shift);
    items = loop_yield(&loop, items, EMIT(l, REPLACE, items, place, taken));
    loop_close(l, &loop);
    return items;
}

static Halves merge_runs(Lowering *l, Halves from, Value *n, Value *run)
{
    Value *other = EMIT(l, SUB, n, from.first);
    Value *shift = EMIT(l, SUB, other, from.first);
    Value *end = EMIT(l, ADD, from.first, n);
    const Loop loop = loop_below(l, n);
    Value *items = loop_carry(l, &loop, from.items);
    Value *low = loop_carry(l, &loop, from.first);
    Value *middle = EMIT(l, MIN, EMIT(l, ADD, low, run), end);
    Value *high = EMIT(l, MIN, EMIT(l, ADD, middle, run), end);
    items = loop_yield(&loop, items, merge(l, items, low, middle, high, shift));
    loop_yield(&loop, low, high);
    loop_go_on(&loop, EMIT(l, LESS, high, end));
    loop_close(l, &loop);
    return (Halves){items, other};
}

static Halves merge_sort(Lowering *l, Value *sequence, Value *n)
{
    Value *twice = EMIT(l, CONCAT, sequence, sequence);
    const Loop loop = loop_below(l, n);
    Halves h = {loop_carry(l, &loop, twice), NULL};
    h.first = loop_carry(l, &loop, number(l, 0));
    Value *run = loop_carry(l, &loop, number(l, 1));
    const Halves next = merge_runs(l, h, n, run);
    Value *longer = EMIT(l, ADD, run, run);
    h = (Halves){loop_yield(&loop, h.items, next.items), loop_yield(&loop, h.first, next.first)};
    loop_yield(&loop, run, longer);
    loop_go_on(&loop, EMIT(l, LESS, longer, n));
    loop_close(l, &loop);
    return h;
}

static Value *sort_many(Lowering *l, Value *sequence)
{
    Value *n = EMIT(l, LENGTH, sequence);
    const Halves sorted = merge_sort(l, sequence, n);
    return sequence_copy(l, sequence, number(l, 0), sorted.items, sorted.first, n);
}

/* ---- Selecting ---- */

typedef struct {
    Value *items;
    Value *split; /* the first place after those that passed */
} Partition;

/* Of the items from `low` up to `high`, bring to the front those for which `op` holds of the item
 * and the pivot. Each is exchanged whether or not it passes, so there is no branch. */
static Partition partition(Lowering *l, Value *items, Value *low, Value *high, Op op, Value *pivot)
{
    const Loop loop = loop_open(l, low, EMIT(l, SUB, high, number(l, 1)), (Variables){0});
    items = loop_carry(l, &loop, items);
    Value *split = loop_carry(l, &loop, low);
    Value *item = EMIT(l, ITEM, items, loop.counter);
    Value *moved = EMIT(l, REPLACE, items, loop.counter, EMIT(l, ITEM, items, split));
    items = loop_yield(&loop, items, EMIT(l, REPLACE, moved, split, item));
    Value *step = EMIT(l, SELECT, IR_OP(&l->b, op, item, pivot), number(l, 1), number(l, 0));
    split = loop_yield(&loop, split, EMIT(l, ADD, split, step));
    loop_close(l, &loop);
    return (Partition){items, split};
}

/* The first n items, none of them NaN, with the k-th least in its place and no greater one before
 * it. The pivots are random, so that no likely order of the items is slow. */
static Value *quickselect(Lowering *l, Value *items, Value *n, Value *k)
{
    const Loop loop = loop_below(l, n);
    items = loop_carry(l, &loop, items);
    Value *low = loop_carry(l, &loop, number(l, 0));
    Value *high = loop_carry(l, &loop, n);
    Value *span = EMIT(l, SUB, EMIT(l, SUB, high, low), number(l, 1));
    Value *share = EMIT(l, RANDOM, n, loop.counter);
    Value *offset = EMIT(l, MIN, EMIT(l, TO_INT, EMIT(l, MUL, share, as_real(l, span))), span);
    Value *pivot = EMIT(l, ITEM, items, EMIT(l, ADD, low, offset));
    const Partition less = partition(l, items, low, high, OP_LESS, pivot);
    Value *is_less = EMIT(l, LESS, k, less.split);
    Value *end = EMIT(l, SELECT, is_less, less.split, high);
    const Partition equal = partition(l, less.items, less.split, end, OP_LESS_EQUAL, pivot);
    loop_yield(&loop, low, EMIT(l, SELECT, is_less, low, equal.split));
    loop_yield(&loop, high, end);
    loop_go_on(&loop, EMIT(l, OR, is_less, EMIT(l, LESS_EQUAL, equal.split, k)));
    items = loop_yield(&loop, items, equal.items);
    loop_close(l, &loop);
    return items;
}

static Value *has_only_numbers(Lowering *l, Value *items, Value *n)
{
    const Loop loop = loop_below(l, n);
    Value *sound = loop_carry(l, &loop, ir_bool(l->program, true));
    Value *item = EMIT(l, ITEM, items, loop.counter);
    sound = loop_yield(&loop, sound, both(l, is_number(l, item), sound));
    loop_close(l, &loop);
    return sound;
}

static Value *greatest_before(Lowering *l, Value *items, Value *end)
{
    Value *first = EMIT(l, ITEM, items, number(l, 0));
    const Loop loop = loop_below(l, end);
    Value *most = loop_carry(l, &loop, first);
    most = loop_yield(&loop, most, EMIT(l, MAX, most, EMIT(l, ITEM, items, loop.counter)));
    loop_close(l, &loop);
    return most;
}

static Value *median_of_many(Lowering *l, Value *items)
{
    Value *zero = number(l, 0);
    Value *all = EMIT(l, LENGTH, items);
    Value *n = EMIT(l, SELECT, has_only_numbers(l, items, all), all, zero);
    Value *half = EMIT(l, QUOT, n, number(l, 2));
    items = quickselect(l, items, n, half);
    Value *upper = as_real(l, EMIT(l, ITEM, items, half));
    Value *mean = midpoint(l, greatest_before(l, items, half), upper);
    Value *median = EMIT(l, SELECT, EMIT(l, EQUAL, n, EMIT(l, ADD, half, half)), mean, upper);
    return unless_nan(l, EMIT(l, LESS, zero, n), median);
}

/* ---- Choosing between them ---- */

/* All the elements if they are few, and known to be; else it is absent. */
static Flat few_elements(Lowering *l, const Stream *s)
{
    const int64_t count = iteration_known_length(&s->it);
    if (s->test || (!s->variable && is_in_memory(s->it.type)) || count < 0 ||
        count > LONGEST_NETWORK || count * stream_size(l, s) > NETWORK_SIZE)
        return (Flat){0};
    const Flat values = flat_new(l, (int)count);
    for (int i = 0; i < values.count; i++)
        values.leaves[i] = stream_element(l, s, number(l, s->it.first->integer + i)).leaves[0];
    return values;
}

Flat lower_sorted(Lowering *l, const Expr *e)
{
    const Expr *operand = e->builtin.args.items[0];
    const bool median = e->builtin.id == BUILTIN_MEDIAN;
    const Stream s = stream_of(l, operand);
    const Flat few = few_elements(l, &s);
    if (few.leaves)
        return median ? flat_of(l, median_of_few(l, few))
                      : sequence_of(l, e->type, sort_few(l, few));
    Value *many = stream_collect(l, &s, operand->type);
    return flat_of(l, median ? median_of_many(l, many) : sort_many(l, many));
}
