/* simple/calculus/eigen.c: symmetric eigensystems as arithmetic with no branches.
 *
 * The matrix is shifted to have no trace and scaled to be near 1, so that nothing depends on its
 * size or on how close its values are. In 3-D only the most isolated value comes from the cubic,
 * where it is well conditioned; the others come from the 2x2 block across its vector.
 *
 * Each choice between two formulas can flip a vector's sign. The thresholds are therefore odd
 * numbers, which rounding does not cross in the symmetric cases that people write down.
 *
 * Its time is that of its longest chain of operations, which the formulas are arranged to shorten.
 */
#include "simple/calculus/eigen.h"

#include "simple/calculus/calculus.h"
#include "simple/edit.h"

#include <float.h>
#include <math.h>

typedef struct {
    Value *at[3];
} Vector;

typedef struct {
    Value *values[3];
    Vector vectors[3];
} System;

/* The eigensystem of [[h, m], [m, -h]]: its values are ±radius, and the greater has (cos, sin). */
typedef struct {
    Value *radius, *cos, *sin;
} Rotation;

static bool is_double(const Builder *b)
{
    return b->program->compiler->settings.use_double;
}

static Value *number(Builder *b, double x)
{
    return ir_real(b->program, x);
}

static Value *add(Builder *b, Value *x, Value *y)
{
    return IR_OP(b, OP_ADD, x, y);
}

static Value *mul(Builder *b, Value *x, Value *y)
{
    return IR_OP(b, OP_MUL, x, y);
}

static Value *neg(Builder *b, Value *x)
{
    return IR_OP(b, OP_NEG, x);
}

static Value *mul_add(Builder *b, Value *x, Value *y, Value *z)
{
    return IR_OP(b, OP_FMA, x, y, z);
}

/* x y - z w */
static Value *cross_term(Builder *b, Value *x, Value *y, Value *z, Value *w)
{
    return mul_add(b, x, y, neg(b, mul(b, z, w)));
}

static Value *dot(Builder *b, Vector u, Vector v)
{
    Value *sum = mul(b, u.at[0], v.at[0]);
    for (int i = 1; i < 3; i++)
        sum = mul_add(b, u.at[i], v.at[i], sum);
    return sum;
}

static Vector choose(Builder *b, Value *test, Vector u, Vector v)
{
    for (int i = 0; i < 3; i++)
        u.at[i] = IR_OP(b, OP_SELECT, test, u.at[i], v.at[i]);
    return u;
}

/* x u + y v */
static Vector combine(Builder *b, Value *x, Vector u, Value *y, Vector v)
{
    for (int i = 0; i < 3; i++)
        u.at[i] = mul_add(b, x, u.at[i], mul(b, y, v.at[i]));
    return u;
}

/* Whether x < factor * y. */
static Value *below(Builder *b, Value *x, double factor, Value *y)
{
    return IR_OP(b, OP_LESS, x, mul(b, number(b, factor), y));
}

/* |x| + |y| */
static Value *magnitudes(Builder *b, Value *x, Value *y)
{
    return add(b, IR_OP(b, OP_ABS, x), IR_OP(b, OP_ABS, y));
}

static void divide_all(Builder *b, int count, Value **entries, Value *size)
{
    Value *inverse = IR_OP(b, OP_DIV, number(b, 1), size);
    for (int i = 0; i < count; i++)
        entries[i] = mul(b, entries[i], inverse);
}

static Rotation rotation(Builder *b, Value *h, Value *m)
{
    Value *square = mul(b, m, m);
    Value *radius = IR_OP(b, OP_SQRT, mul_add(b, h, h, square));
    /* The vector is (radius + h, m), or as well (m, radius - h): take one that does not cancel.
     * The crumb is far below rounding, and keeps its length from underflowing. */
    Value *swapped = below(b, h, -0.33576, IR_OP(b, OP_ABS, m));
    Value *crumb = number(b, is_double(b) ? 0x1p-100 : 0x1p-45);
    Value *lead = add(b, radius, add(b, crumb, IR_OP(b, OP_SELECT, swapped, neg(b, h), h)));
    Value *length = IR_OP(b, OP_SQRT, mul_add(b, lead, lead, square));
    Value *x = IR_OP(b, OP_SELECT, swapped, m, lead);
    Value *y = IR_OP(b, OP_SELECT, swapped, lead, m);
    return (Rotation){radius, IR_OP(b, OP_DIV, x, length), IR_OP(b, OP_DIV, y, length)};
}

/* Undo the shift and the scaling. A multiple of the identity has left 0/0 everywhere. */
static System restore(Builder *b, int n, System s, Value *mean, Value *size)
{
    Value *flat = IR_OP(b, OP_LESS, size, number(b, is_double(b) ? DBL_MIN : FLT_MIN));
    for (int i = 0; i < n; i++) {
        s.values[i] = IR_OP(b, OP_SELECT, flat, mean, mul_add(b, size, s.values[i], mean));
        for (int k = 0; k < n; k++)
            s.vectors[i].at[k] = IR_OP(b, OP_SELECT, flat, number(b, i == k), s.vectors[i].at[k]);
    }
    return s;
}

static System solve_2d(Builder *b, Value *const *upper)
{
    Value *half_gap = mul(b, IR_OP(b, OP_SUB, upper[0], upper[2]), number(b, 0.5));
    Value *mean = add(b, upper[2], half_gap);
    Value *entries[] = {half_gap, upper[1]};
    Value *size = magnitudes(b, half_gap, upper[1]);
    divide_all(b, 2, entries, size);
    const Rotation r = rotation(b, entries[0], entries[1]);
    Value *minus_sin = IR_OP(b, OP_SUB, number(b, 0), r.sin);
    const System s = {{r.radius, neg(b, r.radius)}, {{{r.cos, r.sin}}, {{minus_sin, r.cos}}}};
    return restore(b, 2, s, mean, size);
}

/* The greatest root of y³ - 3y = 2r, which is 2 cos(acos(r) / 3), for r in -1/16..1. */
static Value *greatest_root(Builder *b, Value *r)
{
    /* It interpolates at the Chebyshev points, and is good to 1e-8. */
    static const double fit[] = {1.732050805,    0.3333335976,   -0.09622476866,
                                 0.04932282891,  -0.03062635383, 0.01958591369,
                                 -0.01077336321, 0.004065629752, -0.0007342937711};
    /* Estrin's scheme: neighbouring terms are joined in pairs, then those in pairs, and so on. */
    enum { TERMS = sizeof fit / sizeof *fit };
    Value *terms[TERMS], *power = r;
    for (int i = 0; i < TERMS; i++)
        terms[i] = number(b, fit[i]);
    for (int gap = 1; gap < TERMS; gap *= 2) {
        if (gap > 1)
            power = mul(b, power, power);
        for (int i = 0; i + gap < TERMS; i += 2 * gap)
            terms[i] = mul_add(b, terms[i + gap], power, terms[i]);
    }
    Value *y = terms[0];
    if (!is_double(b))
        return y;
    Value *y2 = mul(b, y, y);
    Value *excess = cross_term(b, add(b, y2, number(b, -3)), y, number(b, 2), r);
    Value *slope = mul_add(b, number(b, 3), y2, number(b, -3));
    return IR_OP(b, OP_SUB, y, IR_OP(b, OP_DIV, excess, slope)); /* one step of Newton's */
}

static Value *cofactor(Builder *b, const Vector rows[3], int i, int j)
{
    const Vector u = rows[(i + 1) % 3];
    const Vector v = rows[(i + 2) % 3];
    return cross_term(b, u.at[(j + 1) % 3], v.at[(j + 2) % 3], u.at[(j + 2) % 3],
                      v.at[(j + 1) % 3]);
}

/* The value that lies farthest from the others, of a matrix with no trace. `lowest` tells which. */
static Value *isolated_value(Builder *b, const Vector rows[3], Value **lowest)
{
    const Vector off = {{rows[0].at[1], rows[0].at[2], rows[1].at[2]}};
    /* With no trace, half the sum of the diagonal's squares is d₀² - d₁d₂. */
    Value *diagonal = cross_term(b, rows[0].at[0], rows[0].at[0], rows[1].at[1], rows[2].at[2]);
    Value *square = mul(b, add(b, diagonal, dot(b, off, off)), number(b, 1.0 / 3));
    Value *unit = IR_OP(b, OP_SQRT, square);
    Vector minors;
    for (int j = 0; j < 3; j++)
        minors.at[j] = cofactor(b, rows, 0, j);
    /* r is the determinant over 2 unit³. This way, the division need not wait for the root. */
    Value *half = mul(b, dot(b, rows[0], minors), number(b, 0.5));
    Value *r = mul(b, IR_OP(b, OP_DIV, half, mul(b, square, square)), unit);
    *lowest = IR_OP(b, OP_LESS, r, number(b, -0.0571));
    Value *root = greatest_root(b, IR_OP(b, OP_SELECT, *lowest, neg(b, r), r));
    return mul(b, IR_OP(b, OP_SELECT, *lowest, neg(b, unit), unit), root);
}

/* The vector that a matrix of rank 2 takes to zero: the longest of the cross products of two rows,
 * or nearly. */
static Vector direction(Builder *b, const Vector rows[3])
{
    Vector cross[3];
    for (int i = 0; i < 3; i++)
        for (int j = i; j < 3; j++)
            cross[i].at[j] = cross[j].at[i] = cofactor(b, rows, i, j);
    Value *second = below(b, cross[0].at[0], 0.8713, cross[1].at[1]);
    Value *longest = IR_OP(b, OP_SELECT, second, cross[1].at[1], cross[0].at[0]);
    Value *third = below(b, longest, 0.7919, cross[2].at[2]);
    return choose(b, third, cross[2], choose(b, second, cross[1], cross[0]));
}

/* The axes, turned by the least rotation that takes z to the line of some vector. But for a
 * multiple of the last, the first is (1, 0, -p) and the second (0, 1, -q). */
typedef struct {
    Vector axes[3];
    Value *p, *q;
} Frame;

static Frame frame_along(Builder *b, Vector c)
{
    Value *length = IR_OP(b, OP_SQRT, dot(b, c, c));
    length = IR_OP(b, OP_SELECT, below(b, c.at[2], -0.2857, length), neg(b, length), length);
    Value *sum = add(b, length, c.at[2]);
    Value *p = IR_OP(b, OP_DIV, c.at[0], sum), *q = IR_OP(b, OP_DIV, c.at[1], sum);
    divide_all(b, 3, c.at, length);
    Value *x = neg(b, c.at[0]), *y = neg(b, c.at[1]), *one = number(b, 1), *mixed = mul(b, p, y);
    return (Frame){
        {{{mul_add(b, p, x, one), mixed, x}}, {{mixed, mul_add(b, q, y, one), y}}, c}, p, q};
}

/* `rows` take the frame's last axis to zero, so the simpler forms of the others will do. */
static Rotation rotation_across(Builder *b, const Vector rows[3], const Frame *frame, Value *mean)
{
    Value *const *top = rows[0].at, *p = frame->p, *minus_p = neg(b, p);
    Value *lean = mul_add(b, p, rows[2].at[2], neg(b, top[2]));
    Value *twice = mul_add(b, p, rows[2].at[2], mul(b, top[2], number(b, -2)));
    Value *half_gap = mul_add(b, p, twice, IR_OP(b, OP_SUB, top[0], mean));
    return rotation(b, half_gap,
                    mul_add(b, frame->q, lean, mul_add(b, minus_p, rows[1].at[2], top[1])));
}

static System solve_traceless(Builder *b, const Vector matrix[3])
{
    Value *lowest;
    Value *isolated = isolated_value(b, matrix, &lowest);
    Vector rows[3];
    for (int i = 0; i < 3; i++) {
        rows[i] = matrix[i];
        rows[i].at[i] = IR_OP(b, OP_SUB, rows[i].at[i], isolated);
    }
    const Frame frame = frame_along(b, direction(b, rows));
    const Vector *axes = frame.axes;
    const Rotation r = rotation_across(b, rows, &frame, mul(b, isolated, number(b, -1.5)));
    Value *middle = mul(b, isolated, number(b, -0.5));
    Value *greater = add(b, middle, r.radius);
    Value *lesser = IR_OP(b, OP_SUB, middle, r.radius);
    const Vector first = combine(b, r.cos, axes[0], r.sin, axes[1]);
    const Vector second = combine(b, r.cos, axes[1], neg(b, r.sin), axes[0]);

    /* The two orders are a cycle apart, so both are right-handed. */
    const System last = {{greater, lesser, isolated}, {first, second, axes[2]}};
    System s;
    for (int i = 0; i < 3; i++) {
        s.values[i] = IR_OP(b, OP_SELECT, lowest, last.values[i], last.values[(i + 2) % 3]);
        s.vectors[i] = choose(b, lowest, last.vectors[i], last.vectors[(i + 2) % 3]);
    }
    return s;
}

static System solve_3d(Builder *b, Value *const *upper)
{
    /* Differences of close entries are exact, which subtracting a rounded mean would not be. */
    Value *first = IR_OP(b, OP_SUB, upper[0], upper[3]);
    Value *last = IR_OP(b, OP_SUB, upper[5], upper[3]);
    Value *shift = mul(b, add(b, first, last), number(b, 1.0 / 3));
    Value *e[] = {IR_OP(b, OP_SUB, first, shift), upper[1], upper[2], upper[4],
                  IR_OP(b, OP_SUB, last, shift)};
    Value *off = add(b, magnitudes(b, upper[1], upper[2]), IR_OP(b, OP_ABS, upper[4]));
    Value *size = add(b, magnitudes(b, first, last), off);
    divide_all(b, 5, e, size);
    Value *centre = neg(b, add(b, e[0], e[4]));
    const Vector rows[] = {{{e[0], e[1], e[2]}}, {{e[1], centre, e[3]}}, {{e[2], e[3], e[4]}}};
    return restore(b, 3, solve_traceless(b, rows), add(b, upper[3], shift), size);
}

static int dimension(const Inst *eigen)
{
    return eigen->args.count == 3 ? 2 : 3;
}

static void expand(Inst *inst, void *program)
{
    if (inst->op != OP_EIGEN)
        return;
    Builder b = ir_before(program, inst);
    const int n = dimension(inst);
    const System s = n == 2 ? solve_2d(&b, inst->args.items) : solve_3d(&b, inst->args.items);
    for (int i = 0; i < n; i++) {
        ir_replace(inst->results.items[i], s.values[i]);
        for (int k = 0; k < n; k++)
            ir_replace(inst->results.items[n * (i + 1) + k], s.vectors[i].at[k]);
    }
    ir_remove(inst);
}

void calculus_expand_eigen(Program *p)
{
    FOR_EACH (f, p->functions) {
        block_walk(f->body, expand, p);
        ir_apply_replacements(f->body);
    }
}

void eigen_spread(Program *p, Inst *eigen, int order)
{
    Builder b = ir_before(p, eigen);
    ValueMap copied = {0};
    Value *const *exact = ir_copy(&b, eigen, &copied)->results.items;
    const int n = dimension(eigen);

    /* A gap g costs an error of g, and rounding then costs epsilon / g^(order - 1). */
    Value *size = IR_OP(&b, OP_MAX, exact[0], neg(&b, exact[n - 1]));
    size = IR_OP(&b, OP_SELECT, IR_OP(&b, OP_EQUAL, size, number(&b, 0)), number(&b, 1), size);
    Value *gap = mul(&b, size, number(&b, pow(2 * real_epsilon(p), 1.0 / order)));
    for (int i = 0; i < eigen->results.count; i++) {
        Value *v = exact[i];
        if (i == 0)
            v = IR_OP(&b, OP_MAX, v, add(&b, exact[1], gap));
        else if (i == 2 && n == 3)
            v = IR_OP(&b, OP_MIN, v, IR_OP(&b, OP_SUB, exact[1], gap));
        ir_replace(eigen->results.items[i], v);
    }
    ir_remove(eigen);
}
