/* frontend/mending.c: making text that is being typed parse, so that an editor still knows its
 * names. The brackets are what is broken, so we go by the indentation. No message comes of it. */
#include "frontend/parsing.h"

#include "frontend/parser.h"
#include "support/source.h"

/* Each may move all the tokens, and parse a declaration again. */
enum { MOST_MENDS = 200 };

static bool begins_line(const Parser *p, const Token *token)
{
    const Token *first = token;
    while (first > p->tokens.items &&
           first[-1].at.start == token->at.start) /* one that we made up */
        first--;
    return first == p->tokens.items ||
           source_line(p->c, first[-1].at) < source_line(p->c, token->at);
}

/* Of the token's line. */
static int indentation(const Parser *p, const Token *token)
{
    return (int)strspn(source_text(p->c, source_line_span(p->c, token->at).start), " \t");
}

static Token made_up(int kind, const char *text, int offset, int depth)
{
    return (Token){kind, {offset, offset}, depth, (int)strlen(text), text};
}

void balance_braces(Parser *p)
{
    __typeof__(p->tokens) balanced = {0};
    LIST(int) open = {0}; /* the indentation of each brace */
    int missing = p->depth, indent = 0;
    for (const Token *token = p->tokens.items; token < p->tokens.items + p->tokens.count; token++) {
        const bool is_last = token->kind == TOK_YYEOF, is_first = begins_line(p, token);
        const int offset = is_last ? p->source->start + p->source->length : token->at.start;
        indent = is_first ? indentation(p, token) : indent;
        while (open.count &&
               (is_last || (is_first && missing > 0 &&
                            open.items[open.count - 1] >= indent + (token->kind == '}')))) {
            LIST_PUSH(&p->c->arena, balanced, made_up('}', "}", offset, --open.count));
            missing--;
        }
        if (token->kind == '}' && !open.count)
            continue;
        open.count -= token->kind == '}';
        LIST_PUSH(&p->c->arena, balanced, *token);
        balanced.items[balanced.count - 1].depth = open.count;
        if (token->kind == '{')
            LIST_PUSH(&p->c->arena, open, indent);
    }
    p->tokens = balanced;
}

/* The token after the item that begins at `first`. */
static int item_end(const Parser *p, int first)
{
    const Token *start = &p->tokens.items[first], *token = start + 1;
    const int indent = indentation(p, start);
    if (start->kind == '}') /* the strand's own, when the error comes just after it */
        return first + 1;
    for (; token->kind != TOK_YYEOF && token->depth >= start->depth; token++) {
        if (token->depth > start->depth || token->kind == '}' || token->kind == TOK_ELSE)
            continue;
        if (token[-1].kind == ';' ||
            (begins_line(p, token) && (token[-1].kind == '}' || indentation(p, token) <= indent)))
            break;
    }
    return (int)(token - p->tokens.items);
}

static void insert(Parser *p, int index, Token token)
{
    LIST_PUSH(&p->c->arena, p->tokens, token);
    Token *place = &p->tokens.items[index];
    memmove(place + 1, place, (size_t)(p->tokens.count - 1 - index) * sizeof token);
    *place = token;
}

static void drop(Parser *p, int first, int end)
{
    memmove(&p->tokens.items[first], &p->tokens.items[end],
            (size_t)(p->tokens.count - end) * sizeof(Token));
    p->tokens.count -= end - first;
}

/* It stands as late as it can, so that the cursor is still inside the item. */
static void end_item_before(Parser *p, int index)
{
    const Token last = p->tokens.items[index - 1], next = p->tokens.items[index];
    const int line_end = source_line_span(p->c, last.at).end;
    const bool shares_line = next.kind != TOK_YYEOF && next.at.start < line_end;
    insert(p, index, made_up(';', ";", shares_line ? next.at.start : line_end, last.depth));
}

/* Makes `real x = ...` into `real x = nan;`, which still declares x. False if that is no cure. */
static bool replace_value(Parser *p, int first, int end, int culprit)
{
    const int depth = p->tokens.items[first].depth;
    int value = first + 1;
    while (value <= end && p->tokens.items[value - 1].kind != '=')
        value++;
    if (value > end || value > culprit)
        return false;
    const Token equals = p->tokens.items[value - 1];
    if (equals.depth != depth)
        return false;
    end_item_before(p, end);
    drop(p, value, end);
    insert(p, value, made_up(TOK_NAN, "nan", equals.at.end, depth));
    return true;
}

bool parser_mend(Parser *p, Span list)
{
    const Token *tokens = p->tokens.items;
    const int culprit = p->next - 1;
    int first = culprit;
    while (first > 0 && tokens[first - 1].at.end > list.end)
        first--;
    if (tokens[first].kind != '}' && tokens[first].depth < list_depth(p, list.start))
        first--; /* to a `}` that we made up, which takes no room */
    if (p->stopped || ++p->mends > MOST_MENDS || tokens[first].kind == TOK_YYEOF)
        return false;
    p->next = first;
    const int end = item_end(p, first);
    /* An item that is whole still waits to see if an `else` or a `;` follows. */
    const bool is_whole =
        culprit == end && (tokens[end - 1].kind == '}' || tokens[end - 1].kind == ';');
    if (p->lacks_ending && culprit == end)
        end_item_before(p, end);
    else if (is_whole && tokens[end].kind != TOK_YYEOF && tokens[end].kind != '}')
        drop(p, end, item_end(p, end));
    else if (!replace_value(p, first, end, culprit))
        drop(p, first, end);
    p->lacks_ending = false;
    return true;
}
