/* codegen/functions.c: what each function needs before its body; helpers and global routines. */
#include "codegen/opencl.h"
#include "codegen/varying.h"

const char *function_name(Emitter *e, const Function *f, bool packets)
{
    if (!f)
        return "NULL";
    void **name = table_place(e->p->arena, &e->names, &f, sizeof(Function *));
    if (!*name)
        *name = (void *)safe_name(e->p->arena, f->name, e->p->value_count++);
    return f->kind == FUNCTION_HELPER && packets ? FORMAT(e, "%s_packet", (char *)*name) : *name;
}

bool is_new(Emitter *e, const char *name)
{
    void **place = table_place(e->p->arena, &e->written, name, strlen(name));
    const bool fresh = !*place;
    *place = e;
    return fresh;
}

static void emit_helper(Emitter *e, Function *f, bool packets)
{
    const char *name = function_name(e, f, packets);
    if (!is_new(e, name))
        return;
    Words params = {0};
    LIST_PUSH(e->p->arena, params, packets ? PACKET_PARAMS : "RtWorker *w");
    FOR_EACH (v, f->body->params)
        LIST_PUSH(e->p->arena, params,
                  FORMAT(e, "%s %s", c_type(e, v->type, packets), operand(e, v)));
    for (int k = 0; k < f->body->yields.count; k++) {
        const ValueType type = f->body->yields.items[k]->type;
        LIST_PUSH(e->p->arena, params, FORMAT(e, "%s *result%d", c_type(e, type, packets), k));
    }
    open_function(e, f, packets,
                  FORMAT(e, "static __attribute__((noinline)) void %s(%s)", name,
                         join_words(e->p->arena, params)));
    emit_block(e, f->body);
    for (int k = 0; k < f->body->yields.count; k++)
        write_line(&e->out, "*result%d = %s;", k, operand_as(e, f->body->yields.items[k], packets));
    write_close(&e->out);
}

/* The RtBlockTest that hands a BLOCK_MAP's operands to its helper. */
static void emit_block_test(Emitter *e, const Inst *inst)
{
    Words args = {0};
    LIST_PUSH(e->p->arena, args, "w, (real)lo, (real)hi");
    for (int i = 1; i < inst->args.count; i++)
        LIST_PUSH(e->p->arena, args,
                  FORMAT(e, "%s_from_cell(((const RtCell *)context)[%d])",
                         scalar_type(inst_arg(inst, i)->type), i - 1));
    write_open(&e->out,
               "static bool block_test%d(RtWorker *w, const void *context, double lo, double hi)",
               inst_result(inst)->id);
    write_line(&e->out, "flag matters;");
    write_line(&e->out, "%s(%s, &matters);", function_name(e, inst->callee, false),
               join_words(e->p->arena, args));
    write_line(&e->out, "return matters;");
    write_close(&e->out);
}

static void emit_string(Emitter *e, Value *v)
{
    if (e->kernels) {
        write_line(&e->out, "#define text%d HANDLE(%d, %d)", v->id, opencl_text_number(e, v),
                   v->text.length);
    } else {
        write_line(&e->out, "static const RtStaticSequence text%d = {{%d, %s}};", v->id,
                   v->text.length, quote_bytes(e->p->arena, v->text.bytes, v->text.length));
    }
}

static void emit_strings(Emitter *e, const Values *values)
{
    FOR_EACH (v, *values) {
        if (v->kind == VALUE_CONSTANT && v->type == TY_STRING && v->text.length &&
            is_new(e, FORMAT(e, "text%d", v->id)))
            emit_string(e, v);
    }
}

static void emit_needs(Emitter *e, const Block *block, bool packets)
{
    FOR_EACH_INST (inst, block) {
        emit_strings(e, &inst->args);
        if (inst->op == OP_CALL || inst->op == OP_BLOCK_MAP)
            emit_helper(e, inst->callee, packets);
        if (inst->op == OP_BLOCK_MAP)
            emit_block_test(e, inst);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            emit_needs(e, inst->blocks[i], packets);
    }
    emit_strings(e, &block->yields);
}

/* Reading a global, and what little follows from that, is done once for the whole batch: the C
 * compiler cannot know that the stores in between leave the globals alone. */
static void mark_if_early(Inst *inst, void *context)
{
    Emitter *e = context;
    if (has_grid(inst) || inst->op == OP_PROBE_ANY)
        return;
    const bool in_every_packet =
        !inst->parent->owner && inst->parent->function->kind == FUNCTION_STAGE;
    bool early =
        !(prim_info[inst->op].flags & (READS | EFFECT | NESTS | (in_every_packet ? 0 : COSTLY))) &&
        !op_is(inst->op, ALLOCATION);
    FOR_EACH (v, inst->args)
        early = early && (value_is_literal(v) || e->early[v->id]);
    FOR_EACH (result, inst->results)
        e->early[result->id] = early;
}

static void mark_early(Emitter *e, Function *f)
{
    for (int k = MAX_DIM - 1; f->kind == FUNCTION_STAGE && k < f->body->params.count; k++)
        e->early[f->body->params.items[k]->id] = true;
    block_walk(f->body, mark_if_early, e);
}

static void emit_if_early(Inst *inst, void *context)
{
    Emitter *e = context;
    if (has_early_grid(e, inst))
        define_grid(e, inst);
    if (has_patience(inst))
        write_line(&e->out, "Patience %s = {0};", patience_name(e, inst));
    if (is_early(e, inst))
        emit_inst(e, inst);
}

void open_function(Emitter *e, Function *f, bool packets, const char *head)
{
    emit_needs(e, f->body, packets);
    mark_varying(f, packets);
    e->packets = packets;
    e->live = "live";
    e->row = packets ? "rows[lane]" : e->kernels ? "w->row" : "RT_NO_ROW";
    if (packets && is_strand_code(f))
        mark_early(e, f);
    if (packets)
        emit_pieces(e, f);
    e->line = 0;
    write_open(&e->out, "%s", head);
    if (packets && f->kind == FUNCTION_STAGE)
        emit_stage_params(e, f);
    if (packets && is_strand_code(f))
        block_walk(f->body, emit_if_early, e);
}

void emit_routine(Emitter *e, Function *f)
{
    open_function(e, f, false,
                  FORMAT(e, "static void %s(RtWorker *w)", function_name(e, f, false)));
    emit_block(e, f->body);
    write_close(&e->out);
}
