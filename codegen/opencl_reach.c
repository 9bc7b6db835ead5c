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

/* ---- What cannot run there ---- */

/* A device has only the numbers of the strings, and its kernel is built for the first images. */
static const char *obstacle(const Inst *inst)
{
    switch (inst->op) {
    case OP_APPEND:
    case OP_CONCAT:
    case OP_REPLACE:
    case OP_ITEM: return inst_arg(inst, 0)->type == TY_STRING ? "build a string" : NULL;
    case OP_GLOBAL:
        return inst->attr.global->type == TY_IMAGE && inst->attr.global->changes
                   ? "use an image that the global blocks replace"
                   : NULL;
    default: return NULL;
    }
}

static void find_obstacle(Inst *inst, void *context)
{
    const Inst **first = context;
    if (obstacle(inst) && (!*first || inst->at.start < (*first)->at.start))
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
    diag_warning(c, first->at, "not-on-device",
                 "a strand cannot %s on an OpenCL device, so this program will run on the CPU",
                 obstacle(first));
    c->settings.target = TARGET_PARALLEL;
}

/* ---- The globals that it reads ---- */

static void note_global(Inst *inst, void *context)
{
    if (inst->op == OP_GLOBAL)
        ((int *)context)[inst->attr.global->index] = 1;
}

int *opencl_number_globals(Program *p)
{
    int *numbers = NEW_ARRAY(p->arena, int, p->globals.count), images = 0;
    walk_strand_code(p, note_global, numbers);
    FOR_EACH (iterator, p->strand.iterators)
        numbers[iterator.count->index] = 1;
    FOR_EACH (global, p->globals)
        if (numbers[global->index] && global->type == TY_IMAGE)
            numbers[global->index] = ++images;
    return numbers;
}
