/* frontend/check.c: the walk over the program's declarations, and those that precede the strand. */
#include "frontend/checker.h"
#include "frontend/frontend.h"

void refuse_type(Checker *k, const Syntax *s, const Type *t, const char *what)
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
    if (!value && !given && k->program->revision && type->kind == TYPE_INT)
        value = size_from_data(k, name);
    if (!value && !given) {
        /* An editor cannot know of the --C to come, so it takes this back with the data's sizes. */
        diag_error(k->c, name->at, k->c->settings.for_editor ? "unknown-size" : "unassigned",
                   "the constant `%s` has no value", name->text);
        diag_note(k->c, name->at, "give it one here, or compile with --C%s=VALUE", name->text);
        value = expr_error(k, name->at);
    }
    Binding *b = declare(k, VAR_CONSTANT, name, type);
    b->variable->init = given ? given : value;
    b->is_open = !part(s, 2);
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

/* Every file's inputs are options of the one program. */
static void refuse_twin_input(Checker *k, Variable *v)
{
    void **place = table_place(k->arena, &k->inputs, v->name, strlen(v->name));
    const Variable *twin = *place;
    *place = v;
    if (!twin || source_at(k->c, twin->at.start) == k->module->source)
        return;
    diag_error(k->c, v->at, "redeclared", "there is already an input `%s`", v->name);
    diag_note(k->c, twin->at,
              "it is declared here, and is an option of every program that imports this module");
}

static void check_input(Checker *k, const Syntax *s)
{
    const Syntax *name = part(s, 1), *value = part(s, 2);
    const Type *type = check_type(k, part(s, 0));
    if (!type_is_value(type) && type->kind != TYPE_IMAGE) {
        refuse_type(k, s, type, "an input");
        type = &type_error;
    }
    if (type->kind == TYPE_IMAGE)
        type = with_size_name(k, part(s, 0), type);
    k->in_default = true;
    Expr *init = value ? check_default(k, value, type, name->text) : NULL;
    k->in_default = false;
    Expr *given = check_fixed_value(k, name, type, true);
    Variable *v = declare(k, given ? VAR_GLOBAL : VAR_INPUT, name, type)->variable;
    v->description = part(s, 3) ? part(s, 3)->text : NULL;
    v->init = given ? given : init;
    v->fixed = given != NULL;
    refuse_twin_input(k, v);
    Variables *list = given ? &k->program->globals : &k->program->inputs;
    LIST_PUSH(k->arena, *list, v);
}

static void check_global(Checker *k, const Syntax *s)
{
    Variable *v = check_variable(k, s, VAR_GLOBAL)->variable;
    if (s->kind == SYN_OUTPUT)
        mark_output(k, s, v);
    LIST_PUSH(k->arena, k->program->globals, v);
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
    b->weight.field_print = k->weight.print;
    LIST_PUSH(k->arena, k->program->globals, b->variable);
}

Variables check_parameters(Checker *k, const Syntax *list, VariableKind kind)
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
Stmt *check_body(Checker *k, const Syntax *s, Place place, Arm *arm)
{
    k->place = place;
    *arm = flow_enter(k);
    Stmt *body = check_statement(k, s);
    flow_leave(k, arm);
    return body;
}

static void check_declaration(Checker *k, const Syntax *s)
{
    AstProgram *program = k->program;
    Arm arm;
    k->place = IN_GLOBAL;
    k->weight = (Weight){0};
    usage_begin(k, s);
    switch (s->kind) {
    case SYN_IMPORT:
    case SYN_ON_STABILIZE: break; /* which check_outline has refused */
    case SYN_CONSTANT: check_const(k, s); break;
    case SYN_INPUT: check_input(k, s); break;
    case SYN_OUTPUT:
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

static void check_file(Checker *k, const Module *module)
{
    k->module = module;
    k->visible = (Bindings){0};
    k->unknown = (Table){0};
    FOR_EACH (s, module->syntax->parts)
        check_declaration(k, s);
    if (!k->program->strand.name)
        require_global_values(k);
}

static void warn(Checker *k)
{
    warn_of_unused(k);
    warn_of_unknown_fixed(k);
    if (k->has_strand && !k->strands_end) {
        Span at = k->program->strand.at;
        diag_warning(k->c, at, "endless", "these strands can neither stabilize nor die");
        diag_note(k->c, at,
                  "the program will run until the step limit that its option -l sets, and then no "
                  "output is written for its strands but snapshots");
    }
}

bool frontend_check(Compiler *c, AstProgram *program)
{
    Checker checker = {.c = c, .arena = &c->arena, .program = program}, *k = &checker;
    int errors_before = c->error_count;
    /* Out of order, names would go missing all over, so nothing else would be worth saying. But
     * an editor's program is unfinished most of the time. */
    if (!check_outline(k) && !c->settings.for_editor)
        return false;
    k->names = NEW_ARRAY(k->arena, Names, (size_t)program->modules.count);
    FOR_EACH (module, program->modules)
        check_file(k, module);
    check_shared_state(k);
    report_large_integers(k);
    if (c->error_count > errors_before)
        return false;
    warn(k);
    drop_unused(k);
    program->stepped =
        k->has_strand && (program->update || k->uses_new || program->strand.position ||
                          k->counts_inside || c->settings.force_steps);
    return true;
}
