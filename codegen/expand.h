/* codegen/expand.h: what probes become, once optimisation has no more use for them whole.
 *
 *   all        = IN_PLACE(image, x...)           whether the samples are of the guessed type, and
 *                                                no lane needs the border control
 *   corners    = CORNERS(image, x...)            the offset of the first sample round a position
 *   stencil    = STENCIL(image, corners)         where all of them lie
 *   samples... = FETCH(stencil, y, z, first)     two or four of row (y, z), as reals; the last
 *                                                three operands are constants, and a row holds
 *                                                every component of each of its taps in turn
 *   words...   = PACKED(stencil, y, z, first, n) in place of that, for samples of one or two bytes:
 *                                                the words that hold them, in n rows from y on
 *   sample     = UNPACK(word, k)                 the k-th in such a word, as a real
 *   sums...    = COLUMNS(stencil, z, first, w...) four or eight places of plane z's rows of floats,
 *                                                summed along y with a weight for each row
 *   values...  = PROBE_ANY(image, x..., fill?)   a ProbeGroup of runtime/lanes/probe_any.h
 *
 * Each carries the probe's ProbeInfo. A PROBE_ANY's `leaf.component` is its first component and
 * `leaf.order[0]` its total order. */
#ifndef CODEGEN_EXPAND_H
#define CODEGEN_EXPAND_H

#include "simple/build.h"

enum { COLUMNS_FIRST_WEIGHT = 3 };

/* In stages, find the positions that are affine from a tile's corner and steps. */
void shorten_positions(Program *p);

/* Reorder probes so that independent ones overlap in the CPU. */
void interleave_probes(Program *p);

/* If few and pure instructions lie between `mark` and `user`, move before `mark` all that can go.
 * Gives whether the operands of `user` are then known there. */
bool make_ready_before(Inst *mark, const Inst *user);

/* How many places of the image a probe's stencil covers. */
int stencil_places(const ProbeInfo *info);

/* How many derivatives there are of total order up to `order`. */
int derivative_count(int dim, int order);

/* A table key, which the probes of a site share. */
typedef struct {
    const Value *operands[MAX_DIM + 2];
    Kernel kernel;
    Border border;
} SiteKey;

SiteKey site_key(const Inst *probe);

/* Probes of one image and kernel at one position, in one block. A site in a nested block reuses
 * the samples and partial sums that the sites round it have. */
typedef struct Site {
    LIST(Inst *) probes;
    const struct Site *outer;
    Block *work;     /* where its arithmetic went; NULL if it has none inline */
    Value *in_place; /* the test under which it does */
    Inst *general;   /* beside that arithmetic, a PROBE_ANY for the other packets; or NULL */
    Table terms;
} Site;

/* Emit the fetches and sums for the site's probes, and put their values in `values`. Unless it has
 * an outer site, the first instruction is its CORNERS. */
void contract_site(Builder *b, Site *site, Value **values);

#endif
