/* simple/lower/limits.c: refusing a program that grows too large or too deep when written out. */
#include "simple/lower/lowering.h"

enum {
    DEPTH_LIMIT = 3 * LIMIT_CALL_DEPTH, /* a level of the source may take a few steps here */
    WORK_LIMIT = 5 * LIMIT_EXPANSION,   /* for what takes time and yet makes no values */
};

int lowering_size(const Lowering *l)
{
    return l->work + l->program->value_count;
}

void lowering_check_size(Lowering *l)
{
    if (l->program->value_count > LIMIT_EXPANSION || l->work > WORK_LIMIT)
        diag_fatal(l->compiler, l->b.at, "limit",
                   "the program is too large: with its fields, functions and tensors written out, "
                   "it passes the limit of %d operations here",
                   LIMIT_EXPANSION);
}

void lowering_enter(Lowering *l)
{
    l->work++;
    lowering_check_size(l);
    if (++l->depth > DEPTH_LIMIT)
        diag_fatal(l->compiler, l->b.at, "limit",
                   "fields and functions are built on one another more than %d deep here",
                   DEPTH_LIMIT);
}

void lowering_leave(Lowering *l)
{
    l->depth--;
}
