/* frontend/scope.c: which variable or function a name means. */
#include "frontend/checker.h"

static void **variable_place(Checker *k, const char *name)
{
    return table_place(k->arena, &k->variables, name, strlen(name));
}

Binding *find_variable(const Checker *k, const char *name)
{
    return table_get(&k->variables, name, strlen(name));
}

Callee *find_function(const Checker *k, const char *name)
{
    return table_get(&k->functions, name, strlen(name));
}

Binding *find_member(const Checker *k, const char *name)
{
    return table_get(&k->members, name, strlen(name));
}

int scope_open(Checker *k)
{
    k->scope++;
    return k->visible.count;
}

void scope_close(Checker *k, int mark)
{
    k->scope--;
    while (k->visible.count > mark) {
        Binding *b = k->visible.items[--k->visible.count];
        *variable_place(k, b->variable->name) = b->hidden;
    }
}

Binding *declare(Checker *k, VariableKind kind, const Syntax *name, const Type *type)
{
    Binding *hidden = find_variable(k, name->text);
    if (hidden && hidden->scope == k->scope) {
        diag_error(k->c, name->at, "redeclared", "`%s` is already declared in this scope",
                   name->text);
        diag_note(k->c, hidden->variable->at, "it was first declared here");
    }
    Variable *v = NEW(k->arena, Variable);
    *v = (Variable){.kind = kind,
                    .id = k->program->variable_count++,
                    .name = name->text,
                    .at = name->at,
                    .type = type};
    Binding *b = NEW(k->arena, Binding);
    *b = (Binding){.variable = v, .scope = k->scope, .hidden = hidden, .certainty = SET};
    *variable_place(k, v->name) = b;
    if (kind == VAR_STATE)
        *table_place(k->arena, &k->members, v->name, strlen(v->name)) = b;
    LIST_PUSH(k->arena, k->visible, b);
    LIST_PUSH(k->arena, k->all, b);
    return b;
}

void warn_of_unused(Checker *k)
{
    FOR_EACH (b, k->all) {
        const Variable *v = b->variable;
        bool obligatory =
            v->kind == VAR_PARAM || v->kind == VAR_STRAND_PARAM || v->kind == VAR_ITERATOR;
        if (!v->used && !v->output && !obligatory)
            diag_warning(k->c, v->at, "unused", "`%s` is never read", v->name);
    }
}
