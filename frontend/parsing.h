/* frontend/parsing.h: what the scanner, the grammar and their helpers share.
 *
 * The whole text is scanned before it is parsed, so that after a syntax error we can look at the
 * tokens around it for a hint, and skip by braces to a sound place to go on from. */
#ifndef FRONTEND_PARSING_H
#define FRONTEND_PARSING_H

#include "frontend/syntax.h"

typedef struct {
    int kind; /* a TOK_ of the grammar, or a punctuation character */
    Span at;
    int depth;  /* the braces open around it; a brace is outside itself */
    int length; /* of `text` */
    const char *text;
} Token;

/* A lexical error. It waits until the parser gets there, so that messages come in order. */
typedef struct {
    Span at;
    const char *name, *text, *hint;
} Complaint;

typedef struct {
    Compiler *c;
    Source *source;
    int version, revision;
    bool is_value; /* parsing a --C value, not a program */

    Span scanned; /* the scanner's latest match */
    int depth;    /* of braces there */
    bool unbalanced;
    LIST(Token) tokens; /* the last is the end of the file */
    LIST(Complaint) complaints;

    int next;          /* the token that the parser gets next */
    int complained;    /* complaints reported so far */
    int resumed_at;    /* the token at which parsing went on after the latest error */
    bool lacks_ending; /* that error was a missing `;` at the end of a line */
    bool stopped;      /* nothing more is to be reported */
    bool mending;      /* this is a second parse, for an editor, that edits `tokens` to fit */
    int mends;         /* so far */
    Syntax *result;
} Parser;

/* lexer.l: fills `tokens` from the source. */
void scan(Parser *p);

/* tokens.c: the scanner's actions. Each deals with the text at `p->scanned`. */
void token_add(Parser *p, int kind);
void token_add_as(Parser *p, int kind, const char *text);
void token_add_keyword(Parser *p, int kind, int version);
void token_add_string(Parser *p);
void token_version(Parser *p);
void token_look_alike(Parser *p, int kind, const char *name, const char *meant);
void token_stray(Parser *p);
void token_refuse(Parser *p, int bytes, const char *name, const char *text, const char *hint);

/* parse.c. NULL if the source has errors, unless they were mended for an editor; or, with nothing
 * reported, if it has an output and `is_program` is there to be set. */
Module *parse_file(Compiler *c, Source *source, bool *is_program);

/* The grammar's actions. */
int parser_next_token(Parser *p, Syntax **value, Span *at);
Syntax *syntax_make(Parser *p, SyntaxKind kind, Span at, int count, Syntax *const *parts);
Syntax *syntax_add(Parser *p, Syntax *to, Syntax *added);
Syntax *syntax_from(Parser *p, SyntaxKind kind, Span at, Syntax *head, const Syntax *list);
void parser_too_deep(Parser *p, Span at);

/* syntax_errors.c */
void report_complaints(Parser *p, int up_to);
void report_unexpected(Parser *p, const char *const *names, int count);

/* recovery.c: skips to the next item of the list at `list`. False if parsing should end. */
bool parser_recover(Parser *p, Span list);

/* The depth of the items in the list that starts at this offset. */
int list_depth(const Parser *p, int offset);

/* mending.c: the first makes the braces match. The second stands in for parser_recover: it repairs
 * or drops the item after `list`, and goes back to its start. */
void balance_braces(Parser *p);
bool parser_mend(Parser *p, Span list);

#endif
