/* frontend/check_others.c: what lets code see other strands: their sets, `s.x`, `sphere` and the
 * counts. */
#include "frontend/checker.h"

/* The set that `S.all`, `S.active` or `S.stable` names; or 0 if this is something else. */
StrandSet strand_set(const Checker *k, const Syntax *s)
{
    const char *strand = k->program->strand.name;
    if (s->kind != SYN_MEMBER || !strand || !is_word(part(s, 0), strand))
        return 0;
    const Binding *variable = find_variable(k, strand);
    if (variable && variable->variable->type->kind == TYPE_STRAND)
        return 0;
    if (is_word(part(s, 1), "active"))
        return SET_ACTIVE;
    if (is_word(part(s, 1), "stable"))
        return SET_STABLE;
    return is_word(part(s, 1), "all") ? SET_ALL : 0;
}

Expr *refuse_set(Checker *k, Span at)
{
    const char *set = source_excerpt(k->c, at);
    if (k->place != IN_GLOBAL_BLOCK) {
        diag_error(k->c, at, "misplaced", "`%s` can be used only in the global blocks", set);
        if (k->place & IN_STRAND)
            diag_note(k->c, at, "a strand finds others with `sphere(r)`");
    } else if (k->loops > 0) {
        diag_error(k->c, at, "misplaced", "`%s` cannot be used inside a loop or a reduction", set);
        diag_note(k->c, at, "reduce over it first, into a variable");
    } else {
        diag_error(k->c, at, "misplaced", "`%s` can only be reduced over", set);
        diag_note(k->c, at, "for example: `sum { s.x | s in %s }`", set);
    }
    return expr_error(k, at);
}

Expr *check_member(Checker *k, const Syntax *s)
{
    if (strand_set(k, s))
        return refuse_set(k, s->at);
    const Syntax *name = part(s, 1);
    Expr *strand = check_expr(k, part(s, 0));
    if (strand->type->kind != TYPE_STRAND) {
        if (!is_error(strand))
            diag_error(k->c, s->at, "type",
                       "only a strand has variables to read with `.`, but this is %s",
                       spell(k, strand->type));
        if (strand->type->kind == TYPE_TENSOR)
            diag_note(k->c, s->at, "components are numbered: `v[0]`");
        return expr_error(k, s->at);
    }
    Binding *b = find_member(k, name->text);
    if (!b) {
        report_unknown(k, name, NAME_OF_MEMBER);
        return expr_error(k, s->at);
    }
    note_reference(k, name, b->variable->at);
    b->variable->used = b->variable->shared = true;
    Expr *e = expr_new(k, EXPR_STATE, s->at, b->variable->type);
    e->state.strand = strand;
    e->state.variable = b->variable;
    return e;
}

/* Gives `pos`, or NULL if `sphere` cannot be called here. */
Binding *check_sphere(Checker *k, Span at)
{
    if (!(k->place & (IN_METHOD | IN_STABILIZE))) {
        diag_error(k->c, at, "misplaced",
                   "`sphere` can be called only in the `start`, `update` and `stabilize` methods");
        return NULL;
    }
    Binding *pos = find_member(k, "pos");
    const Type *t = pos ? pos->variable->type : &type_bool;
    if (t->kind == TYPE_TENSOR && t->shape.rank <= 1 && shape_count(t->shape) <= MAX_DIM) {
        pos->variable->used = true;
        k->program->strand.position = pos->variable;
        return pos;
    }
    if (t->kind != TYPE_ERROR)
        diag_error(k->c, at, "no-position",
                   "`sphere` needs a state variable `pos` of type real, vec2 or vec3");
    if (pos && t->kind != TYPE_ERROR)
        diag_note(k->c, pos->variable->at, "this one is %s", spell(k, t));
    return NULL;
}

/* A field function reads the count when it is probed, and fields are handed about too freely to
 * tell by whom, so a strand is taken to do it. */
void note_count_read(Checker *k)
{
    if (k->callee)
        k->callee->reads_counts = true;
    else
        k->counts_inside |= (k->place & (IN_STRAND | IN_FUNCTION)) != 0;
}
