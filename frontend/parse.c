/* frontend/parse.c: running the scanner and the parser, and building the syntax tree. */
#include "frontend/frontend.h"
#include "frontend/parser.h"
#include "frontend/parsing.h"
#include "support/diag.h"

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

static Syntax *parse(Parser *p)
{
    int errors_before = p->c->error_count;
    p->resumed_at = -1;
    if (p->is_value)
        token_add(p, TOK_VALUE);
    scan(p);
    yyparse(p);
    if (!p->stopped)
        report_complaints(p, INT_MAX);
    return p->c->error_count == errors_before ? p->result : NULL;
}

AstProgram *frontend_parse(Compiler *c)
{
    Parser p = {.c = c, .source = &c->source, .version = 1};
    const Syntax *syntax = parse(&p);
    if (!syntax)
        return NULL;
    AstProgram *program = NEW(&c->arena, AstProgram);
    *program = (AstProgram){.version = p.version, .revision = p.revision, .syntax = syntax};
    return program;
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
    Syntax *value = source ? parse(&p) : NULL;
    if (value)
        relocate(value, at);
    return value;
}
