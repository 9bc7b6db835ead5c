/* codegen/opencl_reach.c: what strand code asks of a device, and whether a device can give it. */
#include "codegen/opencl.h"

typedef struct {
    Arena *arena;
    Table helpers; /* those already seen */
    InstVisitor *visit;
    void *context;
} Walk;

static void visit_through_calls(Inst *inst, void *context)
{
    Walk *walk = context;
    walk->visit(inst, walk->context);
    if (inst->op != OP_CALL)
        return;
    void **seen = table_place(walk->arena, &walk->helpers, &inst->callee, sizeof(Function *));
    if (*seen)
        return;
    *seen = inst;
    block_walk(inst->callee->body, visit_through_calls, walk);
}

static void walk_strand_code(Program *p, InstVisitor *visit, void *context)
{
    Walk walk = {.arena = p->arena, .visit = visit, .context = context};
    FOR_EACH (f, p->functions)
        if (is_strand_code(f))
            block_walk(f->body, visit_through_calls, &walk);
}

/* A device has only the numbers of the strings. */
static bool builds_string(const Inst *inst)
{
    return (op_is(inst->op, ALLOCATION) || inst->op == OP_ITEM) &&
           inst_arg(inst, 0)->type == TY_STRING;
}

static void find_obstacle(Inst *inst, void *context)
{
    const Inst **first = context;
    if (builds_string(inst) && (!*first || inst->at.start < (*first)->at.start))
        *first = inst;
}

void opencl_settle_target(Program *p)
{
    Compiler *c = p->compiler;
    const Inst *first = NULL;
    if (strands_run_on_device(p))
        walk_strand_code(p, find_obstacle, &first);
    if (!first)
        return;
    diag_warning(
        c, first->at, "not-on-device",
        "a %s cannot build a string on an OpenCL device, so this program will run on the CPU",
        first->parent->function->kind == FUNCTION_STAGE ? "stage" : "strand");
    c->settings.target = TARGET_PARALLEL;
}
