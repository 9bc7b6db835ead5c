/* frontend/scope.c: which variable or function a name means. */
#include "frontend/checker.h"
#include "frontend/overloads.h"

static void **variable_place(Checker *k, const char *name)
{
    return table_place(k->arena, &own_names(k)->variables, name, strlen(name));
}

static bool defines(const Checker *k, const Module *module, const char *name)
{
    const Names *names = &k->names[module->index];
    return table_get(&names->variables, name, strlen(name)) ||
           table_get(&names->functions, name, strlen(name));
}

/* A file's own names hide those that it imports, whether they are variables or functions. */
static const Names *names_holding(const Checker *k, const char *name)
{
    if (!defines(k, k->module, name))
        FOR_EACH (module, k->module->imports)
            if (defines(k, module, name))
                return &k->names[module->index];
    return own_names(k);
}

/* Reports a use of a name that two of the imported modules define. */
bool refuse_clash(Checker *k, const Syntax *name)
{
    const Names *chosen = names_holding(k, name->text);
    if (chosen == own_names(k))
        return false;
    const Module *first = k->program->modules.items[chosen - k->names];
    FOR_EACH (second, k->module->imports) {
        if (second == first || !defines(k, second, name->text))
            continue;
        diag_error(k->c, name->at, "ambiguous", "`%s` is defined in both %s and %s", name->text,
                   first->source->path, second->source->path);
        diag_note(k->c, part(find_declaration(first, name->text), 1)->at, "one is here");
        diag_note(k->c, part(find_declaration(second, name->text), 1)->at, "the other is here");
        return true;
    }
    return false;
}

/* One of those checked before this file, whether or not it imports them; or NULL. */
const Module *module_defining(const Checker *k, const char *name)
{
    for (int i = 0; i < k->module->index; i++)
        if (defines(k, k->program->modules.items[i], name))
            return k->program->modules.items[i];
    return NULL;
}

Binding *find_variable(const Checker *k, const char *name)
{
    return table_get(&names_holding(k, name)->variables, name, strlen(name));
}

Callee *find_function(const Checker *k, const char *name)
{
    return table_get(&names_holding(k, name)->functions, name, strlen(name));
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

/* For an editor. The typed tree will not do, as it leaves out whatever is wrong or unused. */
void note_reference(Checker *k, const Syntax *name, Span declared)
{
    if (k->c->settings.for_editor && in_program_file(k))
        LIST_PUSH(k->arena, k->program->references, (Reference){name->at, declared});
}

void note_type(Checker *k, Span at, const Type *type)
{
    if (k->c->settings.for_editor && in_program_file(k) && type->kind != TYPE_ERROR)
        LIST_PUSH(k->arena, k->program->typings, (Typing){at, type});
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
    note_type(k, name->at, variable->type);
}

Binding *declare(Checker *k, VariableKind kind, const Syntax *name, const Type *type)
{
    const Binding *hidden = *variable_place(k, name->text);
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
    b->usage = k->scope == 0 ? k->usage : NULL;
    if (kind == VAR_STATE)
        *table_place(k->arena, &k->members, v->name, strlen(v->name)) = b;
    LIST_PUSH(k->arena, k->all, b);
    note_type(k, name->at, type);
    return b;
}

void warn_of_unused(Checker *k)
{
    FOR_EACH (b, k->all) {
        const Variable *v = b->variable;
        bool obligatory =
            v->kind == VAR_PARAM || v->kind == VAR_STRAND_PARAM || v->kind == VAR_ITERATOR;
        bool offered =
            b->usage && (k->program->is_module || source_at(k->c, v->at.start) != &k->c->source);
        if (!v->used && !v->output && !obligatory && !offered)
            diag_warning(k->c, v->at, "unused", "`%s` is never read", v->name);
    }
}
