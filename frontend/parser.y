/* frontend/parser.y: one grammar for all versions. It takes a little more than any allows, so
 * that another version's syntax and misplaced declarations can be refused by name. */

%define api.pure full
%define api.token.prefix {TOK_}
%define api.location.type {Span}
%define parse.error custom
%define parse.lac full
%locations
%param {Parser *p}
%expect 0

%code requires {
#include "frontend/parsing.h"
}

%union { Syntax *syntax; }

%code {
#include "support/diag.h"
#include "support/limits.h"

#define YYMAXDEPTH (10 * LIMIT_NESTING)
#define YYLLOC_DEFAULT(at, rhs, n) \
    ((at) = (Span){(n) ? YYRHSLOC(rhs, 1).start : YYRHSLOC(rhs, 0).end, YYRHSLOC(rhs, n).end})

#define yylex(value, at, p) parser_next_token(p, &(value)->syntax, at)
#define yyerror(at, p, message) parser_too_deep(p, *(at)) /* the stack is full */

#define LEAF(kind, at) syntax_make(p, kind, at, 0, NULL)
#define NODE(kind, at, ...)                                                         \
    syntax_make(p, kind, at, sizeof((Syntax *[]){__VA_ARGS__}) / sizeof(Syntax *), \
                (Syntax *[]){__VA_ARGS__})
#define RECOVER(list)                                              \
    do {                                                           \
        if (!(p->mending ? parser_mend : parser_recover)(p, list)) \
            YYABORT;                                               \
        yyclearin;                                                 \
        yyerrok;                                                   \
    } while (0)

static void only_in(Parser *p, int version, Span at, const char *what, const char *instead)
{
    if (p->version != version && !p->is_value)
        report_wrong_version(p->c, at, version, what, instead);
}

static void only_recent(Parser *p, Span at, const char *what)
{
    if (!p->revision)
        report_too_recent(p->c, at, what);
}
}

%token <syntax> NAME "a name" INT "an integer" REAL "a real number" STRING "a string"
%token <syntax> BOOL "true" TYPE "a type" NUMBER_TYPE "real"
%token <syntax> ACTOR "actor" CREATE_ARRAY "create_array" CREATE_COLLECTION "create_collection"
%token <syntax> GLOBAL "global" IMAGE "image" INITIALIZE "initialize" INITIALLY "initially"
%token <syntax> LOAD "load" STABILIZE "stabilize" START "start" UPDATE "update"
%token CONST "const" CONTINUE "continue" DIE "die" ELSE "else" FIELD "field" FOREACH "foreach"
%token FUNCTION "function" IDENTITY "identity" IF "if" IN "in" INPUT "input" KERNEL "kernel"
%token NAN "nan" NEW "new" OUTPUT "output" PRINT "print" RETURN "return" STRAND "strand"
%token TENSOR "tensor" ZEROS "zeros" BREAK "break" WHILE "while" IMPORT "import"
%token <syntax> UPDATE_WITH "+=" COMPARE "==" AND "&&" OR "||" PRODUCT "*" RANGE TO ".."
%token <syntax> COMPOSE DERIVATIVE '+' '-' '^' '@' ':' '!' '=' '|'
%token VALUE /* never scanned: it makes the text one expression, not a program */

%type <syntax> declarations declaration global_type value description parameters parameter_list
%type <syntax> parameter members member method body creation spawn ranges range iterators iterator
%type <syntax> type builtin_type base_type shape suffixes suffix indices index
%type <syntax> block statements statement variable assigner
%type <syntax> expr binary power postfix derived primary comprehension arguments exprs name
%type <syntax> generator names

%precedence "if" "nan"
%precedence "else" '['
%nonassoc RANGE
%left "||"
%left "&&"
%left "=="
%left '+' '-' '@'
%left "*" ':'
%left COMPOSE
%precedence '!'

%%

text:
  declarations { p->result = $1; p->result->at = @1; }
| VALUE expr   { p->result = $2; }
;

/* Declarations */

declarations:
  %empty                   { $$ = LEAF(SYN_LIST, @$); }
| declarations declaration { $$ = syntax_add(p, $1, $2); }
| declarations error       { $$ = $1; @$ = @1; RECOVER(@1); }
;

declaration:
  "import" name ';'                       { $$ = NODE(SYN_IMPORT, @$, $2); }
| "import" STRING ';'                     { $$ = NODE(SYN_IMPORT, @$, $2); }
| "const" type name value ';'             { $$ = NODE(SYN_CONSTANT, @$, $2, $3, $4); }
| "input" type name description value ';' { $$ = NODE(SYN_INPUT, @$, $2, $3, $5, $4); }
| global_type name value ';'              { $$ = NODE(SYN_VARIABLE, @$, $1, $2, $3); }
| "output" variable {
      only_recent(p, @1, "an output outside the strand");
      $$ = syntax_from(p, SYN_OUTPUT, @$, NULL, $2);
  }
| global_type name '(' name ')' '=' expr ';' {
      only_in(p, 2, @2, "a field function", NULL);
      $$ = NODE(SYN_FIELD_FUNCTION, @$, $1, $2, $7, $4);
  }
| "function" type name parameters body { $$ = NODE(SYN_FUNCTION, @$, $2, $3, $4, $5); }
| "function" type name parameters '=' expr ';' {
      $$ = NODE(SYN_FUNCTION, @$, $2, $3, $4, NODE(SYN_RETURN, @6, $6));
  }
| strand name parameters '{' members '}' semicolon { $$ = NODE(SYN_STRAND, @$, $2, $3, $5); }
| "global" body { $$ = NODE(SYN_UPDATE, @$, $1, $2); }
| method {
      if ($1->kind == SYN_UPDATE)
          only_in(p, 2, part($1, 0)->at, "a global `update` block", "`global { ... }`");
      $$ = $1;
  }
| creation
;

/* Here `actor` is a keyword, so it cannot name a type. */
global_type:
  builtin_type
| NAME suffixes { $$ = NODE(SYN_SEQUENCE_TYPE, @$, $1, $2); }
;

strand: "strand" | "actor" { (void)$1; };

value:       %empty { $$ = NULL; } | '=' expr       { $$ = $2; };
description: %empty { $$ = NULL; } | '(' STRING ')' { $$ = $2; };

parameters:
  '(' ')'                { $$ = LEAF(SYN_LIST, @$); }
| '(' parameter_list ')' { $$ = $2; }
;

parameter_list:
  parameter                    { $$ = NODE(SYN_LIST, @$, $1); }
| parameter_list ',' parameter { $$ = syntax_add(p, $1, $3); }
;

parameter: type name { $$ = NODE(SYN_VARIABLE, @$, $1, $2, NULL); };

members:
  %empty         { $$ = LEAF(SYN_LIST, @$); }
| members member { $$ = syntax_add(p, $1, $2); }
| members error  { $$ = $1; @$ = @1; RECOVER(@1); }
;

member:
  variable
| "output" variable { $$ = syntax_from(p, SYN_OUTPUT, @$, NULL, $2); }
| method
;

method:
  "initialize" body { $$ = NODE(SYN_INITIALIZE, @$, $1, $2); }
| "start" body      { $$ = NODE(SYN_START, @$, $1, $2); }
| "update" body     { $$ = NODE(SYN_UPDATE, @$, $1, $2); }
| "stabilize" body  { $$ = NODE(SYN_ON_STABILIZE, @$, $1, $2); }
;

body: block semicolon { $$ = $1; };

semicolon:
  %empty
| ';' { only_in(p, 2, @1, "a `;` after a block", NULL); }
;

creation:
  "initially" '[' spawn '|' ranges ']' ';' { $$ = NODE(SYN_ARRAY, @$, $1, $3, $5); }
| "initially" '{' spawn '|' ranges '}' ';' { $$ = NODE(SYN_COLLECTION, @$, $1, $3, $5); }
| "create_array" '{' spawn '|' iterators '}' semicolon { $$ = NODE(SYN_ARRAY, @$, $1, $3, $5); }
| "create_collection" '{' spawn '|' iterators '}' semicolon {
      $$ = NODE(SYN_COLLECTION, @$, $1, $3, $5);
  }
;

spawn: name '(' arguments ')' { $$ = syntax_from(p, SYN_APPLY, @$, $1, $3); };

ranges:
  range            { $$ = NODE(SYN_LIST, @$, $1); }
| ranges ',' range { $$ = syntax_add(p, $1, $3); }
;

range:
  name "in" expr ".." expr {
      Span at = {@3.start, @5.end};
      $$ = NODE(SYN_ITERATOR, @$, $1, NODE(SYN_OPERATOR, at, $4, $3, $5));
  }
;

iterators:
  iterator               { $$ = NODE(SYN_LIST, @$, $1); }
| iterators ',' iterator { $$ = syntax_add(p, $1, $3); }
;

iterator: name "in" expr { $$ = NODE(SYN_ITERATOR, @$, $1, $3); };

/* Types */

type:
  builtin_type
| name suffixes { $$ = NODE(SYN_SEQUENCE_TYPE, @$, $1, $2); }
;

builtin_type:
  base_type suffixes                 { $$ = NODE(SYN_SEQUENCE_TYPE, @$, $1, $2); }
| "image" '(' expr ')' shape         { $$ = NODE(SYN_IMAGE_TYPE, @$, $3, $5); }
| "kernel" '#' INT                   { $$ = NODE(SYN_KERNEL_TYPE, @$, $3); }
| "field" '#' INT '(' expr ')' shape { $$ = NODE(SYN_FIELD_TYPE, @$, $3, $5, $7); }
| "field" '(' expr ')' shape {
      only_in(p, 2, @$, "a field type with no continuity", "`field#k(d)[...]`");
      $$ = NODE(SYN_FIELD_TYPE, @$, NULL, $3, $5);
  }
;

base_type:
  TYPE
| NUMBER_TYPE
| "tensor" shape { $$ = NODE(SYN_TENSOR_TYPE, @$, $2); }
;

shape: '[' arguments ']' { $$ = syntax_from(p, SYN_LIST, @$, NULL, $2); };

/* `S[3] xs;` and `v[3] = e;` begin alike, so types and assignments share their brackets. */
suffixes:
  %empty          { $$ = LEAF(SYN_LIST, @$); }
| suffixes suffix { $$ = syntax_add(p, $1, $2); }
;

suffix:
  '[' ']'         { $$ = LEAF(SYN_SQUARE, @$); }
| '[' indices ']' { $$ = syntax_from(p, SYN_SQUARE, @$, NULL, $2); }
| '{' '}'         { $$ = LEAF(SYN_CURLY, @$); }
| '{' expr '}'    { $$ = NODE(SYN_CURLY, @$, $2); }
;

indices:
  index             { $$ = NODE(SYN_LIST, @$, $1); }
| indices ',' index { $$ = syntax_add(p, $1, $3); }
;

index: expr | ':' { $$ = LEAF(SYN_COLON, @$); };

/* Statements */

block: '{' statements '}' { $$ = $2; $$->at = @$; };

statements:
  %empty               { $$ = LEAF(SYN_BLOCK, @$); }
| statements statement { $$ = syntax_add(p, $1, $2); }
| statements error     { $$ = $1; @$ = @1; RECOVER(@1); }
;

statement:
  block
| variable
| name suffixes assigner expr ';'              { $$ = NODE(SYN_ASSIGN, @$, $1, $2, $3, $4); }
| "if" '(' expr ')' statement %prec "if"       { $$ = NODE(SYN_IF, @$, $3, $5, NULL); }
| "if" '(' expr ')' statement "else" statement { $$ = NODE(SYN_IF, @$, $3, $5, $7); }
| "foreach" '(' type iterator ')' statement {
      if ($6->kind != SYN_BLOCK)
          only_in(p, 1, @6, "a `foreach` body without braces", "`foreach (...) { ... }`");
      $$ = NODE(SYN_FOREACH, @$, $3, $4, $6);
  }
| "while" '(' expr ')' block { $$ = NODE(SYN_WHILE, @$, $3, $5); }
| "print" '(' arguments ')' ';' {
      if ($3->parts.count == 0)
          only_in(p, 2, @$, "a `print` with no arguments", NULL);
      $$ = syntax_from(p, SYN_PRINT, @$, NULL, $3);
  }
| "new" spawn ';'   { $$ = syntax_from(p, SYN_NEW, @$, NULL, $2); }
| "return" expr ';' { $$ = NODE(SYN_RETURN, @$, $2); }
| "stabilize" ';'   { $$ = LEAF(SYN_STABILIZE, @$); }
| "die" ';'         { $$ = LEAF(SYN_DIE, @$); }
| "continue" ';'    { $$ = LEAF(SYN_CONTINUE, @$); }
| "break" ';'       { $$ = LEAF(SYN_BREAK, @$); }
;

variable: type name value ';' { $$ = NODE(SYN_VARIABLE, @$, $1, $2, $3); };

assigner: '=' | "+=";

/* Expressions */

expr:
  binary
| binary "if" expr "else" expr { $$ = NODE(SYN_CONDITIONAL, @$, $1, $3, $5); }
;

binary:
  power
| binary RANGE binary  { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary "||" binary   { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary "&&" binary   { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary "==" binary   { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary '+' binary    { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary '-' binary    { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary '@' binary    { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary "*" binary    { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| binary ':' binary    { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
| '!' binary           { $$ = NODE(SYN_OPERATOR, @$, $1, $2); }
| '-' binary %prec '!' { $$ = NODE(SYN_OPERATOR, @$, $1, $2); }
| '+' binary %prec '!' {
      if (!p->is_value)
          diag_error(p->c, @1, "syntax", "expected an expression, but found `+`");
      $$ = $2;
  }
| binary COMPOSE binary {
      only_in(p, 2, @2, "composition", NULL);
      $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3);
  }
;

power:
  postfix
| postfix '^' power { $$ = NODE(SYN_OPERATOR, @$, $2, $1, $3); }
;

postfix:
  derived
| postfix '(' arguments ')' { $$ = syntax_from(p, SYN_APPLY, @$, $1, $3); }
| postfix comprehension     { $$ = NODE(SYN_APPLY_BRACES, @$, $1, $2); }
| postfix suffix            { $$ = NODE(SYN_INDEX, @$, $1, $2); }
| postfix '.' name          { $$ = NODE(SYN_MEMBER, @$, $1, $3); }
;

derived:
  primary
| DERIVATIVE derived { $$ = NODE(SYN_OPERATOR, @$, $1, $2); }
;

primary:
  name | INT | REAL | STRING | BOOL
| "nan"                    { $$ = NODE(SYN_NAN, @$, NULL); }
| "nan" shape              { $$ = NODE(SYN_NAN, @$, $2); }
| "zeros" shape            { $$ = NODE(SYN_ZEROS, @$, $2); }
| "identity" '[' expr ']'  { $$ = NODE(SYN_IDENTITY, @$, $3); }
| NUMBER_TYPE '(' expr ')' { $$ = NODE(SYN_APPLY, @$, $1, $3); }
| "load" '(' expr ')'      { $$ = NODE(SYN_LOAD, @$, $1, $3); }
| "image" '(' expr ')' {
      only_in(p, 1, @1, "loading with `image`", "`load_image`");
      $$ = NODE(SYN_LOAD, @$, $1, $3);
  }
| name '#' INT {
      only_in(p, 2, @$, "changing a kernel's continuity", NULL);
      $$ = NODE(SYN_SMOOTHED, @$, $1, $3);
  }
| '(' expr ')'      { $$ = $2; }
| '|' expr '|'      { $$ = NODE(SYN_OPERATOR, @$, $1, $2); }
| '[' exprs ']'     { $$ = syntax_from(p, SYN_TENSOR, @$, NULL, $2); }
| '{' arguments '}' { $$ = syntax_from(p, SYN_SEQUENCE, @$, NULL, $2); }
| comprehension {
      only_in(p, 2, @$, "a comprehension on its own", "`sum { e | x in s }` and the like");
      $$ = $1;
  }
;

comprehension:
  '{' expr '|' generator '}' { $$ = NODE(SYN_COMPREHENSION, @$, $2, $4, NULL); }
| '{' expr '|' generator ',' expr '}' {
      only_recent(p, @6, "a test in a comprehension");
      $$ = NODE(SYN_COMPREHENSION, @$, $2, $4, $6);
  }
;

generator:
  iterator
| '(' names ')' "in" expr { $$ = NODE(SYN_ITERATOR, @$, $2, $5); }
;

names:
  name           { $$ = NODE(SYN_LIST, @$, $1); }
| names ',' name { $$ = syntax_add(p, $1, $3); $$->at = @$; }
;

arguments: %empty { $$ = LEAF(SYN_LIST, @$); } | exprs;

exprs:
  expr           { $$ = NODE(SYN_LIST, @$, $1); }
| exprs ',' expr { $$ = syntax_add(p, $1, $3); }
;

name: NAME | "actor";

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *p)
{
    yysymbol_kind_t kinds[YYNTOKENS];
    const char *names[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
    for (int i = 0; i < count; i++)
        names[i] = yysymbol_name(kinds[i]);
    report_unexpected(p, names, count);
    return 0;
}
