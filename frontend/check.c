/* frontend/check.c: the program's declarations, in order. */
#include "frontend/checker.h"
#include "frontend/frontend.h"

static void refuse_type(Checker *k, const Syntax *s, const Type *t, const char *what)
{
    diag_error(k->c, part(s, 0)->at, "bad-type", "%s cannot have type %s", what, spell(k, t));
}

static void check_const(Checker *k, const Syntax *s)
{
    const Syntax *name = part(s, 1);
    const Type *type = check_type(k, part(s, 0));
    if (!type_is_value(type)) {
        refuse_type(k, s, type, "a constant");
        type = &type_error;
    }
    const char *what = arena_format(k->arena, "the value of `%s`", name->text);
    Expr *value = part(s, 2) ? check_constant(k, part(s, 2), type, what) : NULL;
    Expr *given = check_fixed_value(k, name, type, false);
    if (!value && !given) {
        diag_error(k->c, name->at, "unassigned", "the constant `%s` has no value", name->text);
        diag_note(k->c, name->at, "give it one here, or compile with --C%s=VALUE", name->text);
        value = expr_error(k, name->at);
    }
    Binding *b = declare(k, VAR_CONSTANT, name, type);
    b->variable->init = given ? given : value;
    b->folded = fold(k, b->variable->init);
    LIST_PUSH(k->arena, k->program->constants, b->variable);
}

static Expr *check_default(Checker *k, const Syntax *value, const Type *type, const char *name)
{
    const char *what = arena_format(k->arena, "the default of `%s`", name);
    if (value->kind != SYN_LOAD)
        return check_constant(k, value, type, what);
    return check_as(k, value, type, what);
}

static void check_input(Checker *k, const Syntax *s)
{
    const Syntax *name = part(s, 1), *value = part(s, 2);
    const Type *type = check_type(k, part(s, 0));
    if (!type_is_value(type) && type->kind != TYPE_IMAGE) {
        refuse_type(k, s, type, "an input");
        type = &type_error;
    }
    k->in_default = true;
    Expr *init = value ? check_default(k, value, type, name->text) : NULL;
    k->in_default = false;
    Expr *given = check_fixed_value(k, name, type, true);
    Variable *v = declare(k, given ? VAR_GLOBAL : VAR_INPUT, name, type)->variable;
    v->description = part(s, 3) ? part(s, 3)->text : NULL;
    v->init = given ? given : init;
    v->fixed = given != NULL;
    Variables *list = given ? &k->program->globals : &k->program->inputs;
    LIST_PUSH(k->arena, *list, v);
}

static void check_global(Checker *k, const Syntax *s)
{
    LIST_PUSH(k->arena, k->program->globals, check_variable(k, s, VAR_GLOBAL)->variable);
}

static void check_field_function(Checker *k, const Syntax *s)
{
    const Type *type = check_type(k, part(s, 0)), *domain = &type_error, *range = &type_error;
    if (type->kind == TYPE_FIELD) {
        domain = type_tensor(k->arena, shape_of_space(type->dim));
        range = type_tensor(k->arena, type->shape);
    } else if (type->kind != TYPE_ERROR) {
        refuse_type(k, s, type, "a field function");
        diag_note(k->c, part(s, 0)->at, "an ordinary function is `function real f(real x) = ...;`");
    }
    Expr *e = expr_new(k, EXPR_FIELD_FUNCTION, s->at, type);
    int mark = scope_open(k);
    k->place = IN_FUNCTION;
    e->field_function.position = declare(k, VAR_PARAM, part(s, 3), domain)->variable;
    e->field_function.body = check_as(k, part(s, 2), range, "the value of this field");
    scope_close(k, mark);
    Binding *b = declare(k, VAR_GLOBAL, part(s, 1), type);
    b->variable->init = e;
    b->weight = k->weight;
    LIST_PUSH(k->arena, k->program->globals, b->variable);
}

static Variables check_parameters(Checker *k, const Syntax *list, VariableKind kind)
{
    Variables params = {0};
    FOR_EACH (s, list->parts) {
        const Type *type = check_type(k, part(s, 0));
        if (k->program->version == 1 && (type->element || type_is_abstract(type)))
            report_wrong_version(k->c, part(s, 0)->at, 2,
                                 arena_format(k->arena, "a parameter of type %s", spell(k, type)),
                                 NULL);
        LIST_PUSH(k->arena, params, declare(k, kind, part(s, 1), type)->variable);
    }
    return params;
}

/* Checks code that runs some other time, so what it assigns does not count afterwards. */
static Stmt *check_body(Checker *k, const Syntax *s, Place place, Arm *arm)
{
    k->place = place;
    *arm = flow_enter(k);
    Stmt *body = check_statement(k, s);
    flow_leave(k, arm);
    return body;
}

static void check_function(Checker *k, const Syntax *s)
{
    const Syntax *name = part(s, 1);
    AstFunction *f = NEW(k->arena, AstFunction);
    *f = (AstFunction){.id = k->program->functions.count,
                       .name = name->text,
                       .at = name->at,
                       .result = check_type(k, part(s, 0))};
    if (k->program->version == 1 && type_is_abstract(f->result))
        report_wrong_version(k->c, part(s, 0)->at, 2,
                             arena_format(k->arena, "a result of type %s", spell(k, f->result)),
                             NULL);
    const Callee *earlier = find_function(k, f->name);
    if (earlier) {
        diag_error(k->c, f->at, "redeclared", "there is already a function `%s`", f->name);
        diag_note(k->c, earlier->function->at,
                  "it is defined here; functions cannot be overloaded");
    }
    Callee *callee = k->callee = NEW(k->arena, Callee);
    callee->function = f;
    int mark = scope_open(k);
    f->params = check_parameters(k, part(s, 2), VAR_PARAM);
    Arm arm;
    f->body = check_body(k, part(s, 3), IN_FUNCTION, &arm);
    if (!arm.unreachable)
        diag_error(k->c, f->at, "missing-return",
                   "`%s` can reach its end without returning a value", f->name);
    scope_close(k, mark);
    k->callee = NULL;
    callee->weight = k->weight;
    *table_place(k->arena, &k->functions, f->name, strlen(f->name)) = callee;
    LIST_PUSH(k->arena, k->program->functions, f);
}

/* Reports the variable if it may still have no value at the end of `block`. */
static void require_value(Checker *k, const Variable *v, const char *block)
{
    Binding *b = k->all.items[v->id];
    if (b->certainty != SET && !b->excused) {
        diag_error(k->c, v->at, "unassigned", "`%s` %s", v->name,
                   b->certainty == UNSET ? "never gets a value"
                                         : "does not get a value on every path");
        diag_note(k->c, v->at, "give it one here, or in %s `initialize` block", block);
    }
    b->certainty = SET;
}

static void check_state(Checker *k, const Syntax *s)
{
    Variable *v = check_variable(k, s, VAR_STATE)->variable;
    v->output = s->kind == SYN_OUTPUT;
    if (!type_is_value(v->type)) {
        refuse_type(k, s, v->type, "a state variable");
        diag_note(k->c, part(s, 0)->at, "declare it as a global, or inside a method");
    } else if (v->output && type_innermost(v->type)->kind == TYPE_STRING) {
        refuse_type(k, s, v->type, "an output");
    }
    LIST_PUSH(k->arena, k->program->strand.state, v);
}

/* The strand's one member of this kind, or NULL. */
static const Syntax *find_method(Checker *k, const Syntax *members, SyntaxKind kind)
{
    const Syntax *found = NULL;
    FOR_EACH (s, members->parts) {
        if (s->kind == kind && found)
            diag_error(k->c, part(s, 0)->at, "redeclared", "the strand already has `%s`",
                       part(s, 0)->text);
        else if (s->kind == kind)
            found = s;
    }
    return found;
}

/* A method with a plain end passes on what it surely assigns to the methods that run after it.
 * Where it has several ways out, they get the benefit of the doubt. */
static Stmt *check_method(Checker *k, const Syntax *method, Place place)
{
    if (!method)
        return NULL;
    Arm arm;
    k->continues = false;
    Stmt *body = check_body(k, part(method, 1), place, &arm);
    if (method->kind == SYN_START && !k->continues && !arm.unreachable) {
        flow_join(k, &arm, &(Arm){.unreachable = true});
        return body;
    }
    FOR_EACH (v, k->program->strand.state)
        if (v->changes)
            flow_assign(k, k->all.items[v->id]);
    return body;
}

static void check_state_and_initialize(Checker *k, const Syntax *members)
{
    AstStrand *strand = &k->program->strand;
    bool has_output = false, after_state = false, after_method = false;
    k->place = IN_STATE;
    FOR_EACH (s, members->parts) {
        bool is_state = s->kind == SYN_VARIABLE || s->kind == SYN_OUTPUT;
        if (is_state ? after_state : s->kind == SYN_INITIALIZE && after_method)
            diag_error(
                k->c, part(s, is_state)->at, "order",
                "a strand has its state variables first, then `initialize`, then its methods");
        if (is_state)
            check_state(k, s);
        has_output |= s->kind == SYN_OUTPUT;
        after_state |= !is_state;
        after_method |= !is_state && s->kind != SYN_INITIALIZE;
    }
    const Syntax *initialize = find_method(k, members, SYN_INITIALIZE);
    if (initialize)
        strand->initialize = check_statement(k, part(initialize, 1));
    FOR_EACH (v, strand->state)
        if (v->output)
            require_value(k, v, "the strand's");
    if (!has_output) {
        diag_error(k->c, strand->at, "no-output", "the strand `%s` has no output", strand->name);
        diag_note(k->c, strand->at, "mark a state variable: `output real x = 0;`");
    }
}

static void check_strand(Checker *k, const Syntax *s)
{
    AstStrand *strand = &k->program->strand;
    const Syntax *members = part(s, 2);
    FOR_EACH (v, k->program->globals)
        require_value(k, v, "the global");
    strand->name = part(s, 0)->text;
    strand->at = part(s, 0)->at;
    int mark = scope_open(k);
    strand->params = check_parameters(k, part(s, 1), VAR_STRAND_PARAM);
    check_state_and_initialize(k, members);
    Type type = {.kind = TYPE_STRAND, .name = strand->name};
    k->strand_type = arena_copy(k->arena, &type, 1, sizeof type);
    strand->start = check_method(k, find_method(k, members, SYN_START), IN_METHOD);
    strand->update = check_method(k, find_method(k, members, SYN_UPDATE), IN_METHOD);
    strand->stabilize = check_method(k, find_method(k, members, SYN_ON_STABILIZE), IN_STABILIZE);
    if (!strand->update)
        diag_error(k->c, strand->at, "incomplete", "the strand `%s` has no `update` method",
                   strand->name);
    scope_close(k, mark);
}

static void check_creation(Checker *k, const Syntax *s)
{
    AstCreation *creation = &k->program->creation;
    const Syntax *iterators = part(s, 2);
    creation->at = s->at;
    creation->is_array = s->kind == SYN_ARRAY;
    k->place = IN_CREATION;
    if (iterators->parts.count > LIMIT_ITERATORS)
        diag_error(k->c, part(iterators, LIMIT_ITERATORS)->at, "limit",
                   "there are more than %d iterators, which is the limit", LIMIT_ITERATORS);
    FOR_EACH (iterator, iterators->parts)
        LIST_PUSH(k->arena, creation->iterators,
                  (AstIterator){.sequence = check_iterated(k, part(iterator, 1), NULL)});
    int mark = scope_open(k);
    for (int i = 0; i < iterators->parts.count; i++) {
        AstIterator *iterator = &creation->iterators.items[i];
        const Type *element = iterator->sequence->type->element;
        const Syntax *name = part(part(iterators, i), 0);
        iterator->variable =
            declare(k, VAR_ITERATOR, name, element ? element : &type_error)->variable;
    }
    creation->args = check_spawn(k, part(s, 1));
    scope_close(k, mark);
    if (creation->is_array && k->new_or_die) {
        diag_error(k->c, k->new_or_die->at, "fixed-population", "the strands of an array cannot %s",
                   k->new_or_die->kind == STMT_DIE ? "die" : "make new ones");
        diag_note(k->c, part(s, 0)->at, "make them a collection: `%s { ... }`",
                  k->program->version == 1 ? "initially" : "create_collection");
    }
}

static void check_declaration(Checker *k, const Syntax *s)
{
    AstProgram *program = k->program;
    Arm arm;
    k->place = IN_GLOBAL;
    k->weight = (Weight){0};
    switch (s->kind) {
    case SYN_CONSTANT: check_const(k, s); break;
    case SYN_INPUT: check_input(k, s); break;
    case SYN_VARIABLE: check_global(k, s); break;
    case SYN_FIELD_FUNCTION: check_field_function(k, s); break;
    case SYN_FUNCTION: check_function(k, s); break;
    case SYN_STRAND: check_strand(k, s); break;
    case SYN_START: program->start = check_body(k, part(s, 1), IN_GLOBAL_BLOCK, &arm); break;
    case SYN_UPDATE: program->update = check_body(k, part(s, 1), IN_GLOBAL_BLOCK, &arm); break;
    case SYN_INITIALIZE:
        k->place = IN_INITIALIZE;
        program->initialize = check_statement(k, part(s, 1));
        break;
    default: check_creation(k, s); break;
    }
}

/* The parts of a program, in their order. Only the first may be repeated. */
typedef enum { DEFINITIONS, INITIALIZE, STRAND, START, UPDATE, CREATION, MISPLACED } Section;

static Section section_of(const Syntax *s)
{
    switch (s->kind) {
    case SYN_INITIALIZE: return INITIALIZE;
    case SYN_STRAND: return STRAND;
    case SYN_START: return START;
    case SYN_UPDATE: return UPDATE;
    case SYN_ARRAY:
    case SYN_COLLECTION: return CREATION;
    case SYN_ON_STABILIZE: return MISPLACED;
    default: return DEFINITIONS;
    }
}

/* Out of order, names would go missing all over, so nothing else is checked unless this holds. */
static bool check_outline(Checker *k)
{
    bool old = k->program->version == 1, has_strand = false;
    Section last = DEFINITIONS;
    FOR_EACH (s, k->program->syntax->parts) {
        Section section = section_of(s);
        if (section == MISPLACED || section < last || (section == last && last != DEFINITIONS) ||
            (section > STRAND && !has_strand)) {
            Span at = part(s, section == DEFINITIONS)->at;
            diag_error(k->c, at, "order", "%s",
                       section == STRAND && has_strand ? "a program has only one strand"
                                                       : "this cannot stand here");
            diag_note(k->c, at, "a program has, in order: %s",
                      old ? "inputs, globals and functions; the strand; `global`; `initially`"
                          : "constants, inputs, globals and functions; `initialize`; the strand; "
                            "`start`; `update`; `create_array` or `create_collection`");
            return false;
        }
        has_strand |= section == STRAND;
        last = section;
    }
    Span end = {k->program->syntax->at.end, k->program->syntax->at.end};
    if (!has_strand) {
        diag_error(k->c, end, "incomplete", "the program has no strand");
    } else if (last != CREATION) {
        diag_error(k->c, end, "incomplete", "the program does not create its strands");
        diag_note(k->c, end, "end it with something like `%s`",
                  old ? "initially [ S(i) | i in 0..9 ];" : "create_array { S(i) | i in 0..9 }");
    }
    return last == CREATION;
}

static void check_shared_state(Checker *k)
{
    const AstStrand *strand = &k->program->strand;
    FOR_EACH (v, strand->state)
        if ((v->shared || v == strand->position) && !v->changes)
            require_value(k, v, "the strand's");
}

static void warn(Checker *k)
{
    warn_of_unused(k);
    warn_of_unknown_fixed(k);
    if (!k->strands_end) {
        Span at = k->program->strand.at;
        diag_warning(k->c, at, "endless", "these strands can neither stabilize nor die");
        diag_note(k->c, at, "the program will run until the step limit that its option -l sets");
    }
}

bool frontend_check(Compiler *c, AstProgram *program)
{
    Checker checker = {.c = c, .arena = &c->arena, .program = program}, *k = &checker;
    int errors_before = c->error_count;
    if (!check_outline(k))
        return false;
    FOR_EACH (s, program->syntax->parts)
        check_declaration(k, s);
    check_shared_state(k);
    report_large_integers(k);
    if (c->error_count > errors_before)
        return false;
    warn(k);
    program->stepped = program->update || k->uses_new || program->strand.position ||
                       k->counts_inside || c->settings.force_steps;
    return true;
}
