#include "simple/build.h"

#include "simple/edit.h"

#include <math.h>

Program *ir_new_program(Compiler *c)
{
    Program *p = NEW(&c->arena, Program);
    p->compiler = c;
    p->arena = &c->arena;
    return p;
}

static Block *new_block(Program *p, Function *function, Inst *owner)
{
    Block *block = NEW(p->arena, Block);
    block->function = function;
    block->owner = owner;
    return block;
}

Function *ir_new_function(Program *p, FunctionKind kind, const char *name, Span at)
{
    Function *f = NEW(p->arena, Function);
    *f = (Function){.kind = kind, .name = name, .at = at, .body = new_block(p, f, NULL)};
    LIST_PUSH(p->arena, p->functions, f);
    return f;
}

Global *ir_new_global(Program *p, ValueType type, const char *name, Span at)
{
    Global *global = NEW(p->arena, Global);
    *global = (Global){.name = name, .at = at, .type = type, .index = p->globals.count};
    LIST_PUSH(p->arena, p->globals, global);
    return global;
}

StateVar *ir_new_state(Program *p, ValueType type, const char *name, Span at)
{
    StateVar *var = NEW(p->arena, StateVar);
    *var = (StateVar){.name = name, .at = at, .type = type, .index = p->strand.state.count};
    LIST_PUSH(p->arena, p->strand.state, var);
    return var;
}

static Value *new_value(Program *p, ValueKind kind, ValueType type)
{
    Value *v = NEW(p->arena, Value);
    v->kind = kind;
    v->type = type;
    v->id = p->value_count++;
    return v;
}

/* The one literal of this kind and type whose value has these bytes. */
static Value *intern(Program *p, ValueKind kind, ValueType type, const void *bytes, size_t size)
{
    char small[2 + sizeof(double)];
    char *key = size <= sizeof(double) ? small : arena_alloc(p->arena, 2 + size, 1);
    key[0] = (char)kind;
    key[1] = (char)type;
    memcpy(key + 2, bytes, size);
    void **place = table_place(p->arena, &p->constants, key, 2 + size);
    if (!*place)
        *place = new_value(p, kind, type);
    return *place;
}

Value *ir_bool(Program *p, bool flag)
{
    Value *v = intern(p, VALUE_CONSTANT, TY_BOOL, &flag, sizeof flag);
    v->flag = flag;
    return v;
}

Value *ir_int(Program *p, int64_t integer)
{
    if (!p->compiler->settings.long_int)
        integer = (int32_t)integer;
    Value *v = intern(p, VALUE_CONSTANT, TY_INT, &integer, sizeof integer);
    v->integer = integer;
    return v;
}

Value *ir_real(Program *p, double real)
{
    if (!p->compiler->settings.use_double)
        real = (float)real;
    Value *v = intern(p, VALUE_CONSTANT, TY_REAL, &real, sizeof real);
    v->real = real;
    return v;
}

Value *ir_string(Program *p, const char *bytes, int length)
{
    Value *v = intern(p, VALUE_CONSTANT, TY_STRING, length ? bytes : "", (size_t)length);
    if (!v->text.bytes) {
        v->text.bytes = arena_text(p->arena, bytes, (size_t)length);
        v->text.length = length;
    }
    return v;
}

Value *ir_zero(Program *p, ValueType type)
{
    switch (type) {
    case TY_BOOL: return ir_bool(p, false);
    case TY_INT: return ir_int(p, 0);
    case TY_REAL: return ir_real(p, 0);
    case TY_STRING: return ir_string(p, "", 0);
    default: return intern(p, VALUE_CONSTANT, type, "", 0);
    }
}

Value *ir_undefined(Program *p, ValueType type)
{
    return intern(p, VALUE_UNDEFINED, type, "", 0);
}

Builder ir_at_end(Program *p, Block *block, Span at)
{
    return (Builder){p, block, NULL, at};
}

Builder ir_before(Program *p, Inst *inst)
{
    return (Builder){p, inst->parent, inst, inst->at};
}

Builder ir_after(Program *p, Inst *inst)
{
    return (Builder){p, inst->parent, inst->next, inst->at};
}

Inst *ir_emit(Builder *b, Op op, int count, Value *const *args)
{
    Arena *arena = b->program->arena;
    Inst *inst = NEW(arena, Inst);
    inst->op = op;
    inst->at = b->at;
    inst->args = (Values){arena_copy(arena, args, (size_t)count, sizeof(Value *)), count, count};
    ir_insert(inst, b->block, b->before);
    return inst;
}

Value *ir_add_result(Program *p, Inst *inst, ValueType type)
{
    Value *v = new_value(p, VALUE_RESULT, type);
    v->def = inst;
    LIST_PUSH(p->arena, inst->results, v);
    return v;
}

Value *ir_add_param(Program *p, Block *block, ValueType type)
{
    Value *v = new_value(p, VALUE_PARAM, type);
    v->block = block;
    LIST_PUSH(p->arena, block->params, v);
    return v;
}

void ir_add_yield(Program *p, Block *block, Value *v)
{
    LIST_PUSH(p->arena, block->yields, v);
}

static ValueType result_type(Op op, int count, Value *const *args)
{
    switch (strchr(prim_info[op].signature, '>')[1]) {
    case 'b': return TY_BOOL;
    case 'i': return TY_INT;
    case 'r': return TY_REAL;
    case 'm': return TY_IMAGE;
    case 'M': return TY_BOOLS;
    case 'E': return type_of_item(args[0]->type);
    case 'T': return args[count - 1]->type;
    default: return args[0]->type;
    }
}

Value *ir_apply(Builder *b, Op op, int count, Value *const *args)
{
    return ir_add_result(b->program, ir_emit(b, op, count, args), result_type(op, count, args));
}

Value *ir_read_global(Builder *b, Global *global)
{
    Inst *inst = ir_emit(b, OP_GLOBAL, 0, NULL);
    inst->attr.global = global;
    Value *v = ir_add_result(b->program, inst, global->type);
    v->name = global->name;
    return v;
}

void ir_store_global(Builder *b, Global *global, Value *v)
{
    ir_emit(b, OP_STORE, 1, &v)->attr.global = global;
}

Value *ir_image_entry(Builder *b, Op op, Value *image, int row, int column)
{
    Value *v = IR_OP(b, op, image);
    v->def->attr.entry.row = row;
    v->def->attr.entry.column = column;
    return v;
}

Value *voxel_component(Program *p, const Inst *read)
{
    return read->op == OP_COMPONENT ? inst_arg(read, read->args.count - 1)
                                    : ir_int(p, read->attr.probe.leaf.component);
}

Inst *ir_if(Builder *b, Value *test)
{
    Inst *inst = ir_emit(b, OP_IF, 1, &test);
    for (int arm = 0; arm < 2; arm++)
        inst->blocks[arm] = new_block(b->program, b->block->function, inst);
    return inst;
}

Value *ir_add_merge(Program *p, Inst *branch, Value *if_true, Value *if_false)
{
    ir_add_yield(p, branch->blocks[0], if_true);
    ir_add_yield(p, branch->blocks[1], if_false);
    return ir_add_result(p, branch, if_true->type);
}

Inst *ir_loop(Builder *b, Value *first, Value *last)
{
    Program *p = b->program;
    Inst *inst = ir_emit(b, OP_LOOP, 2, (Value *[]){first, last});
    inst->blocks[0] = new_block(p, b->block->function, inst);
    ir_add_param(p, inst->blocks[0], TY_INT);
    ir_add_yield(p, inst->blocks[0], ir_bool(p, true));
    return inst;
}

int ir_add_carried(Program *p, Inst *loop, Value *initial)
{
    LIST_PUSH(p->arena, loop->args, initial);
    ir_add_yield(p, loop->blocks[0], ir_add_param(p, loop->blocks[0], initial->type));
    ir_add_result(p, loop, initial->type);
    return loop->results.count - 1;
}

Inst *ir_stage(Builder *b, StageInfo info, Value *const *sizes, Value *target)
{
    Program *p = b->program;
    Value *args[STAGE_FIRST_CAPTURED] = {[STAGE_TARGET] = target ? target : ir_int(p, 0)};
    for (int axis = 0; axis < MAX_DIM; axis++)
        args[axis] = axis < info.dim ? sizes[axis] : ir_int(p, 1);
    Inst *inst = ir_emit(b, OP_STAGE, STAGE_FIRST_CAPTURED, args);
    inst->attr.stage = info;
    inst->blocks[0] = new_block(p, b->block->function, inst);
    for (int axis = 0; axis < MAX_DIM; axis++)
        ir_add_param(p, inst->blocks[0], TY_INT);
    ir_add_yield(p, inst->blocks[0], ir_bool(p, true));
    return inst;
}

Value *ir_reduction_of_none(Program *p, Reduction reduction, ValueType type)
{
    const bool real = type == TY_REAL;
    switch (reduction) {
    case REDUCE_ALL: return ir_bool(p, true);
    case REDUCE_MIN: return real ? ir_real(p, INFINITY) : ir_int(p, largest_int(p));
    case REDUCE_MAX: return real ? ir_real(p, -INFINITY) : ir_int(p, -largest_int(p) - 1);
    case REDUCE_PRODUCT: return real ? ir_real(p, 1) : ir_int(p, 1);
    default: return ir_zero(p, type);
    }
}
