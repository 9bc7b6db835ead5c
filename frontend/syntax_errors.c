/* frontend/syntax_errors.c: wording a syntax error, and finding where to go on from. */
#include "frontend/parsing.h"

#include "frontend/parser.h"
#include "frontend/spelling.h"
#include "support/diag.h"
#include "support/limits.h"

typedef struct {
    const char *word;
    int version; /* in which the word is foreign; 0 for both */
    const char *hint;
} ForeignWord;

#define NEEDS_2 "start the file with `#version 2.0`"

static const ForeignWord foreign_words[] = {
    {"const", 1, "`const` belongs to version 2.0: " NEEDS_2},
    {"initialize", 1, "`initialize` blocks belong to version 2.0: " NEEDS_2},
    {"start", 1, "`start` blocks belong to version 2.0: " NEEDS_2},
    {"create_array", 1, "version 1.0 writes `initially [ ... ];`; or " NEEDS_2},
    {"create_collection", 1, "version 1.0 writes `initially { ... };`; or " NEEDS_2},
    {"load_image", 1, "version 1.0 writes `image(...)`; or " NEEDS_2},
    {"load_sequence", 1, "version 1.0 writes `load(...)`; or " NEEDS_2},
    {"mat2", 1, "version 1.0 writes `tensor[2,2]`; or " NEEDS_2},
    {"mat3", 1, "version 1.0 writes `tensor[3,3]`; or " NEEDS_2},
    {"mat4", 1, "version 1.0 writes `tensor[4,4]`; or " NEEDS_2},
    {"..", 1, "version 1.0 has ranges only in `initially`; for more, " NEEDS_2},
    {"global", 2, "`global` belongs to version 1.0; version 2.0 writes `update { ... }`"},
    {"initially", 2,
     "`initially` belongs to version 1.0; version 2.0 writes `create_array { ... }` or "
     "`create_collection { ... }`"},
    {"load", 2, "`load` belongs to version 1.0; version 2.0 has `load_image` and `load_sequence`"},
    {"for", 0, "the only loop is `foreach (int i in sequence) { ... }`"},
    {"while", 0, "there is no `while`: use `foreach`, or take one turn in each `update`"},
    {"break", 0, "there is no `break`; `continue` leaves the whole method"},
    {"void", 0, "there is no `void`: every function returns a value"},
    {"float", 0, "the floating-point type is `real`"},
    {"double", 0, "the floating-point type is `real`; the option --double makes it 64 bits"},
    {"and", 0, "\"and\" is written &&"},
    {"or", 0, "\"or\" is written ||"},
    {"not", 0, "\"not\" is written !"},
};

const char *foreign_word_hint(const char *word, int version)
{
    for (size_t i = 0; i < sizeof foreign_words / sizeof *foreign_words; i++) {
        const ForeignWord *w = &foreign_words[i];
        if ((w->version == 0 || w->version == version) && strcmp(w->word, word) == 0)
            return w->hint;
    }
    return NULL;
}

void report_wrong_version(Compiler *c, Span at, int version, const char *what, const char *instead)
{
    diag_error(c, at, "version", "%s belongs to version %d.0, but this program is version %d.0",
               what, version, 3 - version);
    if (instead)
        diag_note(c, at, "version %d.0 writes %s%s", 3 - version, instead,
                  version == 2 ? "; or " NEEDS_2 : "");
    else if (version == 2)
        diag_note(c, at, NEEDS_2);
}

void report_complaints(Parser *p, int up_to)
{
    for (; p->complained < p->complaints.count; p->complained++) {
        const Complaint *complaint = &p->complaints.items[p->complained];
        if (complaint->at.start >= up_to)
            return;
        diag_error(p->c, complaint->at, complaint->name, "%s", complaint->text);
        if (complaint->hint)
            diag_note(p->c, complaint->at, "%s", complaint->hint);
    }
}

/* The tokens that the parser could have taken, by their names in the grammar. */
typedef struct {
    const char *const *names;
    int count;
} Expected;

static bool expects(Expected expected, const char *name)
{
    for (int i = 0; i < expected.count; i++)
        if (strcmp(expected.names[i], name) == 0)
            return true;
    return false;
}

/* Operators and suffixes may follow any operand, so only what would end it is worth naming. */
static const char *describe_expected(Arena *a, Expected expected)
{
    static const char *const phrases[][2] = {
        {"function", "a declaration"}, {"output", "a state variable or a method"},
        {"return", "a statement"},     {"zeros", "an expression"},
        {"tensor", "a type"},
    };
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++)
        if (expects(expected, phrases[i][0]))
            return phrases[i][1];
    if (expects(expected, "+="))
        return "`=` for an assignment, or a name for a declaration";
    if (expects(expected, "a name"))
        return "a name";
    bool after_operand = expects(expected, "&&");
    const char *text = NULL;
    for (int i = 0; i < expected.count; i++) {
        const char *name = expected.names[i];
        bool quoted = name[0] == '\'', phrase = strchr(name, ' ') != NULL;
        bool ends = quoted ? strchr(";,)]}|", name[1]) != NULL
                           : phrase || !strcmp(name, "else") || !strcmp(name, "..");
        if (after_operand && !ends)
            continue;
        if (!phrase)
            name = quoted ? arena_format(a, "`%c`", name[1]) : arena_format(a, "`%s`", name);
        text = text ? arena_format(a, "%s or %s", text, name) : name;
    }
    return text ? text : "something else";
}

static bool is_name(const Token *token)
{
    return token->kind == TOK_NAME || token->kind == TOK_ACTOR;
}

/* The innermost bracket that is still open at `found`, or NULL. */
static const Token *open_bracket(const Parser *p, const Token *found)
{
    int closed = 0;
    for (int i = (int)(found - p->tokens.items) - 1; i >= 0; i--) {
        int kind = p->tokens.items[i].kind;
        closed += kind == ')' || kind == ']' || kind == '}';
        if ((kind == '(' || kind == '[' || kind == '{') && closed-- == 0)
            return &p->tokens.items[i];
    }
    return NULL;
}

static bool starts_item(const Parser *p, const Token *token)
{
    return token == p->tokens.items || token[-1].kind == ';' || token[-1].kind == '{' ||
           token[-1].kind == '}';
}

/* The name that begins the statement or declaration around `found`, unless it is being assigned. */
static const Token *leading_name(const Parser *p, const Token *found)
{
    const Token *open = open_bracket(p, found), *first = found;
    if (open && open > p->tokens.items && is_name(open - 1) && starts_item(p, open - 1))
        first = open - 1;
    while (!starts_item(p, first))
        first--;
    bool leads =
        first->kind == TOK_NAME && first[1].kind != '=' && first[1].kind != TOK_UPDATE_WITH;
    return leads ? first : NULL;
}

static const char *misspelt_keyword_hint(Parser *p, const char *word)
{
    static const char *const keywords[] = {
        "const",     "continue",   "create_array", "create_collection",
        "field",     "foreach",    "function",     "global",
        "image",     "initialize", "initially",    "input",
        "kernel",    "output",     "print",        "return",
        "stabilize", "strand",     "update",
    };
    Correction nearest = correction_start(word);
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++)
        if (!foreign_word_hint(keywords[i], p->version))
            correction_consider(&nearest, keywords[i]);
    return nearest.best ? arena_format(&p->c->arena, "did you mean `%s`?", nearest.best) : NULL;
}

/* A misspelt keyword, or one such as `while` or the other version's `initially`, reads as a name,
 * so the parser fails only a little later. False if that is not what happened. */
static bool report_false_keyword(Parser *p, const Token *found)
{
    const Token *word = leading_name(p, found);
    const char *hint = word ? foreign_word_hint(word->text, p->version) : NULL;
    if (word && !hint && word[1].kind != '[')
        hint = misspelt_keyword_hint(p, word->text);
    if (!hint)
        return false;
    diag_error(p->c, word->at, "syntax", "`%s` is not a keyword in version %d.0", word->text,
               p->version);
    diag_note(p->c, word->at, "%s", hint);
    return true;
}

static const char *hint_from_symbols(Parser *p, const Token *found, Expected expected)
{
    int before = found > p->tokens.items ? found[-1].kind : 0;
    bool wants_operand = expects(expected, "zeros"), wants_assignment = expects(expected, "+=");
    if ((is_name(found) || found->kind == TOK_TO) && foreign_word_hint(found->text, p->version))
        return foreign_word_hint(found->text, p->version);
    if (found->kind == TOK_OR && (wants_operand || expects(expected, "'|'")))
        return "`||` is always \"or\": write a norm as `|x|`, and space nested ones, `| |x| - 1 |`";
    if (found->kind == '-' && before == '^')
        return "a negative exponent needs parentheses: `x^(-1)`";
    if (wants_operand && before == TOK_PRODUCT && !strcmp(found->text, "*"))
        return "a power is written `x^y`";
    if (before == TOK_DERIVATIVE && found->kind == TOK_PRODUCT)
        return "there may be no space inside `∇⊗`, `∇•` and `∇×`";
    if (wants_assignment && found->kind == '(')
        return "a call cannot stand as a statement: assign its result to a variable";
    if (wants_assignment && found->kind == '.')
        return "a strand assigns only its own state, by plain names; a component is `v[0]`";
    if (wants_assignment && (found->kind == '+' || found->kind == '-'))
        return "to count up or down, write `i += 1;` or `i -= 1;`";
    if (found->kind == '=' && expects(expected, "=="))
        return "equality is tested with `==`";
    if (found->kind == '#' && expects(expected, "function"))
        return "a comment starts with `//`";
    if (expects(expected, "function") && found->kind == TOK_OUTPUT)
        return "outputs are declared inside the strand";
    if (found->kind == TOK_INPUT || found->kind == TOK_CONST || found->kind == TOK_FUNCTION)
        return "inputs, constants and functions are declared at the top level, before the strand";
    bool is_keyword = found->kind != TOK_STRING && found->text[0] >= 'a' && found->text[0] <= 'z';
    if (is_keyword && !is_name(found) && expects(expected, "a name") &&
        !expects(expected, "tensor"))
        return arena_format(&p->c->arena, "`%s` is a keyword, so it cannot be a name", found->text);
    return NULL;
}

static void note_open_bracket(Parser *p, const Token *found, Expected expected)
{
    const Token *open = open_bracket(p, found);
    if (!open || source_line(p->c, open->at) == source_line(p->c, found->at))
        return;
    if (open->kind == '{' ? p->unbalanced : expects(expected, open->kind == '(' ? "')'" : "']'"))
        diag_note(p->c, open->at, "this `%s` is still open", open->text);
}

void report_unexpected(Parser *p, const char *const *names, int count)
{
    if (p->stopped || p->next - 1 == p->resumed_at)
        return;
    Compiler *c = p->c;
    Expected expected = {names, count};
    const Token *found = &p->tokens.items[p->next - 1];
    if (report_false_keyword(p, found))
        return;
    p->lacks_ending = p->next > 1 && expects(expected, "';'") && !expects(expected, "function") &&
                      !expects(expected, "output") &&
                      (found->kind == '}' || found->kind == TOK_YYEOF ||
                       source_line(c, found[-1].at) < source_line(c, found->at));
    if (p->lacks_ending) {
        Span end = {found[-1].at.end, found[-1].at.end};
        diag_error(c, end, "syntax", "expected `;` after `%s`", source_excerpt(c, found[-1].at));
        return;
    }
    const char *what = found->kind == TOK_YYEOF
                           ? "the end of the text"
                           : arena_format(&c->arena, "`%s`", source_excerpt(c, found->at));
    diag_error(c, found->at, "syntax", "expected %s, but found %s",
               describe_expected(&c->arena, expected), what);
    const char *hint = hint_from_symbols(p, found, expected);
    if (hint)
        diag_note(c, found->at, "%s", hint);
    note_open_bracket(p, found, expected);
}

/* The depth of the items in the list that starts at this offset. */
static int list_depth(const Parser *p, int offset)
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
