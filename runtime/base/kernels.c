/* runtime/base/kernels.c: the reconstruction kernels, as piecewise polynomials. */
#include "runtime/base/terms.h"

enum { TERMS = MAX_KERNEL_DEGREE + 1 };

/* Piece i holds for |x| in i..i+1. Its coefficients are whole numbers over one denominator, so
 * that shifting and differentiating them is exact. */
static const struct {
    const char *name;
    int support, degree, denominator;
    int pieces[MAX_SUPPORT][TERMS];
} kernels[] = {
    [KERNEL_TENT] = {"tent", 1, 1, 1, {{1, -1}}},
    [KERNEL_CTMR] = {"ctmr", 2, 3, 2, {{2, 0, -5, 3}, {4, -8, 5, -1}}},
    [KERNEL_BSPLN3] = {"bspln3", 2, 3, 6, {{4, 0, -6, 3}, {8, -12, 6, -1}}},
    [KERNEL_BSPLN5] = {"bspln5",
                       3,
                       5,
                       120,
                       {{66, 0, -60, 0, 30, -10},
                        {51, 75, -210, 150, -45, 5},
                        {243, -405, 270, -90, 15, -1}}},
    [KERNEL_C4HEXIC] = {"c4hexic",
                        3,
                        6,
                        480,
                        {{414, 0, -690, 0, 570, -280, 30},
                         {9, 2100, -5115, 4800, -2205, 500, -45},
                         {4617, -11340, 11205, -5760, 1635, -244, 15}}},
};

const char *kernel_name(Kernel kernel)
{
    return kernels[kernel].name;
}

int kernel_support(Kernel kernel)
{
    return kernels[kernel].support;
}

int kernel_degree(Kernel kernel)
{
    return kernels[kernel].degree;
}

void kernel_weight(Kernel kernel, int order, int tap, double polynomial[TERMS])
{
    /* The sample lies `offset` cells from the position's own, at distance start + slope * f. */
    const int offset = tap + 1 - kernels[kernel].support;
    const int start = offset > 0 ? offset : -offset;
    const int slope = offset > 0 ? -1 : 1;
    const int *piece = kernels[kernel].pieces[offset > 0 ? offset - 1 : -offset];

    int64_t in_f[TERMS] = {0};
    for (int power = TERMS - 1; power >= 0; power--) {
        for (int i = TERMS - 1; i > 0; i--)
            in_f[i] = in_f[i] * start + in_f[i - 1] * slope;
        in_f[0] = in_f[0] * start + piece[power];
    }
    for (int i = 0; i < TERMS; i++) {
        int64_t term = i + order < TERMS ? in_f[i + order] : 0;
        for (int factor = i + order; factor > i; factor--)
            term *= factor;
        polynomial[i] = (double)term / kernels[kernel].denominator;
    }
}
