/* frontend/syntax_errors.c: wording a syntax error, and guessing at its cure. */
#include "frontend/parsing.h"

#include "frontend/parser.h"
#include "frontend/spelling.h"
#include "support/diag.h"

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
    int before = token == p->tokens.items ? ';' : token[-1].kind;
    bool is_arm = before == ')' || (before == TOK_ELSE && !strcmp(token->text, "break"));
    return before == ';' || before == '{' || before == '}' || (is_arm && is_name(token));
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
    diag_error(p->c, word->at, "syntax", "`%s` is not a keyword in version %d.%d", word->text,
               p->version, p->revision);
    diag_note(p->c, word->at, "%s", hint);
    return true;
}

static const char *directive_hint(const Token *hash)
{
    const char *word = hash[1].at.start == hash->at.end ? hash[1].text : "";
    if (!strcmp(word, "include") || !strcmp(word, "import"))
        return "version 2.1 reads a module with `import name;` or `import \"file.diderot\";`";
    if (!strcmp(word, "define"))
        return "there are no macros; a constant is `const int N = 3;`";
    if (!strcmp(word, "ifdef") || !strcmp(word, "ifndef") || !strcmp(word, "if") ||
        !strcmp(word, "endif"))
        return "there is no preprocessor; test a `const` with `if`, and set it with --CNAME=VALUE";
    return "a comment starts with `//`";
}

static const char *iterator_hint(const Parser *p, const Token *found, Expected expected)
{
    int before = found > p->tokens.items ? found[-1].kind : 0;
    if (found->kind == '(' && expects(expected, "a name") && (before == '|' || before == ','))
        return "to range over an image here, make a sequence first: "
               "`int[2][] cells = { {i, j} | (i, j) in img };`";
    if (before != TOK_NAME || !expects(expected, "in"))
        return NULL;
    if (found[-2].kind == '|' && found->kind == ',')
        return "an image's indices stand in parentheses: `(i, j) in img`";
    if (found[-2].kind == ',')
        return "strands are created with no test; in version 2.1, filter first: "
               "`int[] kept = { i | i in s, test };`";
    return NULL;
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
    if (found->kind == '#' && (expects(expected, "function") || starts_item(p, found)))
        return directive_hint(found);
    if (found->kind == TOK_OUTPUT)
        return "outputs are declared at the top level, or among the strand's state";
    if (found->kind == TOK_INPUT || found->kind == TOK_CONST || found->kind == TOK_FUNCTION)
        return "inputs, constants and functions are declared at the top level, before the strand";
    bool is_keyword = found->kind != TOK_STRING && found->text[0] >= 'a' && found->text[0] <= 'z';
    if (is_keyword && !is_name(found) && expects(expected, "a name") &&
        !expects(expected, "tensor"))
        return arena_format(&p->c->arena, "`%s` is a keyword, so it cannot be a name", found->text);
    if (before == ')' && expected.count == 1 && expects(expected, "'{'"))
        return "this body needs braces";
    return iterator_hint(p, found, expected);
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
