/* opt/opt.h: the optimisations. Each takes verified Simple and leaves verified Simple, and changes
 * no result beyond rounding. Unless it says otherwise it works on every function, helpers too. */
#ifndef OPT_OPT_H
#define OPT_OPT_H

#include "simple/ir.h"

/* Fold constants, apply algebra, reuse available expressions, and remove or flatten branches.
 * It leaves what it has made needless to opt_remove_dead. */
void opt_simplify(Program *p);

/* Merge the results of `if`s and loops that are proved equal to each other or to another value. */
void opt_merge_phis(Program *p);

/* Use what the enclosing tests prove: drop needless checks, and mark probes as interior. */
void opt_ranges(Program *p);

/* Drop every value, parameter, function, global and state variable that nothing needs. */
void opt_remove_dead(Program *p);

/* Move work that only one arm of an `if` uses into that arm. */
void opt_sink(Program *p);

/* Where both arms of an `if` do the same dear work, do it once, on selected operands. */
void opt_fuse_branches(Program *p);

/* Where one stage reads each sample of another's image in its place, do both in one. */
void opt_chain_stages(Program *p);

/* Make a stage of an array of strands that update only once. */
void opt_run_at_once(Program *p);

/* Move each stage's block to a function of its own. The passes above cannot follow this. */
void opt_outline_stages(Program *p);

/* Before each image is made, and at the end, tell the runtime which images are still needed. */
void opt_release_images(Program *p);

/* Where a loop assigns to the elements of a sequence that nothing else can see, copy it once and
 * not on each turn. Only opt_sweep may follow this. */
void opt_overwrite(Program *p);

/* Mark the loops that can free their own garbage. No pass that moves code may follow this. */
void opt_sweep(Program *p);

#endif
