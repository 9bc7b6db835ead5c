%top{
/* frontend/lexer.l: the tokens of all versions. The text is known to be UTF-8. */
#include "frontend/parsing.h"

#include "frontend/parser.h"
}

%option reentrant
%option 8bit nodefault never-interactive noyywrap noinput nounput

%{
#define YY_DECL static int scan_tokens(Parser *p, yyscan_t yyscanner)
#define YY_USER_ACTION p->scanned = (Span){p->scanned.end, p->scanned.end + (int)yyleng};
%}

SPACE    [ \t\n\v\f\r]
GREEK    \xce[\x86\x88-\x8a\x8c\x8e-\xa1\xa3-\xbf]|\xcf[\x80-\xb5\xb7-\xbf]
LETTER   [a-zA-Z]|{GREEK}
NAME     {LETTER}({LETTER}|[0-9_'])*
DIGITS   [0-9]+
EXPONENT [eE][-+]?{DIGITS}
DOT      "•"|"⋅"
QUOTED   \"([^"\\\r\n]|\\[^\r\n])*
COMMENT  "/*"([^*]|"*"+[^*/])*
CURLY    "“"|"”"|"„"
UNCURLY  [^"\r\n\xe2]|\xe2[^\x80]|\xe2\x80[^\x9c-\x9e]
ANY      .|[\xc0-\xff][\x80-\xbf]+

%%

{SPACE}+            ;
"//"[^\r\n]*        |
{COMMENT}"*"+"/"    LIST_PUSH(&p->c->arena, p->source->comments, p->scanned);
{COMMENT}"*"*       token_refuse(p, 2, "unclosed", "this comment is never closed", "end it with */");

"#version"({SPACE}+[0-9][0-9A-Za-z.]*)? token_version(p);

"continue"          token_add(p, TOK_CONTINUE);
"die"               token_add(p, TOK_DIE);
"else"              token_add(p, TOK_ELSE);
"field"             token_add(p, TOK_FIELD);
"foreach"           token_add(p, TOK_FOREACH);
"function"          token_add(p, TOK_FUNCTION);
"identity"          token_add(p, TOK_IDENTITY);
"if"                token_add(p, TOK_IF);
"image"             token_add(p, TOK_IMAGE);
"in"                token_add(p, TOK_IN);
"input"             token_add(p, TOK_INPUT);
"kernel"            token_add(p, TOK_KERNEL);
"nan"               token_add(p, TOK_NAN);
"new"               token_add(p, TOK_NEW);
"output"            token_add(p, TOK_OUTPUT);
"print"             token_add(p, TOK_PRINT);
"return"            token_add(p, TOK_RETURN);
"stabilize"         token_add(p, TOK_STABILIZE);
"strand"            token_add(p, TOK_STRAND);
"tensor"            token_add(p, TOK_TENSOR);
"update"            token_add(p, TOK_UPDATE);
"zeros"             token_add(p, TOK_ZEROS);
"actor"             token_add(p, TOK_ACTOR);
"true"|"false"      token_add(p, TOK_BOOL);
"int"|"real"        token_add(p, TOK_NUMBER_TYPE);
"bool"|"string"     |
"vec"[234]          token_add(p, TOK_TYPE);

"global"            token_add_keyword(p, TOK_GLOBAL, 1);
"initially"         token_add_keyword(p, TOK_INITIALLY, 1);
"load"              token_add_keyword(p, TOK_LOAD, 1);
"const"             token_add_keyword(p, TOK_CONST, 2);
"create_array"      token_add_keyword(p, TOK_CREATE_ARRAY, 2);
"create_collection" token_add_keyword(p, TOK_CREATE_COLLECTION, 2);
"initialize"        token_add_keyword(p, TOK_INITIALIZE, 2);
"load_image"        |
"load_sequence"     token_add_keyword(p, TOK_LOAD, 2);
"mat"[234]          token_add_keyword(p, TOK_TYPE, 2);
"start"             token_add_keyword(p, TOK_START, 2);
"break"             token_add(p, p->revision ? TOK_BREAK : TOK_NAME);
"import"            token_add(p, p->revision ? TOK_IMPORT : TOK_NAME);
"while"             token_add(p, p->revision ? TOK_WHILE : TOK_NAME);

"π"                 token_add(p, TOK_REAL);
"∞"|"inf"           token_add_as(p, TOK_REAL, "inf");
{NAME}              token_add(p, TOK_NAME);
{DIGITS}            token_add(p, TOK_INT);
{DIGITS}"."/[^.0-9] token_add(p, TOK_REAL);
{DIGITS}"."?{EXPONENT} |
[0-9]*"."{DIGITS}{EXPONENT}? token_add(p, TOK_REAL);
{QUOTED}\"          token_add_string(p);
{QUOTED}\\?         { token_refuse(p, 1, "unclosed", "this string is not closed on its line",
                                   "end it with \"; a line break inside a string is written \\n"); }

[-+*/%]"="          token_add(p, TOK_UPDATE_WITH);
"=="|"!="|"<"|">"   |
"<="|">="           token_add(p, TOK_COMPARE);
"&&"                token_add(p, TOK_AND);
"||"                token_add(p, TOK_OR);
".."                token_add(p, p->version == 1 ? TOK_TO : TOK_RANGE);
[*/%]|"⊛"|"×"|"⊗"   token_add(p, TOK_PRODUCT);
{DOT}               token_add_as(p, TOK_PRODUCT, "•");
"∘"                 token_add(p, TOK_COMPOSE);
"∇"("⊗"|"×")?       token_add(p, TOK_DERIVATIVE);
"∇"{DOT}            token_add_as(p, TOK_DERIVATIVE, "∇•");
[-+^@:!=|.#,;()\[\]{}] token_add(p, yytext[0]);

    /* What word processors, PDF files and web pages put in place of our characters. */
"−"                 token_look_alike(p, '-', "a typographic minus", "-");
"‐"|"‑"|"–"|"—"     token_look_alike(p, '-', "a dash", "-");
"·"                 token_look_alike(p, TOK_PRODUCT, "a middle dot", "•");
"∙"|"●"             token_look_alike(p, TOK_PRODUCT, "another kind of bullet", "•");
"∇"("·"|"∙")        token_look_alike(p, TOK_DERIVATIVE, "written with another kind of dot", "∇•");
"∗"|"⁎"|"＊"        token_look_alike(p, TOK_PRODUCT, "a typographic asterisk", "*");
"÷"|"∕"|"⁄"         token_look_alike(p, TOK_PRODUCT, "a typographic division sign", "/");
"⨯"|"✕"|"✖"         token_look_alike(p, TOK_PRODUCT, "another kind of cross", "×");
"⨂"                 token_look_alike(p, TOK_PRODUCT, "another kind of circled cross", "⊗");
"◦"|"○"|"°"         token_look_alike(p, TOK_COMPOSE, "another kind of ring", "∘");
"▽"|"𝛁"|"𝛻"         token_look_alike(p, TOK_DERIVATIVE, "another kind of triangle", "∇");
"≤"                 token_look_alike(p, TOK_COMPARE, "a mathematical sign", "<=");
"≥"                 token_look_alike(p, TOK_COMPARE, "a mathematical sign", ">=");
"≠"                 token_look_alike(p, TOK_COMPARE, "a mathematical sign", "!=");
"∣"|"│"|"‖"|"∥"     token_look_alike(p, '|', "another kind of bar", "|");
"ˆ"                 token_look_alike(p, '^', "an accent", "^");
"…"                 token_look_alike(p, TOK_YYerror, "an ellipsis", "..");
"\xcd\xbe"|"；"     token_look_alike(p, ';', "another kind of semicolon", ";");
"，"                token_look_alike(p, ',', "a wide comma", ",");
"（"                token_look_alike(p, '(', "a wide parenthesis", "(");
"）"                token_look_alike(p, ')', "a wide parenthesis", ")");
"µ"                 token_look_alike(p, TOK_YYerror, "the micro sign", "μ");
"∆"                 token_look_alike(p, TOK_YYerror, "the increment sign", "Δ");
"𝜋"                 token_look_alike(p, TOK_REAL, "an italic pi", "π");
"∇"("²"|"^2")     { token_refuse(p, (int)yyleng, "bad-character", "there is no symbol for the Laplacian",
                                   "write `∇•∇F`, or `trace(∇⊗∇F)`"); }
"²"                 token_look_alike(p, TOK_YYerror, "a superscript", "^2");
"³"                 token_look_alike(p, TOK_YYerror, "a superscript", "^3");
"′"|"’"             token_look_alike(p, TOK_YYerror, "a curly quote or a prime", "'");
"‘"                 token_look_alike(p, TOK_YYerror, "a curly quote", "\"");
{CURLY}{UNCURLY}*({CURLY}|\")? token_look_alike(p, TOK_STRING, "a curly quote", "\"");

{ANY}               token_stray(p);

%%

void scan(Parser *p)
{
    const Source *source = p->source;
    p->scanned = (Span){source->start, source->start};
    yyscan_t scanner;
    if (yylex_init(&scanner) != 0)
        yy_fatal_error("out of memory", NULL);
    yy_scan_bytes(source->text, source->length, scanner);
    scan_tokens(p, scanner);
    yylex_destroy(scanner);

    int end = p->tokens.count ? p->tokens.items[p->tokens.count - 1].at.end : source->start;
    p->scanned = (Span){end, end};
    p->unbalanced |= p->depth != 0;
    token_add(p, TOK_YYEOF);
}
