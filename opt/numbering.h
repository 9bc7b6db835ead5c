/* opt/numbering.h: telling when two instructions compute the same thing. */
#ifndef OPT_NUMBERING_H
#define OPT_NUMBERING_H

#include "simple/ir.h"

/* Whether the instruction gives the same results wherever in its function it has these operands. */
bool is_repeatable(const Inst *inst);

/* A table key that repeatable instructions share if, and only if, they do the same work. */
typedef LIST(int) Key;

static inline size_t key_size(const Key *key)
{
    return (size_t)key->count * sizeof(int);
}

/* Start the key afresh, with all that there is to the instruction but its operands. */
void key_of_operation(Arena *a, Key *key, const Inst *inst);

/* The same, and then the operands, each as numbers[id] if `numbers` is not NULL. */
void key_of_expression(Arena *a, Key *key, const Inst *inst, Value *const *numbers);

/* Value numbers. A value's number is the first value met that is sure to equal it, which need not
 * be visible from it. It serves for the values that existed when it was made. */
typedef struct {
    Arena *arena;
    Value **numbers; /* by id; NULL for a value that is its own number */
    Table expressions;
    Key key;
} Numbering;

Value *number_of(const Numbering *n, Value *v);

/* Number the results of anything but a loop, once its operands and yields have their numbers. */
void number_results(Numbering *n, const Inst *inst);

#endif
