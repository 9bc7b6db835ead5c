/* frontend/parse.c: running the scanner and the parser, and building the syntax tree. */
#include "frontend/parser.h"
#include "frontend/parsing.h"
#include "support/diag.h"
#include "support/limits.h"

#include <limits.h>

void parser_too_deep(Parser *p, Span at)
{
    if (p->stopped)
        return;
    diag_error(p->c, at, "limit", "this is nested more than %d deep, which is the limit",
               LIMIT_NESTING);
    diag_note(p->c, at,
              "each operator of a chain is one level; give some parts names of their own");
    p->stopped = true;
}

Syntax *syntax_add(Parser *p, Syntax *to, Syntax *added)
{
    LIST_PUSH(&p->c->arena, to->parts, added);
    if (!added)
        return to;
    to->has_load |= added->has_load;
    if (added->depth >= to->depth)
        to->depth = added->depth + 1;
    if (to->depth > LIMIT_NESTING)
        parser_too_deep(p, to->at);
    return to;
}

Syntax *syntax_make(Parser *p, SyntaxKind kind, Span at, int count, Syntax *const *parts)
{
    Syntax *s = NEW(&p->c->arena, Syntax);
    *s = (Syntax){.kind = kind, .at = at, .has_load = kind == SYN_LOAD};
    for (int i = 0; i < count; i++)
        syntax_add(p, s, parts[i]);
    return s;
}

/* A node whose parts are `head`, if there is one, and then those of `list`. */
Syntax *syntax_from(Parser *p, SyntaxKind kind, Span at, Syntax *head, const Syntax *list)
{
    Syntax *s = syntax_make(p, kind, at, head != NULL, &head);
    FOR_EACH (item, list->parts)
        syntax_add(p, s, item);
    return s;
}

static SyntaxKind leaf_kind(int token)
{
    switch (token) {
    case TOK_BOOL: return SYN_BOOL;
    case TOK_INT: return SYN_INT;
    case TOK_REAL: return SYN_REAL;
    case TOK_STRING: return SYN_STRING;
    default: return SYN_WORD;
    }
}

int parser_next_token(Parser *p, Syntax **value, Span *at)
{
    if (p->stopped || p->next == p->tokens.count)
        return TOK_YYEOF;
    Token token = p->tokens.items[p->next++];
    report_complaints(p, token.kind == TOK_YYEOF ? INT_MAX : token.at.end);
    *at = token.at;
    *value = syntax_make(p, leaf_kind(token.kind), token.at, 0, NULL);
    (*value)->text = token.text;
    (*value)->length = token.length;
    return token.kind;
}

/* Parses what has been scanned. */
static Syntax *parse(Parser *p, int errors_before)
{
    p->resumed_at = -1;
    yyparse(p);
    if (!p->stopped)
        report_complaints(p, INT_MAX);
    return p->c->error_count == errors_before ? p->result : NULL;
}

/* What can be saved of a text with errors, which have all been reported. */
static Syntax *parse_mended(Parser *p)
{
    const DiagMark mark = diag_mark(p->c);
    if (p->unbalanced)
        balance_braces(p);
    p->mending = true;
    p->lacks_ending = false;
    p->next = 0;
    p->resumed_at = -1;
    bool whole = yyparse(p) == 0;
    /* The grammar cannot recover from an error in the very first token. */
    while (!whole && p->next == 1 && parser_mend(p, (Span){0, 0}))
        whole = yyparse(p) == 0;
    diag_rewind(p->c, mark);
    return whole && !p->stopped ? p->result : NULL;
}

static bool has_output(const Parser *p)
{
    FOR_EACH (token, p->tokens)
        if (token.kind == TOK_OUTPUT)
            return true;
    return false;
}

Module *parse_file(Compiler *c, Source *source, bool *is_program)
{
    const DiagMark before = diag_mark(c);
    Parser p = {.c = c, .source = source, .version = 1};
    scan(&p);
    if (is_program && has_output(&p)) {
        *is_program = true;
        diag_rewind(c, before);
        return NULL;
    }
    if (source != &c->source && !p.revision && !p.stopped) {
        const Span start = {source->start, source->start};
        diag_error(c, start, "version", "a module must begin with `#version 2.1`");
        return NULL;
    }
    const Syntax *syntax = parse(&p, before.errors);
    if (!syntax && c->settings.for_editor)
        syntax = parse_mended(&p);
    const Module module = {
        .source = source, .syntax = syntax, .version = p.version, .revision = p.revision};
    return module.syntax ? arena_copy(&c->arena, &module, 1, sizeof module) : NULL;
}

static void relocate(Syntax *s, Span at)
{
    s->at = at;
    FOR_EACH (child, s->parts)
        if (child)
            relocate(child, at);
}

const Syntax *parse_value(Compiler *c, int version, const char *label, const char *text, Span at)
{
    Source *source = source_set(c, label, text, strlen(text));
    Parser p = {.c = c, .source = source, .version = version, .is_value = true};
    if (!source)
        return NULL;
    token_add(&p, TOK_VALUE);
    scan(&p);
    Syntax *value = parse(&p, c->error_count);
    if (value)
        relocate(value, at);
    return value;
}
