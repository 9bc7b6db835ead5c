/* frontend/tokens.c: the scanner's actions. */
#include "frontend/parsing.h"

#include "frontend/parser.h"
#include "support/diag.h"
#include "support/limits.h"
#include "support/source.h"

#include <ctype.h>
#include <utf8proc.h>

static const char *scanned_text(Parser *p)
{
    return arena_text(&p->c->arena, source_text(p->c, p->scanned.start),
                      (size_t)(p->scanned.end - p->scanned.start));
}

static void complain(Parser *p, Span at, const char *name, const char *text, const char *hint)
{
    if (p->complaints.count <= LIMIT_MESSAGES)
        LIST_PUSH(&p->c->arena, p->complaints, (Complaint){at, name, text, hint});
}

static void add(Parser *p, int kind, const char *text, int length)
{
    p->depth -= kind == '}';
    p->unbalanced |= p->depth < 0;
    LIST_PUSH(&p->c->arena, p->tokens, (Token){kind, p->scanned, p->depth, length, text});
    p->depth += kind == '{';
}

void token_add_as(Parser *p, int kind, const char *text)
{
    add(p, kind, text, (int)strlen(text));
}

void token_add(Parser *p, int kind)
{
    token_add_as(p, kind, scanned_text(p));
}

void token_add_keyword(Parser *p, int kind, int version)
{
    token_add(p, p->version == version ? kind : TOK_NAME);
}

/* The parser recovers from TOK_YYerror with no message of its own. */
void token_refuse(Parser *p, int bytes, const char *name, const char *text, const char *hint)
{
    complain(p, (Span){p->scanned.start, p->scanned.start + bytes}, name, text, hint);
    token_add_as(p, TOK_YYerror, "");
}

/* The byte that the escape at `*offset` stands for. Leaves `*offset` on its last character. */
static char unescape(Parser *p, int *offset)
{
    static const char letters[] = "abfnrtv\\\"", bytes[] = "\a\b\f\n\r\t\v\\\"";
    const unsigned char *s = (const unsigned char *)source_text(p->c, *offset + 1);
    const char *letter = strchr(letters, s[0]);
    Span at = {*offset, *offset + 2};
    *offset += 1;
    if (letter)
        return bytes[letter - letters];
    if (isdigit(s[0]) && isdigit(s[1]) && isdigit(s[2])) {
        int value = 100 * (s[0] - '0') + 10 * (s[1] - '0') + (s[2] - '0');
        *offset += 2;
        if (value <= UINT8_MAX)
            return (char)value;
        at.end += 2;
    }
    complain(
        p, at, "bad-escape", "this is not an escape sequence",
        "write \\\\ for a backslash; the others are \\a \\b \\f \\n \\r \\t \\v \\\" and three "
        "decimal digits up to \\255");
    return '?';
}

void token_add_string(Parser *p)
{
    char *text = NEW_ARRAY(&p->c->arena, char, (size_t)(p->scanned.end - p->scanned.start));
    int length = 0;
    for (int i = p->scanned.start + 1; i < p->scanned.end - 1; i++) {
        text[length] = *source_text(p->c, i);
        if (text[length] == '\\')
            text[length] = unescape(p, &i);
        length++;
    }
    add(p, TOK_STRING, text, length);
}

void token_version(Parser *p)
{
    const char *number = scanned_text(p) + strlen("#version");
    number += strspn(number, " \t\n\v\f\r");
    int revision = !strcmp(number, "2.1");
    bool first = !strcmp(number, "1") || !strcmp(number, "1.0");
    bool second = !strcmp(number, "2") || !strcmp(number, "2.0") || revision;
    if (p->scanned.start > p->source->start) {
        if ((p->version == 1 ? first : second) && p->revision == revision)
            return;
        diag_warning(p->c, p->scanned, "late-version",
                     "this directive is ignored, so the program is read as version %d.%d",
                     p->version, p->revision);
        diag_note(p->c, p->scanned, "#version must be the very first thing in the file");
    } else if (first || second) {
        p->version = first ? 1 : 2;
        p->revision = revision;
    } else {
        diag_error(p->c, p->scanned, "version", "the version must be 1.0, 2.0 or 2.1");
        p->stopped = true;
    }
}

void token_look_alike(Parser *p, int kind, const char *name, const char *meant)
{
    Arena *a = &p->c->arena;
    Span at = p->scanned;
    int size, character = source_character(p->c, at.start, &size);
    if (kind == TOK_STRING)
        at.end = at.start + size;
    else if (at.start + size < at.end)
        character = source_character(p->c, at.start + size, &size);
    complain(p, at, "look-alike",
             arena_format(a, "`%s` (U+%04X) is %s, which is not part of the language",
                          source_excerpt(p->c, at), character, name),
             arena_format(a, "type `%s` instead", meant));
    token_add_as(p, kind, meant);
}

static const char *stray_hint(int character)
{
    switch (character) {
    case '_': return "a name must start with a letter";
    case '\'': return "strings are written in double quotes";
    case '&': return "\"and\" is written &&";
    case '?': return "a conditional is written `a if test else b`";
    case '\\': return "a statement may run over several lines without a backslash";
    default: break;
    }
    utf8proc_category_t category = utf8proc_category(character);
    bool letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_MN;
    return letter ? "names are made of a-z, A-Z, Greek letters, digits, _ and '" : NULL;
}

void token_stray(Parser *p)
{
    Arena *a = &p->c->arena;
    int size, character = source_character(p->c, p->scanned.start, &size);
    utf8proc_category_t category = utf8proc_category(character);
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) {
        bool unbreakable = character == 0xA0 || character == 0x2007 || character == 0x202F;
        complain(p, p->scanned, "look-alike",
                 arena_format(a, "this is a %s space (U+%04X), which is not part of the language",
                              unbreakable ? "no-break" : "typographic", character),
                 "type an ordinary space instead");
    } else if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF) {
        complain(p, p->scanned, "bad-character",
                 arena_format(a, "there is an invisible character (U+%04X) here", character),
                 "delete it");
    } else {
        token_refuse(p, size, "bad-character",
                     arena_format(a, "`%s` (U+%04X) is not part of the language", scanned_text(p),
                                  character),
                     stray_hint(character));
    }
}
