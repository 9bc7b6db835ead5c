/* frontend/usage.c: leaving out what the program does not use, so that a module costs only as much
 * as is taken from it. */
#include "frontend/checker.h"

void usage_begin(Checker *k, const Syntax *declaration)
{
    k->usage = NEW(k->arena, Usage);
    k->usage->needed = in_program_file(k) && declaration->kind != SYN_FUNCTION;
    LIST_PUSH(k->arena, k->usages, k->usage);
}

/* `used` is NULL for a local. */
void usage_note(Checker *k, Usage *used)
{
    if (used)
        LIST_PUSH(k->arena, k->usage->uses, used);
}

/* Nothing uses what comes after it, so one pass backwards is enough. */
static void spread_need(Checker *k)
{
    for (int i = k->usages.count - 1; i >= 0; i--)
        if (k->usages.items[i]->needed)
            FOR_EACH (used, k->usages.items[i]->uses)
                used->needed = true;
}

/* Gives those that it took out. */
static Variables keep_needed(Checker *k, Variables *variables)
{
    Variables kept = {0}, dropped = {0};
    FOR_EACH (v, *variables) {
        Variables *list = k->all.items[v->id]->usage->needed ? &kept : &dropped;
        LIST_PUSH(k->arena, *list, v);
    }
    *variables = kept;
    return dropped;
}

void drop_unused(Checker *k)
{
    AstProgram *program = k->program;
    spread_need(k);
    keep_needed(k, &program->globals);
    program->idle_inputs = keep_needed(k, &program->inputs);
    FOR_EACH (v, program->idle_inputs) {
        if (v->type->kind == TYPE_IMAGE || v->type->kind == TYPE_DYNAMIC)
            v->init = NULL;
        k->all.items[v->id]->usage->needed = v->init != NULL; /* for the constants of its default */
        v->description = "unused by this program";
    }
    spread_need(k);
    keep_needed(k, &program->constants);
    FOR_EACH (callee, k->callees) {
        if (!callee->usage->needed)
            continue;
        callee->function->id = program->functions.count;
        LIST_PUSH(k->arena, program->functions, callee->function);
    }
}
