/* frontend/syntax.h: a program as it was written, before names and types mean anything. */
#ifndef FRONTEND_SYNTAX_H
#define FRONTEND_SYNTAX_H

#include "support/compiler.h"

/* Each kind is followed by its parts. One marked `?` may be NULL. */
typedef enum {
    SYN_LIST, /* items... */
    SYN_WORD, /* a name, a keyword or an operator, in `text` */

    /* Types. A plain one, such as `vec3` or the strand's name, is a word. */
    SYN_TENSOR_TYPE,   /* list of sizes */
    SYN_IMAGE_TYPE,    /* dimension, list of sizes */
    SYN_KERNEL_TYPE,   /* continuity */
    SYN_FIELD_TYPE,    /* continuity?, dimension, list of sizes */
    SYN_SEQUENCE_TYPE, /* element type, list of brackets */
    SYN_SQUARE,        /* brackets: [expression or colon...] */
    SYN_CURLY,         /* brackets: {expression...} */
    SYN_COLON,

    /* Expressions. A variable is a word, and a literal is in `text`. */
    SYN_BOOL,
    SYN_INT,
    SYN_REAL,
    SYN_STRING,
    SYN_NAN,           /* list of sizes? */
    SYN_ZEROS,         /* list of sizes */
    SYN_IDENTITY,      /* size */
    SYN_SMOOTHED,      /* kernel's name, continuity */
    SYN_LOAD,          /* keyword, file name */
    SYN_OPERATOR,      /* operator, operands... */
    SYN_CONDITIONAL,   /* value, test, other value */
    SYN_APPLY,         /* function or field, arguments... */
    SYN_APPLY_BRACES,  /* function, comprehension */
    SYN_INDEX,         /* expression, brackets */
    SYN_MEMBER,        /* expression, name */
    SYN_TENSOR,        /* items... */
    SYN_SEQUENCE,      /* items... */
    SYN_COMPREHENSION, /* element, iterator, test? */
    SYN_ITERATOR,      /* name or list of indices' names, sequence or image */

    /* Statements. */
    SYN_BLOCK,    /* statements... */
    SYN_VARIABLE, /* type, name, value? */
    SYN_ASSIGN,   /* name, list of brackets, operator, value */
    SYN_IF,       /* test, statement, statement? */
    SYN_FOREACH,  /* type, iterator, statement */
    SYN_WHILE,    /* test, block */
    SYN_PRINT,    /* arguments... */
    SYN_NEW,      /* name, arguments... */
    SYN_RETURN,   /* value */
    SYN_STABILIZE,
    SYN_DIE,
    SYN_CONTINUE,
    SYN_BREAK,

    /* Declarations. The first four begin as a SYN_VARIABLE does. */
    SYN_CONSTANT,       /* type, name, value? */
    SYN_INPUT,          /* type, name, value?, description? */
    SYN_OUTPUT,         /* type, name, value? */
    SYN_FIELD_FUNCTION, /* type, name, body, parameter's name */
    SYN_FUNCTION,       /* type, name, list of SYN_VARIABLE, statement */
    SYN_STRAND,         /* name, list of SYN_VARIABLE, list of state and methods */
    SYN_INITIALIZE,     /* keyword, block: these four are global blocks or methods */
    SYN_START,
    SYN_UPDATE,
    SYN_ON_STABILIZE,
    SYN_ARRAY, /* keyword, SYN_APPLY of the strand's name, list of iterators */
    SYN_COLLECTION,
    SYN_IMPORT, /* name or string */
} SyntaxKind;

typedef struct Syntax Syntax;
struct Syntax {
    SyntaxKind kind;
    Span at;
    int depth;     /* of the tree below it */
    int length;    /* of `text` */
    bool has_load; /* there is a SYN_LOAD in it */
    const char *text;
    LIST(Syntax *) parts;
};

static inline const Syntax *part(const Syntax *s, int index)
{
    return s->parts.items[index];
}

static inline bool is_word(const Syntax *s, const char *text)
{
    return s->kind == SYN_WORD && strcmp(s->text, text) == 0;
}

typedef struct Module Module;

/* One file of a program: a module, or the program's own. */
struct Module {
    int index; /* in AstProgram.modules */
    const Source *source;
    const Syntax *syntax; /* a list of declarations */
    int version, revision;
    LIST(const Module *) imports;
};

/* The name that a declaration gives to a variable or a function; or NULL. */
static inline const Syntax *declared_name(const Syntax *s)
{
    bool declares = s->kind == SYN_VARIABLE || (s->kind >= SYN_CONSTANT && s->kind <= SYN_FUNCTION);
    return declares ? part(s, 1) : NULL;
}

static inline bool may_stand_in_module(const Syntax *s)
{
    return s->kind == SYN_IMPORT || (declared_name(s) && s->kind != SYN_OUTPUT);
}

/* Whether all of these declarations may. */
bool is_module_syntax(const Syntax *declarations);

/* The first declaration of the name at the top level of the file; or NULL. */
const Syntax *find_declaration(const Module *module, const char *name);

/* The module in the installed library that defines the name; or NULL. */
const char *library_module_with(Compiler *c, const char *name);

/* Parses text that is not in the source file as one expression, giving all of it the place `at`.
 * NULL, after messages that call the text `label`, if it is not one. */
const Syntax *parse_value(Compiler *c, int version, const char *label, const char *text, Span at);

/* Refuses `what`, which only that version has. `instead` is this version's way, or NULL. */
void report_wrong_version(Compiler *c, Span at, int version, const char *what, const char *instead);

/* Refuses `what`, which came with version 2.1. */
void report_too_recent(Compiler *c, Span at, const char *what);

#define NEEDS_RECENT "start the file with `#version 2.1`"

/* Advice for a word that belongs to another version, or to another language; or NULL. */
const char *foreign_word_hint(const char *word, int version);
const char *foreign_function_hint(Arena *a, const char *name);

#endif
