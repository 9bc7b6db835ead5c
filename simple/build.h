/* simple/build.h: making Simple. Nothing here folds or shares: that is for opt/. */
#ifndef SIMPLE_BUILD_H
#define SIMPLE_BUILD_H

#include "simple/ir.h"

/* Where new instructions go, and the source that they come from. */
typedef struct {
    Program *program;
    Block *block;
    Inst *before; /* NULL for the end of the block */
    Span at;
} Builder;

Program *ir_new_program(Compiler *c);
Function *ir_new_function(Program *p, FunctionKind kind, const char *name, Span at);
Global *ir_new_global(Program *p, ValueType type, const char *name, Span at);
StateVar *ir_new_state(Program *p, ValueType type, const char *name, Span at);

Value *ir_bool(Program *p, bool flag);
Value *ir_int(Program *p, int64_t integer); /* wrapped to the program's int */
Value *ir_real(Program *p, double real);    /* rounded to the program's real */
Value *ir_string(Program *p, const char *bytes, int length);
Value *ir_zero(Program *p, ValueType type); /* false, 0, or empty */
Value *ir_undefined(Program *p, ValueType type);

/* The element that changes nothing in a reduction. */
Value *ir_reduction_of_none(Program *p, Reduction reduction, ValueType type);

Builder ir_at_end(Program *p, Block *block, Span at);
Builder ir_before(Program *p, Inst *inst);
Builder ir_after(Program *p, Inst *inst);

/* An instruction with these operands and no results yet. */
Inst *ir_emit(Builder *b, Op op, int count, Value *const *args);
Value *ir_add_result(Program *p, Inst *inst, ValueType type);
Value *ir_add_param(Program *p, Block *block, ValueType type);
void ir_add_yield(Program *p, Block *block, Value *v);

/* An instruction with one result, whose type follows from the primitive's signature. */
Value *ir_apply(Builder *b, Op op, int count, Value *const *args);

/* IR_OP(b, OP_ADD, x, y) */
#define IR_OP(b, op, ...) \
    ir_apply(b, op, sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *), (Value *[]){__VA_ARGS__})

Value *ir_read_global(Builder *b, Global *global);
void ir_store_global(Builder *b, Global *global, Value *v);

/* `op` is one of the GEOMETRY family. */
Value *ir_image_entry(Builder *b, Op op, Value *image, int row, int column);

/* Of a VOXEL or a COMPONENT. */
Value *voxel_component(Program *p, const Inst *read);

/* An `if` with two empty arms. ir_add_merge gives it one more result. */
Inst *ir_if(Builder *b, Value *test);
Value *ir_add_merge(Program *p, Inst *branch, Value *if_true, Value *if_false);

/* A loop whose body has the counter as its parameter and yields `true`. */
Inst *ir_loop(Builder *b, Value *first, Value *last);

/* Carry one more value round a loop, unchanged until the caller sets its yield. Returns its k. */
int ir_add_carried(Program *p, Inst *loop, Value *initial);

/* A stage whose block has the three indices as its parameters, and yields `true`. The caller adds
 * the items and the results. `sizes` has `info.dim` of them, and `target` may be NULL. */
Inst *ir_stage(Builder *b, StageInfo info, Value *const *sizes, Value *target);

#endif
