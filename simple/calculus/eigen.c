/* simple/calculus/eigen.c: symmetric eigensystems as arithmetic with no branches.
 *
 * The matrix is shifted to have no trace and scaled to be near 1, so that nothing depends on its
 * size or on how close its values are. In 3-D only the most isolated value comes from the cubic,
 * where it is well conditioned; the others come from the 2x2 block across its vector.
 *
 * Each choice between two formulas can flip a vector's sign. The thresholds are therefore odd
 * numbers, which rounding does not cross in the symmetric cases that people write down. */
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

/* Divide the entries by the sum of their magnitudes, and give that sum. */
static Value *normalise(Builder *b, int count, Value **entries)
{
    Value *size = IR_OP(b, OP_ABS, entries[0]);
    for (int i = 1; i < count; i++)
        size = add(b, size, IR_OP(b, OP_ABS, entries[i]));
    Value *inverse = IR_OP(b, OP_DIV, number(b, 1), size);
    for (int i = 0; i < count; i++)
        entries[i] = mul(b, entries[i], inverse);
    return size;
}

static Rotation rotation(Builder *b, Value *h, Value *m)
{
    Value *square = mul(b, m, m);
    Value *radius = IR_OP(b, OP_SQRT, mul_add(b, h, h, square));
    /* The vector is (radius + h, m), or as well (m, radius - h): take one that does not cancel.
     * The crumb is far below rounding, and keeps its length from underflowing. */
    Value *swapped = below(b, h, -0.3183, radius);
    Value *crumb = number(b, is_double(b) ? 0x1p-100 : 0x1p-45);
    Value *lead = add(b, add(b, radius, crumb), IR_OP(b, OP_SELECT, swapped, neg(b, h), h));
    Value *length = IR_OP(b, OP_SQRT, mul_add(b, lead, lead, square));
    Value *inverse = IR_OP(b, OP_DIV, number(b, 1), length);
    Value *x = IR_OP(b, OP_SELECT, swapped, m, lead);
    Value *y = IR_OP(b, OP_SELECT, swapped, lead, m);
    return (Rotation){radius, mul(b, x, inverse), mul(b, y, inverse)};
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
    Value *size = normalise(b, 2, entries);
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
    /* The even and the odd terms make two chains, which the processor can run side by side. */
    Value *square = mul(b, r, r);
    Value *chains[] = {number(b, fit[8]), number(b, fit[7])};
    for (int i = 6; i >= 0; i--)
        chains[i % 2] = mul_add(b, chains[i % 2], square, number(b, fit[i]));
    Value *y = mul_add(b, chains[1], r, chains[0]);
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
    Value *r = IR_OP(b, OP_DIV, dot(b, rows[0], minors), mul(b, add(b, square, square), unit));
    *lowest = IR_OP(b, OP_LESS, r, number(b, -0.0571));
    Value *root = greatest_root(b, IR_OP(b, OP_SELECT, *lowest, neg(b, r), r));
    return mul(b, IR_OP(b, OP_SELECT, *lowest, neg(b, unit), unit), root);
}

/* A vector for a simple eigenvalue: the longest of the cross products of two rows, or nearly. */
static Vector direction(Builder *b, const Vector matrix[3], Value *value)
{
    Vector rows[3];
    Vector cross[3];
    for (int i = 0; i < 3; i++) {
        rows[i] = matrix[i];
        rows[i].at[i] = IR_OP(b, OP_SUB, rows[i].at[i], value);
    }
    for (int i = 0; i < 3; i++)
        for (int j = i; j < 3; j++)
            cross[i].at[j] = cross[j].at[i] = cofactor(b, rows, i, j);
    Value *second = below(b, cross[0].at[0], 0.8713, cross[1].at[1]);
    Value *longest = IR_OP(b, OP_SELECT, second, cross[1].at[1], cross[0].at[0]);
    Value *third = below(b, longest, 0.7919, cross[2].at[2]);
    return choose(b, third, cross[2], choose(b, second, cross[1], cross[0]));
}

/* A right-handed frame whose last vector lies along `c`: the axes, turned by the least rotation
 * that takes z there. One division serves both for that and for the length of `c`. */
static void frame_along(Builder *b, Vector c, Vector frame[3])
{
    Value *square = dot(b, c, c);
    Value *length = IR_OP(b, OP_SQRT, square);
    length = IR_OP(b, OP_SELECT, below(b, c.at[2], -0.2857, length), neg(b, length), length);
    Value *sum = add(b, length, c.at[2]);
    Value *shared = IR_OP(b, OP_DIV, number(b, 1), mul(b, length, sum));
    Value *inverse = mul(b, shared, sum);
    for (int i = 0; i < 3; i++)
        frame[2].at[i] = mul(b, c.at[i], inverse);
    Value *x = frame[2].at[0];
    Value *y = frame[2].at[1];
    Value *bend = neg(b, mul(b, shared, square)); /* -1 / (1 + z) */
    Value *bent_x = mul(b, bend, x);
    Value *mixed = mul(b, bent_x, y);
    frame[0] = (Vector){{mul_add(b, bent_x, x, number(b, 1)), mixed, neg(b, x)}};
    frame[1] = (Vector){{mixed, mul_add(b, mul(b, bend, y), y, number(b, 1)), neg(b, y)}};
}

static System solve_traceless(Builder *b, const Vector rows[3])
{
    Value *lowest;
    Value *isolated = isolated_value(b, rows, &lowest);
    Vector frame[3];
    frame_along(b, direction(b, rows, isolated), frame);

    Vector image;
    for (int i = 0; i < 3; i++)
        image.at[i] = dot(b, rows[i], frame[0]);
    Value *middle = mul(b, isolated, number(b, -0.5));
    Value *half_gap = IR_OP(b, OP_SUB, dot(b, frame[0], image), middle);
    const Rotation r = rotation(b, half_gap, dot(b, frame[1], image));
    Value *greater = add(b, middle, r.radius);
    Value *lesser = IR_OP(b, OP_SUB, middle, r.radius);
    const Vector first = combine(b, r.cos, frame[0], r.sin, frame[1]);
    const Vector second = combine(b, r.cos, frame[1], neg(b, r.sin), frame[0]);

    /* The two orders are a cycle apart, so both are right-handed. */
    const System last = {{greater, lesser, isolated}, {first, second, frame[2]}};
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
    Value *size = normalise(b, 5, e);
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
