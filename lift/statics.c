/* lift/statics.c: evaluate now whatever needs no input and no file, and reduce the program by it.
 *
 * The walk is a partial evaluation: it runs each instruction on what is known of its operands.
 * A known result becomes a constant, an `if` with a known test becomes its arm, and an instruction
 * that ran to its end with no effect is dropped. A check that would fail is an effect, so it stays
 * and fails at run time. */
#include "lift/guess.h"
#include "lift/lift.h"
#include "lift/remarks.h"
#include "runtime/services.h"
#include "simple/edit.h"

/* A longer string is built at run time, so that a small program never compiles to a large one. */
enum { LONGEST_CONSTANT = 4096, SHOWN_COMPONENTS = 4 };

typedef struct {
    Program *program;
    Machine machine;
    int64_t fuel;
    Datum *globals; /* by index: known for one that keeps a static value for the whole run */
} Evaluator;

static Datum host(Machine *m, const Inst *inst)
{
    const Evaluator *e = m->context;
    if (inst->op == OP_GLOBAL)
        return e->globals[inst->attr.global->index];
    m->incomplete |= inst_effect(inst) == EFFECT;
    return DATUM_UNKNOWN;
}

/* Replaces `v` by its value, if a constant can hold that. */
static bool make_constant(Evaluator *e, Value *v)
{
    const Datum datum = machine_get(&e->machine, v);
    if (datum.known && v->type == TY_STRING && rt_length(datum.sequence) > LONGEST_CONSTANT)
        return false;
    Value *constant = datum_constant(e->program, v->type, datum);
    if (constant)
        ir_replace(v, constant);
    return constant != NULL;
}

static void take_arm(Evaluator *e, Inst *branch, bool test)
{
    const Value *condition = inst_arg(branch, 0);
    if (condition->kind == VALUE_RESULT)
        diag_remark(e->program->compiler, TOPIC_STATIC, branch->at, "the test is always %s%s",
                    test ? "true" : "false", which_copies(e->program, branch->at));
    Block *arm = branch->blocks[test ? 0 : 1];
    ir_move_all(arm, branch->parent, branch->next);
    for (int k = 0; k < branch->results.count; k++)
        ir_replace(branch->results.items[k], arm->yields.items[k]);
}

static void reduce_block(Evaluator *e, Block *block);

/* Says whether the instruction has nothing left to do. */
static bool reduce_inst(Evaluator *e, Inst *inst)
{
    if (inst->op == OP_IF && machine_arg(&e->machine, inst, 0).known) {
        take_arm(e, inst, machine_arg(&e->machine, inst, 0).flag);
        return true;
    }
    if (inst->op == OP_STORE && !inst->attr.global->input && !inst->attr.global->changes)
        e->globals[inst->attr.global->index] = machine_arg(&e->machine, inst, 0);
    bool finished = machine_try(&e->machine, inst, &e->fuel);
    FOR_EACH (result, inst->results)
        finished &= make_constant(e, result);
    if (finished && (inst->op == OP_LOOP || inst->op == OP_CALL))
        diag_remark(e->program->compiler, TOPIC_STATIC, inst->at, "the %s is run by the compiler%s",
                    inst->op == OP_LOOP ? "loop" : "call", which_copies(e->program, inst->at));
    for (int i = 0; i < 2 && inst->blocks[i] && !finished; i++)
        reduce_block(e, inst->blocks[i]);
    return finished;
}

static void reduce_block(Evaluator *e, Block *block)
{
    FOR_EACH (param, block->params)
        e->machine.values[param->id] = DATUM_UNKNOWN;
    for (Inst *inst = block->first; inst;) {
        const bool finished = reduce_inst(e, inst);
        Inst *next = inst->next; /* only now, as an arm may have been put there */
        if (finished)
            ir_remove(inst);
        inst = next;
    }
}

static void reduce_function(Evaluator *e, Function *f)
{
    reduce_block(e, f->body);
    ir_apply_replacements(f->body);
}

/* Explains the known globals of the variable that begins at `first`. Gives the next variable's. */
static int explain_variable(Evaluator *e, int first)
{
    Program *p = e->program;
    const Span at = p->globals.items[first]->at;
    const char *text = "";
    int shown = 0;
    int end = first;
    for (; end < p->globals.count && p->globals.items[end]->at.start == at.start; end++) {
        const Global *global = p->globals.items[end];
        if (!e->globals[end].known || global->type == TY_IMAGE || !variable_name(p, global->name))
            continue;
        if (shown++ < SHOWN_COMPONENTS)
            text = arena_format(p->arena, "%s%s`%s` = %s", text, *text ? ", " : "", global->name,
                                datum_text(p, global->type, e->globals[end]));
    }
    if (shown > 0)
        diag_remark(p->compiler, TOPIC_STATIC, at, "%s%s", text,
                    shown > SHOWN_COMPONENTS ? ", ..." : "");
    return end;
}

void lift_statics(Program *p)
{
    Evaluator e = {.program = p,
                   .machine = machine_new(p, host, &e),
                   .fuel = FUEL_FOR_ALL,
                   .globals = NEW_ARRAY(p->arena, Datum, (size_t)p->globals.count)};
    /* The initialization goes first: it has the first claim on fuel, and it sets the globals. */
    reduce_function(&e, p->initialize);
    FOR_EACH (f, p->functions)
        if (f != p->initialize)
            reduce_function(&e, f);
    for (int i = 0; i < p->globals.count;)
        i = explain_variable(&e, i);
    guess_sample_types(p);
}
