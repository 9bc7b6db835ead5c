/* frontend/check_strand.c: the strand's state and methods, and the clause that creates it. */
#include "frontend/checker.h"

/* Reports the variable if it may still have no value at the end of `block`. */
static void require_value(Checker *k, const Variable *v, const char *block)
{
    Binding *b = k->all.items[v->id];
    if (b->certainty != SET && !b->excused) {
        diag_error(k->c, v->at, "unassigned", "`%s` %s", v->name,
                   b->certainty == UNSET ? "never gets a value"
                                         : "does not get a value on every path");
        if (in_program_file(k))
            diag_note(k->c, v->at, "give it one here, or in %s `initialize` block", block);
    }
    b->certainty = SET;
}

void require_global_values(Checker *k)
{
    FOR_EACH (b, k->visible)
        if (b->variable->kind == VAR_GLOBAL)
            require_value(k, b->variable, "the global");
}

/* Makes a global or a state variable an output. */
void mark_output(Checker *k, const Syntax *s, Variable *v)
{
    const Binding *hidden = k->all.items[v->id]->hidden;
    while (hidden && !hidden->variable->output)
        hidden = hidden->hidden;
    v->output = true;
    if ((!type_is_value(v->type) && v->type->kind != TYPE_IMAGE) ||
        type_innermost(v->type)->kind == TYPE_STRING) {
        refuse_type(k, s, v->type, "an output");
        if (v->type->kind == TYPE_FIELD)
            diag_note(k->c, part(s, 0)->at, "make an image of it: `sample(F, img)`");
    } else if (hidden && hidden->variable->kind != v->kind) {
        diag_error(k->c, v->at, "redeclared", "there is already an output `%s`", v->name);
        diag_note(k->c, hidden->variable->at, "it is declared here");
    }
}

static void check_state(Checker *k, const Syntax *s)
{
    Variable *v = check_variable(k, s, VAR_STATE)->variable;
    if (!type_is_value(v->type)) {
        refuse_type(k, s, v->type, "a state variable");
        diag_note(k->c, part(s, 0)->at, "declare it as a global, or inside a method");
    } else if (s->kind == SYN_OUTPUT) {
        mark_output(k, s, v);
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
    bool has_output = k->has_global_output, after_state = false, after_method = false;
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

void check_strand(Checker *k, const Syntax *s)
{
    AstStrand *strand = &k->program->strand;
    const Syntax *members = part(s, 2);
    require_global_values(k);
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

void check_creation(Checker *k, const Syntax *s)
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

/* State that others read needs a value from somewhere, but any later block may read it. */
void check_shared_state(Checker *k)
{
    const AstStrand *strand = &k->program->strand;
    FOR_EACH (v, strand->state)
        if ((v->shared || v == strand->position) && !v->changes)
            require_value(k, v, "the strand's");
}
