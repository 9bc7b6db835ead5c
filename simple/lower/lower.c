/* simple/lower/lower.c: the functions of a program, in the order in which they need one another. */
#include "simple/lower/lowering.h"

/* With no name, so that its values keep the program's; and neither local nor state, so that it is
 * merged on every path. */
static Variable *own_variable(Lowering *l, int *next_id)
{
    Variable *variable = NEW(l->arena, Variable);
    *variable = (Variable){.kind = VAR_PARAM, .id = (*next_id)++};
    return variable;
}

static Lowering *lowering_new(Compiler *c, const AstProgram *ast)
{
    Lowering *l = NEW(&c->arena, Lowering);
    *l = (Lowering){.compiler = c, .arena = &c->arena, .ast = ast, .program = ir_new_program(c)};
    l->calculus = calculus_new(l->program);
    int count = ast->variable_count;
    l->exited = own_variable(l, &count);
    l->broke = own_variable(l, &count);
    l->result = own_variable(l, &count);
    l->stabilized = own_variable(l, &count);
    l->died = own_variable(l, &count);
    l->all_inside = own_variable(l, &count);
    l->values = NEW_ARRAY(l->arena, Flat, (size_t)count);
    l->stored = NEW_ARRAY(l->arena, Stored, (size_t)count);
    l->first_state = NEW_ARRAY(l->arena, int, (size_t)count);
    l->callees = NEW_ARRAY(l->arena, Callee, (size_t)ast->functions.count);
    l->tables = NEW_ARRAY(l->arena, bool, (size_t)count);
    survey_program(l);
    return l;
}

static Function *lower_global_block(Lowering *l, const char *name, const Stmt *body)
{
    if (!body)
        return NULL;
    const Frame frame = function_open(l, FUNCTION_GLOBAL, name, body->at);
    declare_globals(l);
    lower_body(l, body);
    return function_close(l, &frame);
}

static void lower_strand(Lowering *l, const Stored *sequences)
{
    const AstProgram *ast = l->ast;
    Program *p = l->program;
    p->strand.create = lower_create(l, sequences);
    p->strand.start = lower_method(l, FUNCTION_METHOD, "start", ast->strand.start);
    p->strand.update = lower_method(l, FUNCTION_METHOD, "update", ast->strand.update);
    p->strand.stabilize = lower_method(l, FUNCTION_STABILIZE, "stabilize", ast->strand.stabilize);
    p->global_start = lower_global_block(l, "global_start", ast->start);
    p->global_update = lower_global_block(l, "global_update", ast->update);
}

static void lower_functions(Lowering *l)
{
    const AstProgram *ast = l->ast;
    Program *p = l->program;

    const Frame defaults = function_open(l, FUNCTION_GLOBAL, "defaults", (Span){0});
    lower_defaults(l);
    p->defaults = function_close(l, &defaults);

    const Frame initialize = function_open(l, FUNCTION_GLOBAL, "initialize", (Span){0});
    lower_initialization(l);
    const Stored *sequences = lower_iterators(l);
    p->initialize = function_close(l, &initialize);

    if (ast->strand.name)
        lower_strand(l, sequences);
    FOR_EACH (output, l->outputs)
        LIST_PUSH(l->arena, p->outputs, output);

    /* A helper is begun after its caller, but must be listed before it. */
    p->functions.count = 0;
    FOR_EACH (function, l->finished)
        LIST_PUSH(l->arena, p->functions, function);
}

Program *lower_program(Compiler *c, const AstProgram *ast)
{
    Lowering *l = lowering_new(c, ast);
    Program *p = l->program;
    p->strand.name = ast->strand.name;
    p->strand.is_array = ast->creation.is_array;
    p->strand.stepped = ast->stepped;
    p->one_space = ast->revision > 0;
    lower_functions(l);
    calculus_finish(l->calculus);
    calculus_expand_eigen(p);
    return p;
}
