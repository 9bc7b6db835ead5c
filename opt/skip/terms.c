#include "opt/skip/terms.h"

#include "eval/eval.h"

Terms terms_scratch(Program *p, Function *f, Span at)
{
    Block *block = NEW(p->arena, Block);
    block->function = f;
    return (Terms){.builder = ir_at_end(p, block, at)};
}

bool is_term(const Inst *inst)
{
    return !inst->blocks[0] && !inst->callee && inst->op != OP_PROBE && inst->results.count == 1 &&
           inst_effect(inst) == PURE;
}

Value *term_shortcut(Program *p, const Inst *model, Value **args)
{
    if (model->op == OP_AND || model->op == OP_OR) {
        const bool decisive = model->op == OP_OR;
        for (int i = 0; i < 2; i++)
            if (value_is_bool(args[i], decisive) || value_is_bool(args[1 - i], !decisive))
                return args[i];
    }
    if (model->op == OP_SELECT) {
        if (value_is_bool(args[0], true) || args[1] == args[2])
            return args[1];
        if (value_is_bool(args[0], false))
            return args[2];
    }
    for (int i = 0; i < model->args.count; i++)
        if (!args[i] || !value_is_constant(args[i]))
            return NULL;
    Inst twin = *model;
    twin.args.items = args;
    return is_term(model) ? eval_fold(p, &twin) : NULL;
}

/* The instruction that has just been emitted stays only if nothing at hand will do for it. */
static Value *keep_or_reuse(Terms *t, Inst *inst)
{
    Program *p = t->builder.program;
    Value *v = term_shortcut(p, inst, inst->args.items);
    if (!v) {
        key_of_expression(p->arena, &t->key, inst, NULL);
        void **made = table_place(p->arena, &t->made, t->key.items, key_size(&t->key));
        if (!*made)
            return *made = inst_result(inst);
        v = *made;
    }
    ir_remove(inst);
    return v;
}

Value *term_like(Terms *t, const Inst *model, Value **args)
{
    Inst *inst = ir_emit(&t->builder, model->op, model->args.count, args);
    memcpy(&inst->attr, &model->attr, sizeof inst->attr);
    ir_add_result(t->builder.program, inst, inst_result(model)->type)->name =
        inst_result(model)->name;
    return keep_or_reuse(t, inst);
}

Value *term_apply(Terms *t, Op op, int count, Value **args)
{
    return keep_or_reuse(t, ir_apply(&t->builder, op, count, args)->def);
}

Value *terms_copy(Builder *b, ValueMap *copies, Value *v, const Block *from)
{
    if (v->kind == VALUE_RESULT && (!from || v->def->parent == from) &&
        value_map_get(copies, v) == v) {
        FOR_EACH (arg, v->def->args)
            terms_copy(b, copies, arg, from);
        ir_copy(b, v->def, copies);
    }
    return value_map_get(copies, v);
}
