/* simple/lower/survey.c: which variables some code takes from around it, and how large it is.
 *
 * The free variables are what a field function captures, and what a helper or a reducer must be
 * handed. Those that a loop's body assigns are what the loop carries. */
#include "simple/lower/lowering.h"

enum {
    LOOP_WEIGHT = 8,  /* a loop may be unrolled, so its body counts this many times */
    PROBE_SIZE = 100, /* a probe is much more code than it looks */
    STAGE_SIZE = 400, /* and a stage is a function with several loops */
    SIZE_CAP = 1 << 24,
};

typedef struct {
    Lowering *l;
    Table known;   /* variables that are declared inside or already listed, and functions seen */
    Table settled; /* variables that are declared inside or already listed as assigned */
    Survey survey;
} Surveyor;

static void visit_expr(Surveyor *s, const Expr *e);
static void visit_stmt(Surveyor *s, const Stmt *stmt);

/* Add to the set; false if it was there. */
static bool add(Surveyor *s, Table *set, const void *item)
{
    void **place = table_place(s->l->arena, set, &item, sizeof item);
    const bool added = !*place;
    *place = s;
    return added;
}

static void note_declared(Surveyor *s, const Variable *variable)
{
    add(s, &s->known, variable);
    add(s, &s->settled, variable);
}

static void note_used(Surveyor *s, Variable *variable)
{
    if (add(s, &s->known, variable))
        LIST_PUSH(s->l->arena, s->survey.free, variable);
}

static void visit_exprs(Surveyor *s, Exprs exprs)
{
    FOR_EACH (e, exprs)
        visit_expr(s, e);
}

/* Count again what has been visited since the size was `before`. */
static void weigh_as_loop(Surveyor *s, int before)
{
    const int size = before + (s->survey.size - before) * LOOP_WEIGHT;
    s->survey.size = size < SIZE_CAP ? size : SIZE_CAP;
}

static void visit_call(Surveyor *s, const Expr *e)
{
    const Survey *callee = &s->l->callees[e->call.function->id].survey;
    s->l->callees[e->call.function->id].differentiated |= e->kind == EXPR_DERIVATIVE;
    visit_exprs(s, e->call.args);
    if (s->survey.size < SIZE_CAP)
        s->survey.size += callee->size;
    if (add(s, &s->known, e->call.function))
        FOR_EACH (variable, callee->free)
            note_used(s, variable);
}

static void visit_expr(Surveyor *s, const Expr *e)
{
    if (!e)
        return;
    s->survey.size++;
    switch (e->kind) {
    case EXPR_BOOL:
    case EXPR_INT:
    case EXPR_REAL:
    case EXPR_STRING:
    case EXPR_IDENTITY:
    case EXPR_KERNEL:
    case EXPR_NEAREST:
    case EXPR_TARGET: break;
    case EXPR_VARIABLE: note_used(s, e->variable); break;
    case EXPR_COERCE:
    case EXPR_LOAD: visit_expr(s, e->operand); break;
    case EXPR_BUILTIN:
        s->survey.size += e->builtin.id == BUILTIN_SAMPLE ? STAGE_SIZE : 0;
        visit_exprs(s, e->builtin.args);
        break;
    case EXPR_DERIVATIVE:
    case EXPR_CALL: visit_call(s, e); break;
    case EXPR_PROBE:
        s->survey.size += PROBE_SIZE;
        visit_expr(s, e->probe.field);
        visit_expr(s, e->probe.position);
        break;
    case EXPR_CONDITIONAL:
        visit_expr(s, e->conditional.test);
        visit_expr(s, e->conditional.then);
        visit_expr(s, e->conditional.otherwise);
        break;
    case EXPR_TENSOR:
    case EXPR_SEQUENCE: visit_exprs(s, e->items); break;
    case EXPR_SLICE:
        visit_expr(s, e->slice.tensor);
        visit_exprs(s, e->slice.indices);
        break;
    case EXPR_ELEMENT:
        visit_expr(s, e->element.sequence);
        visit_expr(s, e->element.index);
        break;
    case EXPR_STATE: visit_expr(s, e->state.strand); break;
    case EXPR_COMPREHENSION: {
        visit_expr(s, e->comprehension.sequence);
        note_declared(s, e->comprehension.variable);
        const int before = s->survey.size;
        visit_expr(s, e->comprehension.test);
        visit_expr(s, e->comprehension.element);
        weigh_as_loop(s, before);
        break;
    }
    case EXPR_OVER_IMAGE:
    case EXPR_SAMPLE:
        s->survey.size += STAGE_SIZE;
        visit_expr(s, e->over_image.image);
        note_declared(s, e->over_image.position);
        FOR_EACH (index, e->over_image.indices)
            note_declared(s, index);
        visit_expr(s, e->over_image.test);
        visit_expr(s, e->over_image.element);
        break;
    case EXPR_REDUCE: visit_expr(s, e->reduce.sequence); break;
    case EXPR_REDUCE_STRANDS:
    case EXPR_TALLY_STRANDS:
        visit_expr(s, e->reduce_strands.length);
        note_declared(s, e->reduce_strands.variable);
        visit_expr(s, e->reduce_strands.test);
        visit_expr(s, e->reduce_strands.element);
        visit_expr(s, e->reduce_strands.weight);
        break;
    case EXPR_FIELD_FUNCTION:
        note_declared(s, e->field_function.position);
        visit_expr(s, e->field_function.body);
        break;
    }
}

static void visit_loop_body(Surveyor *s, const Stmt *body)
{
    const bool outer = s->survey.breaks;
    visit_stmt(s, body);
    s->survey.breaks = outer;
}

static void visit_stmt(Surveyor *s, const Stmt *stmt)
{
    if (!stmt)
        return;
    s->survey.size++;
    switch (stmt->kind) {
    case STMT_BLOCK:
        FOR_EACH (inner, stmt->block)
            visit_stmt(s, inner);
        break;
    case STMT_DECLARE:
        visit_expr(s, stmt->variable->init);
        note_declared(s, stmt->variable);
        break;
    case STMT_ASSIGN:
        consider_table(s->l, stmt);
        note_used(s, stmt->assign.variable);
        if (add(s, &s->settled, stmt->assign.variable))
            LIST_PUSH(s->l->arena, s->survey.assigned, stmt->assign.variable);
        FOR_EACH (subscript, stmt->assign.path)
            visit_exprs(s, subscript.indices);
        visit_expr(s, stmt->assign.value);
        break;
    case STMT_IF:
        visit_expr(s, stmt->branch.test);
        visit_stmt(s, stmt->branch.then);
        visit_stmt(s, stmt->branch.otherwise);
        break;
    case STMT_FOREACH: {
        visit_expr(s, stmt->loop.sequence);
        note_declared(s, stmt->loop.variable);
        const int before = s->survey.size;
        visit_loop_body(s, stmt->loop.body);
        weigh_as_loop(s, before);
        break;
    }
    case STMT_WHILE:
        visit_expr(s, stmt->repeat.test);
        visit_loop_body(s, stmt->repeat.body);
        break;
    case STMT_BREAK: s->survey.breaks = true; break;
    case STMT_PRINT:
    case STMT_NEW: visit_exprs(s, stmt->args); break;
    case STMT_RETURN: visit_expr(s, stmt->value); break;
    case STMT_STABILIZE:
    case STMT_DIE: s->survey.stops = true; break;
    case STMT_CONTINUE: break;
    }
}

static Survey finish(Surveyor *s)
{
    if (s->survey.size > SIZE_CAP)
        s->survey.size = SIZE_CAP;
    return s->survey;
}

Survey survey_expr(Lowering *l, const Variable *bound, const Expr *e)
{
    Surveyor s = {.l = l};
    note_declared(&s, bound);
    visit_expr(&s, e);
    return finish(&s);
}

Survey survey_stmt(Lowering *l, const Variable *bound, const Stmt *stmt)
{
    Surveyor s = {.l = l};
    note_declared(&s, bound);
    visit_stmt(&s, stmt);
    return finish(&s);
}

static Survey survey_function(Lowering *l, const AstFunction *function)
{
    Surveyor s = {.l = l};
    FOR_EACH (param, function->params)
        note_declared(&s, param);
    visit_stmt(&s, function->body);
    return finish(&s);
}

void survey_program(Lowering *l)
{
    const AstProgram *ast = l->ast;
    const AstStrand *strand = &ast->strand;
    FOR_EACH (function, ast->functions)
        l->callees[function->id].survey = survey_function(l, function);
    FOR_EACH (variable, ast->globals)
        survey_expr(l, NULL, variable->init);
    const Stmt *blocks[] = {ast->initialize, ast->start,     ast->update,      strand->initialize,
                            strand->start,   strand->update, strand->stabilize};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        survey_stmt(l, NULL, blocks[i]);
}
