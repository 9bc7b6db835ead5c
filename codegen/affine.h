/* codegen/affine.h: which of a stage's values are affine over a tile.
 *
 * A tile is a few rows of one plane, so the third index and all that is captured hold still in it.
 * The coefficients are values of their own, computed at the top of the function. */
#ifndef CODEGEN_AFFINE_H
#define CODEGEN_AFFINE_H

#include "simple/build.h"

/* A value is first + constant + step[0] * column + step[1] * row. NULL stands for 0. */
typedef struct {
    Value *first, *step[2];
    int64_t constant; /* of an int: the literals that were added to it last */
    bool may_wrap;    /* of a real: it comes from an int that could wrap round within the tile */
} Affine;

typedef struct {
    Builder top;
    Table forms, sizes; /* by value */
} Affinity;

/* What a TILE instruction gives, by its `entry.row`. */
enum { TILE_FIRST_X, TILE_FIRST_Y, TILE_LENGTH, TILE_ROWS };

Affinity affinity_of(Program *p, Function *stage);

/* NULL if the value is not affine. */
const Affine *affine_form(Affinity *a, Value *v);

static inline bool affine_is_still(const Affine *form)
{
    return form && !form->step[0] && !form->step[1];
}

/* The value at the tile's first sample. */
Value *affine_start(Affinity *a, const Affine *form, ValueType type);

/* For an affine real, a bound on what rounding does to it in the tile; NaN if an int could wrap. */
Value *affine_rounding(Affinity *a, Value *v);

#endif
