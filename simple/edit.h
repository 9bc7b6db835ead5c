/* simple/edit.h: changing Simple. There are no use lists to keep up. */
#ifndef SIMPLE_EDIT_H
#define SIMPLE_EDIT_H

#include "simple/build.h"

/* Put a detached instruction before another, or at the end of the block if that is NULL. */
void ir_insert(Inst *inst, Block *block, Inst *before);
void ir_remove(Inst *inst);

/* Within one function. To take code to another, copy it. */
void ir_move(Inst *inst, Block *block, Inst *before);
void ir_move_all(Block *from, Block *to, Inst *before);

/* Calls `visit` on each operand of the instruction, and each operand and yield inside it. */
typedef void UseVisitor(Value **use, void *context);
void ir_visit_uses(Inst *inst, UseVisitor *visit, void *context);

/* The same from `first`, which may be NULL, to the end of its block, yields included. */
void ir_visit_uses_from(Block *block, Inst *first, UseVisitor *visit, void *context);

/* Have every use of `old` become a use of `with`. The uses change in ir_apply_replacements, which
 * a pass must call before it ends; until then ir_resolve sees through them. */
void ir_replace(Value *old, Value *with);
Value *ir_resolve(Value *v);
void ir_resolve_all(Values *values);
void ir_apply_replacements(Block *block);

/* Drop the k-th result of an `if` or a loop, with the yields, operand and parameter behind it. */
void ir_remove_result(Inst *inst, int k);

/* What each original value has become in a copy. A zeroed one maps every value to itself. */
typedef struct {
    Table table;
} ValueMap;

void value_map_set(Program *p, ValueMap *map, const Value *from, Value *to);
Value *value_map_get(const ValueMap *map, Value *from);

/* Copy an instruction and all inside it, with operands from the map, and add its results to it. */
Inst *ir_copy(Builder *b, const Inst *inst, ValueMap *map);

/* Bring each Global's and StateVar's `index` up to date, after some have been removed. */
void ir_number_slots(Program *p);

#endif
