/* frontend/symbols.c: the names that an editor may offer or describe, and where each can be seen.
 */
#include "frontend/checker.h"
#include "frontend/document.h"
#include "frontend/frontend.h"
#include "frontend/overloads.h"

#include <stdlib.h>

typedef struct {
    Compiler *c;
    Symbols symbols;
} Survey;

static const char *kind_of(const Syntax *s, const Syntax *parent)
{
    switch (s->kind) {
    case SYN_CONSTANT: return "constant";
    case SYN_INPUT: return "input";
    case SYN_FUNCTION: return "function";
    case SYN_STRAND: return "strand";
    default: return parent && parent->kind == SYN_STRAND ? "state" : "variable";
    }
}

/* Fills in the heading, if there is a declaration `s`, and the comment. */
static void describe(Compiler *c, Symbol *symbol, const Syntax *s, Paragraph comment)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    if (s)
        write_heading(c, s, s->kind == SYN_INPUT || s->kind == SYN_CONSTANT, out);
    write_paragraph(c, comment, out);
    if (fclose(out) == 0) {
        const size_t line = strcspn(text, "\n");
        symbol->heading = s ? arena_text(&c->arena, text, line) : NULL;
        symbol->comment =
            comment.count ? arena_text(&c->arena, text + line + 1, size - line - 2) : NULL;
    }
    free(text);
}

static Symbol *add_name(Survey *v, const Syntax *name, Span visible)
{
    LIST_PUSH(&v->c->arena, v->symbols,
              (Symbol){.kind = "variable", .name = name->text, .at = name->at, .visible = visible});
    return &v->symbols.items[v->symbols.count - 1];
}

static void add_declaration(Survey *v, const Syntax *s, const Syntax *parent, Span visible)
{
    Symbol *symbol = add_name(v, s->kind == SYN_STRAND ? part(s, 0) : declared_name(s), visible);
    const Paragraph above = paragraph_above(v->c, s->at);
    symbol->kind = kind_of(s, parent);
    describe(v->c, symbol, s, above.count ? above : paragraph_beside(v->c, s->at));
}

static void find_names(Survey *v, const Syntax *s, const Syntax *parent, Span scope);

static void find_names_in_parts(Survey *v, const Syntax *s, const Syntax *parent, Span scope)
{
    FOR_EACH (child, s->parts)
        if (child)
            find_names(v, child, parent, scope);
}

static void find_names(Survey *v, const Syntax *s, const Syntax *parent, Span scope)
{
    if (s->kind == SYN_STRAND)
        add_declaration(v, s, NULL, (Span){s->at.start, scope.end});
    else if (declared_name(s))
        add_declaration(v, s, parent, (Span){s->at.end, scope.end});
    switch (s->kind) {
    case SYN_STRAND: /* whose parameters are no state */
        find_names(v, part(s, 1), NULL, s->at);
        find_names(v, part(s, 2), s, s->at);
        return;
    case SYN_LIST: find_names_in_parts(v, s, parent, scope); return;
    case SYN_FIELD_FUNCTION: add_name(v, part(s, 3), s->at); break;
    case SYN_ITERATOR:
        if (part(s, 0)->kind == SYN_WORD)
            add_name(v, part(s, 0), scope);
        FOR_EACH (index, part(s, 0)->parts)
            add_name(v, index, scope);
        break;
    case SYN_FUNCTION:
    case SYN_BLOCK:
    case SYN_IF:
    case SYN_FOREACH:
    case SYN_COMPREHENSION:
    case SYN_ARRAY:
    case SYN_COLLECTION: scope = s->at; break;
    default: break;
    }
    find_names_in_parts(v, s, NULL, scope);
}

static void add_module(Survey *v, const Module *module, Span visible)
{
    const Source *source = module->source;
    Symbol symbol = {
        .kind = "module", .name = basename(source->path), .at = {source->start, source->start}};
    describe(v->c, &symbol, NULL, opening_paragraph(v->c, module));
    LIST_PUSH(&v->c->arena, v->symbols, symbol);
    FOR_EACH (s, module->syntax->parts)
        if (declared_name(s))
            add_declaration(v, s, NULL, visible);
}

Symbols frontend_symbols(Compiler *c, const AstProgram *program)
{
    const Module *own = program->modules.items[program->modules.count - 1];
    const Span whole = {0, c->source.length};
    Survey v = {.c = c};
    FOR_EACH (module, own->imports)
        add_module(&v, module, whole);
    find_names(&v, own->syntax, NULL, whole);
    return v.symbols;
}

Spellings frontend_builtin_functions(Compiler *c, const AstProgram *program)
{
    Spellings names = {0};
    for (int i = 0; i < builtin_count; i++) {
        const BuiltinInfo *info = &builtin_info[i];
        if (info->name && builtin_find(info->name) == i &&
            (program->revision || !(info->flags & RECENT)))
            LIST_PUSH(&c->arena, names, info->name);
    }
    for (int i = 0; reduction_name(i); i++)
        if (builtin_find(reduction_name(i)) == NO_BUILTIN)
            LIST_PUSH(&c->arena, names, reduction_name(i));
    return names;
}

Spellings frontend_builtin_values(Compiler *c, const AstProgram *program)
{
    Spellings names = {0};
    for (int i = 0; builtin_value_name(i); i++)
        LIST_PUSH(&c->arena, names, builtin_value_name(i));
    if (program->revision)
        LIST_PUSH(&c->arena, names, "nearest");
    return names;
}
