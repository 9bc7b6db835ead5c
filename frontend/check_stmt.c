/* frontend/check_stmt.c: statements, and where each may stand. */
#include "frontend/checker.h"

static Stmt *stmt_new(Checker *k, StmtKind kind, Span at)
{
    Stmt *s = NEW(k->arena, Stmt);
    s->kind = kind;
    s->at = at;
    return s;
}

static bool allowed(Checker *k, const Syntax *s, int places, const char *keyword, const char *where)
{
    if (!(k->place & places))
        diag_error(k->c, s->at, "misplaced", "`%s` can be used only in %s", keyword, where);
    return (k->place & places) != 0;
}

static const char *quoted(Checker *k, const char *name)
{
    return arena_format(k->arena, "`%s`", name);
}

/* Checks a variable's value. If it is an image, a kernel or a field, raises `weight` to its own. */
static Expr *check_definition(Checker *k, const Syntax *value, const Type *type, const char *name,
                              Weight *weight)
{
    Weight outer = k->weight;
    k->weight = (Weight){.depth = k->depth};
    Expr *e = check_as(k, value, type, quoted(k, name));
    Weight own = k->weight;
    own.depth -= k->depth;
    if (type->kind == TYPE_FIELD && own.field_print)
        weight->print = weight->field_print = own.field_print;
    if (type_is_abstract(type)) {
        weight->depth = own.depth > weight->depth ? own.depth : weight->depth;
        weight->derivatives =
            own.derivatives > weight->derivatives ? own.derivatives : weight->derivatives;
    }
    k->weight = outer;
    add_weight(k, own, value->at);
    return e;
}

/* Whether a variable of this type may be assigned here any number of times, though no value. */
static bool is_changeable_image(const Checker *k, const Type *type)
{
    return type->kind == TYPE_IMAGE && k->program->revision &&
           (k->place & (IN_INITIALIZE | IN_FUNCTION));
}

/* A global, a state variable or a local. */
Binding *check_variable(Checker *k, const Syntax *s, VariableKind kind)
{
    const Syntax *name = part(s, 1), *value = part(s, 2);
    const Type *type = check_type(k, part(s, 0));
    Weight weight = {0};
    k->declaring = name;
    Expr *init = value ? check_definition(k, value, type, name->text, &weight) : NULL;
    k->declaring = NULL;
    Binding *b = declare(k, kind, name, type);
    b->variable->init = init;
    b->weight = weight;
    if (value)
        return b;
    if (k->program->version == 1) {
        report_wrong_version(k->c, name->at, 2, "a declaration without a value", NULL);
    } else if (type_is_abstract(type) && kind == VAR_LOCAL && k->place != IN_INITIALIZE &&
               !is_changeable_image(k, type)) {
        diag_error(k->c, name->at, "unassigned",
                   "`%s` is a %s, so it needs a value where it is declared", name->text,
                   spell(k, type));
    } else {
        b->certainty = UNSET;
        return b;
    }
    b->excused = true;
    return b;
}

/* Why a kernel or a field, or before version 2.1 an image, cannot get its one value here. */
static const char *why_too_late(const Checker *k, const Binding *b, bool whole)
{
    const Variable *v = b->variable;
    if (v->init || v->kind == VAR_INPUT || k->place != IN_INITIALIZE || !whole)
        return "never changes";
    if (k->loops > 0)
        return "cannot get its value in a loop";
    return b->certainty == UNSET ? NULL : "gets its value once on each path";
}

/* Why the variable cannot be assigned here, or NULL if it can. */
static const char *why_read_only(const Checker *k, const Binding *b, bool whole)
{
    const Variable *v = b->variable;
    switch (v->kind) {
    case VAR_CONSTANT: return "it is a constant";
    case VAR_PARAM:
    case VAR_STRAND_PARAM: return "it is a parameter";
    case VAR_ITERATOR: return "it is a loop's variable";
    case VAR_INPUT:
    case VAR_GLOBAL:
        if (!(k->place & (IN_INITIALIZE | IN_GLOBAL_BLOCK)))
            return "globals and inputs change only in the global blocks";
        break;
    case VAR_STATE:
    case VAR_LOCAL: break;
    }
    if (!type_is_abstract(v->type) || b->excused || v->kind == VAR_STATE)
        return NULL;
    bool is_image = v->type->kind == TYPE_IMAGE;
    if (is_image && !whole)
        return "its samples never change; `sample { e | (i, j) in img }` makes a new image";
    if (is_image && k->program->revision)
        return is_changeable_image(k, v->type)
                   ? NULL
                   : "an image changes only until the global `initialize` ends";
    const char *why = why_too_late(k, b, whole);
    if (!why)
        return NULL;
    return is_image ? arena_format(k->arena, "without `#version 2.1`, an image %s", why)
                    : arena_format(k->arena, "a kernel or a field %s", why);
}

static const Type *check_path(Checker *k, Stmt *assign, const Syntax *brackets)
{
    const Type *type = assign->assign.variable->type;
    if (type->kind == TYPE_IMAGE && brackets->parts.count > 0)
        return &type_error;
    bool in_tensor = false;
    FOR_EACH (pair, brackets->parts) {
        if (in_tensor && type->kind != TYPE_ERROR) {
            diag_error(k->c, pair->at, "bad-index",
                       "give all of a tensor's indices together: `m[i,j]`");
            return &type_error;
        }
        Subscript subscript = {.at = pair->at, .of = type};
        in_tensor = !type->element;
        type = check_subscript(k, type, pair, &subscript.indices);
        LIST_PUSH(k->arena, assign->assign.path, subscript);
    }
    return type;
}

/* The value of `target op= e`. */
static Expr *check_update(Checker *k, const Syntax *s, Expr *target)
{
    Syntax symbol = *part(s, 2);
    symbol.text = arena_text(k->arena, symbol.text, 1);
    Exprs args = {0};
    LIST_PUSH(k->arena, args, target);
    LIST_PUSH(k->arena, args, check_unsettled(k, part(s, 3), NULL));
    return apply_builtin(k, &symbol, args, (Span){target->at.start, part(s, 3)->at.end});
}

static Stmt *check_assignment(Checker *k, const Syntax *s)
{
    const Syntax *name = part(s, 0), *brackets = part(s, 1);
    Stmt *stmt = stmt_new(k, STMT_ASSIGN, s->at);
    Binding *b = find_variable(k, name->text);
    bool clashes = refuse_clash(k, name);
    if (!b || clashes) {
        if (!clashes)
            report_unknown(k, name, NAME_OF_VARIABLE);
        check_unsettled(k, part(s, 3), &type_error);
        return stmt;
    }
    Variable *v = stmt->assign.variable = b->variable;
    note_reference(k, name, v->at);
    int depth = brackets->parts.count;
    const char *why = why_read_only(k, b, depth == 0);
    if (why) {
        diag_error(k->c, name->at, "read-only", "cannot assign to `%s`: %s", v->name, why);
        diag_note(k->c, v->at, "it is declared here");
    } else if (is_changeable_image(k, v->type)) {
        require_staging(k, s->at, "assigning an image");
    }
    Span at = {name->at.start, depth ? part(brackets, depth - 1)->at.end : name->at.end};
    const Type *type = check_path(k, stmt, brackets);
    const char *target = source_excerpt(k->c, at);
    if (depth > 0)
        flow_read(k, b, name->at);
    if (is_word(part(s, 2), "=")) {
        stmt->assign.value = check_definition(k, part(s, 3), type, target, &b->weight);
    } else {
        Expr *old = depth ? expr_new(k, EXPR_TARGET, at, type) : expr_read(k, b, at);
        stmt->assign.value = coerce(k, check_update(k, s, old), type, quoted(k, target));
    }
    v->changes |= (k->place & (IN_METHOD | IN_STABILIZE | IN_GLOBAL_BLOCK)) != 0;
    usage_note(k, b->usage);
    flow_assign(k, b);
    return stmt;
}

static Stmt *check_block(Checker *k, const Syntax *s)
{
    Stmt *block = stmt_new(k, STMT_BLOCK, s->at);
    bool warned = k->flow.unreachable;
    int mark = scope_open(k);
    FOR_EACH (child, s->parts) {
        bool reached = !k->flow.unreachable;
        if (!reached && !warned)
            diag_warning(k->c, child->at, "unreachable", "this statement is never reached");
        warned |= !reached;
        Stmt *stmt = check_statement(k, child);
        if (reached)
            LIST_PUSH(k->arena, block->block, stmt);
    }
    scope_close(k, mark);
    return block;
}

/* Checks a statement that may or may not run. Even a lone declaration there has its own scope. */
static Stmt *check_arm(Checker *k, const Syntax *s, Arm *arm)
{
    *arm = flow_enter(k);
    int mark = scope_open(k);
    Stmt *stmt = s ? check_statement(k, s) : NULL;
    scope_close(k, mark);
    flow_leave(k, arm);
    return stmt;
}

static Stmt *check_if(Checker *k, const Syntax *s)
{
    Stmt *stmt = stmt_new(k, STMT_IF, s->at);
    Arm then, otherwise;
    stmt->branch.test = check_as(k, part(s, 0), &type_bool, "the condition");
    stmt->branch.then = check_arm(k, part(s, 1), &then);
    stmt->branch.otherwise = check_arm(k, part(s, 2), &otherwise);
    flow_join(k, &then, &otherwise);
    return stmt;
}

static Stmt *check_loop_body(Checker *k, const Syntax *s, bool endless)
{
    Loop *outer = k->loop, loop = {.mark = k->flow.trail.count};
    Arm arm;
    k->loop = &loop;
    k->loops++;
    Stmt *body = check_arm(k, s, &arm);
    k->loops--;
    k->loop = outer;
    flow_end_loop(k, &loop, arm, endless);
    return body;
}

static Stmt *check_while(Checker *k, const Syntax *s)
{
    Stmt *stmt = stmt_new(k, STMT_WHILE, s->at);
    k->loops++;
    Expr *test = stmt->repeat.test = check_as(k, part(s, 0), &type_bool, "the condition");
    k->loops--;
    stmt->repeat.body = check_loop_body(k, part(s, 1), test->kind == EXPR_BOOL && test->flag);
    return stmt;
}

static Stmt *check_break(Checker *k, const Syntax *s)
{
    if (k->loop)
        flow_break(k);
    else
        diag_error(k->c, s->at, "misplaced",
                   "`break` can be used only in a `while` or a `foreach`");
    return stmt_new(k, STMT_BREAK, s->at);
}

static Stmt *check_foreach(Checker *k, const Syntax *s)
{
    Stmt *stmt = stmt_new(k, STMT_FOREACH, s->at);
    const Type *type = check_type(k, part(s, 0));
    Expr *sequence = stmt->loop.sequence = check_iterated(k, part(part(s, 1), 1), type);
    const Type *element = sequence->type->element;
    if (element && type->kind != TYPE_ERROR && !type_equal(type, element))
        diag_error(k->c, part(s, 0)->at, "type",
                   "the loop's variable is declared %s, but the elements are of type %s",
                   spell(k, type), spell(k, element));
    int mark = scope_open(k);
    stmt->loop.variable = declare(k, VAR_ITERATOR, part(part(s, 1), 0), type)->variable;
    stmt->loop.body = check_loop_body(k, part(s, 2), false);
    scope_close(k, mark);
    return stmt;
}

static Stmt *check_print(Checker *k, const Syntax *s)
{
    Stmt *stmt = stmt_new(k, STMT_PRINT, s->at);
    FOR_EACH (child, s->parts) {
        Expr *e = check_expr(k, child);
        if (!type_is_value(e->type))
            diag_error(k->c, e->at, "type", "cannot print a value of type %s", spell(k, e->type));
        LIST_PUSH(k->arena, stmt->args, e);
    }
    k->weight.print = stmt;
    return stmt;
}

/* The arguments of `S(...)`, after `new` or in the creation clause. */
Exprs check_spawn(Checker *k, const Syntax *call)
{
    const AstStrand *strand = &k->program->strand;
    const Syntax *name = part(call, 0);
    if (strand->name && is_word(name, strand->name))
        return check_arguments(k, name, call, strand->params);
    if (strand->name)
        diag_error(k->c, name->at, "unknown-name", "the strand is called `%s`, not `%s`",
                   strand->name, name->text);
    return (Exprs){0};
}

static Stmt *check_new(Checker *k, const Syntax *s)
{
    Stmt *stmt = stmt_new(k, STMT_NEW, s->at);
    if (!allowed(k, s, IN_METHOD, "new", "the `start` and `update` methods"))
        return stmt;
    stmt->args = check_spawn(k, s);
    k->uses_new = true;
    k->new_or_die = k->new_or_die ? k->new_or_die : stmt;
    return stmt;
}

static Stmt *check_return(Checker *k, const Syntax *s)
{
    Stmt *stmt = stmt_new(k, STMT_RETURN, s->at);
    if (!allowed(k, s, IN_FUNCTION, "return", "a function"))
        return stmt;
    const AstFunction *f = k->callee->function;
    stmt->value =
        check_as(k, part(s, 0), f->result, arena_format(k->arena, "the result of `%s`", f->name));
    k->flow.unreachable = true;
    return stmt;
}

/* `stabilize` or `die`. */
static Stmt *check_ending(Checker *k, const Syntax *s)
{
    bool dies = s->kind == SYN_DIE;
    Stmt *stmt = stmt_new(k, dies ? STMT_DIE : STMT_STABILIZE, s->at);
    if (!allowed(k, s, IN_METHOD | IN_GLOBAL_BLOCK, dies ? "die" : "stabilize",
                 "the `start` and `update` methods, and the global blocks after the strand"))
        return stmt;
    if (dies && !k->new_or_die)
        k->new_or_die = stmt;
    k->strands_end |= !k->flow.unreachable;
    k->flow.unreachable |= k->place == IN_METHOD;
    return stmt;
}

static Stmt *check_continue(Checker *k, const Syntax *s)
{
    if (allowed(k, s, IN_METHOD | IN_STABILIZE | IN_GLOBAL_BLOCK, "continue",
                "a method, or a global block after the strand"))
        k->flow.unreachable = true;
    else if (k->loops > 0)
        diag_note(k->c, s->at, "`continue` leaves a whole method; it does not control loops");
    k->continues = true;
    return stmt_new(k, STMT_CONTINUE, s->at);
}

static Stmt *check_local(Checker *k, const Syntax *s)
{
    Stmt *stmt = stmt_new(k, STMT_DECLARE, s->at);
    stmt->variable = check_variable(k, s, VAR_LOCAL)->variable;
    return stmt;
}

static Stmt *check_by_kind(Checker *k, const Syntax *s)
{
    switch (s->kind) {
    case SYN_BLOCK: return check_block(k, s);
    case SYN_VARIABLE: return check_local(k, s);
    case SYN_ASSIGN: return check_assignment(k, s);
    case SYN_IF: return check_if(k, s);
    case SYN_FOREACH: return check_foreach(k, s);
    case SYN_WHILE: return check_while(k, s);
    case SYN_BREAK: return check_break(k, s);
    case SYN_PRINT: return check_print(k, s);
    case SYN_NEW: return check_new(k, s);
    case SYN_RETURN: return check_return(k, s);
    case SYN_CONTINUE: return check_continue(k, s);
    default: return check_ending(k, s);
    }
}

Stmt *check_statement(Checker *k, const Syntax *s)
{
    k->depth++;
    Stmt *stmt = check_by_kind(k, s);
    k->depth--;
    return stmt;
}
