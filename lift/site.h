/* lift/site.h: a place that hoisted work is copied to. Equal work is copied there only once. */
#ifndef LIFT_SITE_H
#define LIFT_SITE_H

#include "simple/edit.h"

typedef struct Site Site;

/* A zeroed Site with a builder is ready; site_open also learns what a function already has. */
struct Site {
    Builder builder;
    Site *earlier;   /* holds, and passes through globals, the operands that this one lacks */
    bool changes;    /* it runs again and again, so the globals that it stores change */
    Table copies;    /* from a value's id to what stands for it here */
    Table available; /* from a computation to its instruction here */
    Table guards;    /* from a block to whether it would run */
    Table stored;    /* from a global to the value that it is given here */
    Table globals;   /* and back, from the value's id */
};

/* The end of a global function. */
void site_open(Site *site, Program *p, Function *f, Site *earlier);

/* Has `copy` stand for `v` here. */
void site_bind(Site *site, const Value *v, Value *copy);

/* What stands for `v`: a literal, a read of a global, or something bound or copied earlier. */
Value *site_value(Site *site, Value *v);

Value *site_read(Site *site, Global *global);

/* The global that holds one of the site's own values. It is made if there is none. */
Global *site_global(Site *site, Value *copy);

/* Copies a pure instruction other than an `if`, under the tests around it if it `needs_guard`. */
void site_copy(Site *site, Inst *inst);

/* Copies the k-th result of an `if`, as a choice between what its arms yield. */
void site_copy_merge(Site *site, Inst *branch, int k);

/* A read of the global as the first thing that the function does. */
Value *read_on_entry(Program *p, Function *f, Global *global);

#endif
