/* frontend/recovery.c: where parsing goes on from, after a syntax error. */
#include "frontend/parsing.h"

#include "frontend/parser.h"
#include "support/limits.h"
#include "support/source.h"

int list_depth(const Parser *p, int offset)
{
    int low = 0, high = p->tokens.count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (p->tokens.items[middle].at.end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    const Token *opener = &p->tokens.items[low - 1];
    return opener->depth + (opener->kind == '{');
}

/* A `}` may also end a sequence or a type, so it ends an item only if it ends its line. */
static bool ends_item(Parser *p, const Token *token, int depth)
{
    if (token->depth != depth || token[1].kind == TOK_ELSE)
        return false;
    if (token->kind == '}')
        return token[1].kind != ';' &&
               source_line(p->c, token->at) < source_line(p->c, token[1].at);
    return token->kind == ';';
}

bool parser_recover(Parser *p, Span list)
{
    /* When the braces do not match, there is no telling which block anything belongs to. */
    if (p->stopped || p->unbalanced || p->c->error_count > LIMIT_MESSAGES)
        return false;
    const Token *tokens = p->tokens.items;
    int depth = list_depth(p, list.start), at = p->next - 1;
    if (!p->lacks_ending || tokens[at].depth > depth) {
        int parentheses = 0; /* opened while skipping, as in a C `for`, whose `;`s end nothing */
        while (tokens[at].kind != TOK_YYEOF && tokens[at].depth >= depth) {
            const Token *token = &tokens[at++];
            parentheses += (token->kind == '(') - (token->kind == ')');
            if (parentheses <= 0 && ends_item(p, token, depth))
                break;
        }
    }
    if (tokens[at].kind == TOK_YYEOF || at <= p->resumed_at)
        return false;
    p->lacks_ending = false;
    p->next = p->resumed_at = at;
    return true;
}
