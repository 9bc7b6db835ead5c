/* opt/skip/skip.h: not probing where the image cannot matter. See docs/skipping.md. */
#ifndef OPT_SKIP_SKIP_H
#define OPT_SKIP_SKIP_H

#include "simple/ir.h"

/* Guard each probe that strand code does not need once some test of its value is settled, with a
 * map of the blocks of the image in which that test is sure to be.
 * Needs: each derivative sunk into the arm that uses it, for the most gain.
 * Gives: the same results, bit for bit; and a LOOKUP for each guard. */
void opt_skip_empty_space(Program *p);

/* After an update that did nothing but advance, outside an image or in a dead block, make as many
 * more as are sure to do the same, by repeating only their additions.
 * Needs: those LOOKUPs; without them it leaps only outside.
 * Gives: the same results and the same count of steps. */
void opt_leap(Program *p);

/* Write each LOOKUP out as arithmetic, for opt_simplify to share and lift_hoist to move. */
void opt_expand_lookups(Program *p);

#endif
