/* frontend/ast.h: a program as the type checker leaves it.
 *
 * Names are resolved to Variable and AstFunction objects, overloads to a Builtin, and every
 * conversion is an EXPR_COERCE: an initialiser, an assigned or returned value, an argument, an
 * element and an arm each have exactly the type that they go to. All versions of the language give
 * the same tree, and a program's modules are merged into it. Operands are evaluated left to right,
 * and no expression assigns anything.
 *
 * "Staged" code is what only the global initialization may run: a comprehension over an image, an
 * EXPR_SAMPLE, a built-in marked STAGED, a conditional that chooses an image, a kernel or a field,
 * an assignment to an image, or a call of a function that is `staged`. It stands in globals'
 * initialisers, in the global `initialize` and in functions, at any depth of loops and of
 * comprehensions over sequences; never in a field function, nor in the element or the test of a
 * comprehension over an image. Those two also never print or load, even through a call. */
#ifndef FRONTEND_AST_H
#define FRONTEND_AST_H

#include "frontend/types.h"
#include "runtime/base/terms.h"
#include "support/compiler.h"

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Variable Variable;
typedef struct AstFunction AstFunction;
typedef LIST(Expr *) Exprs;
typedef LIST(Stmt *) Stmts;
typedef LIST(Variable *) Variables;

typedef enum {
#define BUILTIN(id, ...) BUILTIN_##id,
#include "frontend/builtins.def"
#undef BUILTIN
} Builtin;

typedef enum {
    VAR_CONSTANT,
    VAR_INPUT,
    VAR_GLOBAL,
    VAR_STRAND_PARAM,
    VAR_STATE,
    VAR_PARAM, /* of a function or a field function */
    VAR_LOCAL,
    VAR_ITERATOR, /* of a foreach, a comprehension of any kind, or the creation clause */
} VariableKind;

/* A kernel or field variable gets its value once: from `init`, or, if it is a global or a local of
 * the global `initialize` block, by one assignment on each path through that block, outside any
 * loop. Staged code may assign an image (a global, an input or a local) any number of times, in
 * loops and branches too, with values whose border controls differ. */
struct Variable {
    VariableKind kind;
    int id; /* unique, and below AstProgram.variable_count */
    const char *name;
    Span at; /* of its name where it is declared */
    const Type *type;
    Expr *init;              /* or NULL. An input's default is constant, or is one EXPR_LOAD */
    const char *description; /* of an input; or NULL */
    bool output;             /* state; or a global that is an image or a value with no string */
    bool fixed;              /* an input that --C turned into a VAR_GLOBAL */
    bool used;               /* something reads it */
    bool changes;            /* a method assigns it, or the global `start` or `update` does */
    bool shared;             /* state that an EXPR_STATE reads */
};

typedef enum {
    EXPR_BOOL,           /* flag */
    EXPR_INT,            /* integer, which fits the program's int */
    EXPR_REAL,           /* real, in every component: a literal, π, zeros[σ] or nan[σ] */
    EXPR_STRING,         /* text */
    EXPR_IDENTITY,       /* the type tells the size */
    EXPR_KERNEL,         /* kernel */
    EXPR_NEAREST,        /* the kernel `nearest`, which is no Kernel: it has only one tap */
    EXPR_VARIABLE,       /* variable */
    EXPR_TARGET,         /* in the value of `x[i] op= e`: what x[i] holds before the assignment */
    EXPR_COERCE,         /* operand: int to real; A[n] to B[n] or B[], converting each element; or
                          * a field or a kernel to another continuity, which changes nothing */
    EXPR_BUILTIN,        /* builtin */
    EXPR_CALL,           /* call */
    EXPR_DERIVATIVE,     /* call: grad(f)(x, ...), or grad(grad(f))(x, ...) for an `order` of 2.
                          * f's result and first parameter are tensors; the shape is the result's
                          * and then, `order` times, the parameter's. The checker does not follow x
                          * through f, so it refuses neither a rough probe nor a `blur` there */
    EXPR_PROBE,          /* probe */
    EXPR_CONDITIONAL,    /* conditional. Only staged code has ones that choose
                          * between images, kernels or fields; a function's `return`s may too */
    EXPR_TENSOR,         /* items: [a, b], at least two tensors or fields of one shape */
    EXPR_SEQUENCE,       /* items: {a, b}, of a fixed sequence type; {} may be of a dynamic one */
    EXPR_SLICE,          /* slice: t[i, :] of a tensor or a field */
    EXPR_ELEMENT,        /* element: s[i] of a sequence; the index is not yet checked */
    EXPR_STATE,          /* state: s.x */
    EXPR_COMPREHENSION,  /* comprehension, of a dynamic sequence type */
    EXPR_OVER_IMAGE,     /* over_image: { e | p in img, test }, of a dynamic sequence type. It is
                          * often the operand of an EXPR_REDUCE or of BUILTIN_HISTOGRAM */
    EXPR_SAMPLE,         /* over_image: sample { e | p in img }, of an image type. There is no test,
                          * and the element is a tensor */
    EXPR_REDUCE,         /* reduce */
    EXPR_REDUCE_STRANDS, /* reduce_strands: only in the global `start` and `update`, outside any
                          * loop, comprehension or other such reduction */
    EXPR_TALLY_STRANDS,  /* reduce_strands: `histogram` over strands, standing where those may */
    EXPR_LOAD,           /* operand: the file's name. The type is an image or a dynamic sequence.
                          * Only in inputs' defaults and the global initialization */
    EXPR_FIELD_FUNCTION, /* field_function: only as the whole initialiser of a global */
} ExprKind;

struct Expr {
    ExprKind kind;
    Span at;
    const Type *type;
    union {
        bool flag;
        int64_t integer;
        double real; /* already rounded to the program's precision */
        struct {
            const char *bytes; /* may hold NULs, and is followed by one */
            int length;
        } text;
        Kernel kernel;
        Variable *variable;
        Expr *operand;
        Exprs items;
        struct {
            Builtin id;
            Exprs args;
        } builtin;
        struct {
            AstFunction *function;
            Exprs args;
            int order; /* of an EXPR_DERIVATIVE: at least 1 */
        } call;
        struct {
            Expr *field, *position; /* the position is a real in 1-D */
        } probe;
        struct {
            Expr *test, *then, *otherwise;
        } conditional;
        struct {
            Expr *tensor;
            Exprs indices; /* one for each axis: NULL for `:`, an EXPR_INT that is in range, or any
                            * other int expression, to be checked when it is evaluated */
        } slice;
        struct {
            Expr *sequence, *index;
        } element;
        struct {
            Expr *strand;
            Variable *variable;
        } state;
        struct {
            Variable *variable;
            Expr *sequence; /* fixed or dynamic; often a BUILTIN_RANGE or a BUILTIN_SPHERE */
            Expr *test;     /* or NULL. Where it fails, the element is not evaluated */
            Expr *element;
        } comprehension;
        struct {
            Expr *image;        /* evaluated once, first; only its grid counts */
            Variable *position; /* a real in 1-D, else a vector; NULL if there are `indices` */
            Variables indices;  /* an int for each axis, in the order of size(img); or none */
            Expr *test;         /* as in `comprehension` */
            Expr *element;
        } over_image;
        struct {
            Reduction reduction;
            Expr *sequence; /* fixed or dynamic, of the result's type; often a comprehension. A sum
                             * or a mean may be of tensors, here and over strands */
        } reduce;
        struct {
            Reduction reduction;
            StrandSet set;
            Variable *variable; /* of the strand type */
            Expr *test;         /* as in `comprehension` */
            Expr *element;      /* of the result's type; in a histogram, the bin, an int */
            Expr *length;       /* of a histogram: an int, evaluated once, first */
            Expr *weight;       /* in a histogram: a real, or NULL to count */
        } reduce_strands;
        struct {
            Variable *position;
            Expr *body;
        } field_function;
    };
};

/* One pair of brackets on the left of an assignment. */
typedef struct {
    Span at;
    const Type *of; /* what is indexed: a sequence or, in the last pair only, a tensor */
    Exprs indices;  /* one int for a sequence; for a tensor, as in Expr.slice */
} Subscript;

typedef enum {
    STMT_BLOCK,     /* block */
    STMT_DECLARE,   /* variable, with its `init` if it has one */
    STMT_ASSIGN,    /* assign */
    STMT_IF,        /* branch */
    STMT_FOREACH,   /* loop */
    STMT_WHILE,     /* repeat */
    STMT_BREAK,     /* leaves the innermost STMT_WHILE or STMT_FOREACH */
    STMT_PRINT,     /* args, of value types */
    STMT_NEW,       /* args */
    STMT_RETURN,    /* value */
    STMT_STABILIZE, /* leaves a method; in a global block it acts on all strands, and goes on */
    STMT_DIE,       /* likewise */
    STMT_CONTINUE,  /* leaves the whole method or global block */
} StmtKind;

/* Statements that cannot be reached have been checked, and then dropped. */
struct Stmt {
    StmtKind kind;
    Span at;
    union {
        Stmts block;
        Variable *variable;
        Exprs args;
        Expr *value;
        struct {
            Variable *variable;
            LIST(Subscript) path; /* empty for the whole variable. Evaluated before the value */
            Expr *value;          /* `x op= e` has become `x = x op e`; see also EXPR_TARGET */
        } assign;
        struct {
            Expr *test;
            Stmt *then, *otherwise; /* `otherwise` may be NULL */
        } branch;
        struct {
            Variable *variable;
            Expr *sequence; /* as in Expr.comprehension */
            Stmt *body;
        } loop;
        struct {
            Expr *test;
            Stmt *body;
        } repeat;
    };
};

struct AstFunction {
    int id;           /* its place in AstProgram.functions */
    const char *name; /* not unique, because of overloads and modules */
    Span at;
    Variables params;
    const Type *result;
    Stmt *body;  /* returns on every path, perhaps from `while (true)`. `= e;` is `return e;` */
    bool staged; /* it holds staged code, so only staged code calls it */
};

/* In a program with no strand all of this is zero, as are the creation clause and the global
 * `start` and `update`. */
typedef struct {
    const char *name;
    Span at;
    Variables params;
    Variables state;    /* of value types. One that is no output may still have no value after
                         * `initialize`; it then starts as zero */
    Variable *position; /* `pos`, if the program calls `sphere`; else NULL */
    Stmt *initialize, *start, *update, *stabilize; /* all but `update` may be NULL */
} AstStrand;

typedef struct {
    Variable *variable;
    Expr *sequence; /* fixed or dynamic; always a BUILTIN_RANGE in version 1.0 */
} AstIterator;

typedef struct {
    Span at;
    bool is_array;
    LIST(AstIterator) iterators; /* the last varies fastest */
    Exprs args;
} AstCreation;

/* A constant with no value in the source, which is a size in an image input's shape. */
typedef struct {
    const char *name, *input;
    int dim;
    int others; /* the product of the shape's other sizes */
    int value;  /* 0 if no file told it */
} DataSize;

/* For an editor: a name and where it is declared. A module's name leads to the start of its file.
 */
typedef struct {
    Span at, declared;
} Reference;

/* For an editor: an expression, or the name in a variable's declaration. */
typedef struct {
    Span at;
    const Type *type;
} Typing;

typedef struct Module Module;

typedef struct {
    int version;            /* 1 or 2 */
    int revision;           /* what follows the point: 1 in version 2.1, else 0 */
    LIST(Module *) modules; /* each after those that it imports, and the program's own file last */
    LIST(const char *) input_names; /* of them all. The checker fills in all that follows */
    bool is_module;                 /* the file is no program, so there is nothing to lower */

    /* Each in source order. Constants use only earlier constants, and defaults only constants.
     * Functions that are never called are left out, as is all of a module that is not used. */
    Variables constants, inputs, globals;
    Variables idle_inputs; /* modules' unused inputs: options that are never required or read. One
                            * that comes from a file has no `init` */
    LIST(AstFunction *) functions;
    Stmt *initialize, *start, *update; /* the global blocks; each may be NULL */
    AstStrand strand;
    AstCreation creation;

    LIST(Reference) references; /* those of the program's own file, and every import */
    LIST(Typing) typings;       /* in the program's own file */
    LIST(DataSize) data_sizes;
    int variable_count;
    bool stepped; /* strands must run in super-steps: there is a global `update`, a `new`, a
                   * `sphere`, a count that the strand may read, or Settings.force_steps */
} AstProgram;

#endif
