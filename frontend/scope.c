/* frontend/scope.c: which variable or function a name means. */
#include "frontend/checker.h"
#include "frontend/overloads.h"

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

/* Whether this version of the language has a built-in function of the name. */
bool has_builtin(const Checker *k, const char *name)
{
    int builtin = builtin_find(name);
    return builtin != NO_BUILTIN &&
           (k->program->revision || !(builtin_info[builtin].flags & RECENT));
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
        *variable_place(k, b->name) = b->hidden;
    }
}

static Binding *make_visible(Checker *k, const char *name, Variable *v)
{
    Binding *b = NEW(k->arena, Binding);
    void **place = variable_place(k, name);
    *b = (Binding){name, v, .scope = k->scope, .hidden = *place, .certainty = SET};
    *place = b;
    LIST_PUSH(k->arena, k->visible, b);
    return b;
}

/* A second name for a loop's variable. */
void declare_alias(Checker *k, const Syntax *name, Variable *variable)
{
    make_visible(k, name->text, variable);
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
    Binding *b = make_visible(k, v->name, v);
    if (kind == VAR_STATE)
        *table_place(k->arena, &k->members, v->name, strlen(v->name)) = b;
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
