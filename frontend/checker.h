/* frontend/checker.h: what the parts of the type checker share.
 *
 * One walk over the syntax builds the typed tree. Whatever is wrong gets `type_error`, which fits
 * anywhere, so checking goes on and one mistake gives one message. */
#ifndef FRONTEND_CHECKER_H
#define FRONTEND_CHECKER_H

#include "frontend/ast.h"
#include "frontend/syntax.h"
#include "support/diag.h"
#include "support/table.h"

/* Where the code being checked stands. They are bits, so that a set of places is a mask. */
typedef enum {
    IN_GLOBAL = 1 << 0,       /* a global's initialiser */
    IN_INITIALIZE = 1 << 1,   /* the global `initialize` block */
    IN_FUNCTION = 1 << 2,     /* or a field function */
    IN_STATE = 1 << 3,        /* a state initialiser, or the strand's `initialize` block */
    IN_METHOD = 1 << 4,       /* `start` or `update` */
    IN_STABILIZE = 1 << 5,    /* the `stabilize` method */
    IN_GLOBAL_BLOCK = 1 << 6, /* the global `start` or `update` */
    IN_CREATION = 1 << 7,
    IN_INITIALIZATION = IN_GLOBAL | IN_INITIALIZE,
    IN_STRAND = IN_STATE | IN_METHOD | IN_STABILIZE,
} Place;

/* What something brings with it, through the functions and fields that it uses. */
typedef struct {
    int depth, derivatives;  /* how far later passes must recurse into it */
    const Stmt *print;       /* one that it may run, or NULL */
    const Stmt *field_print; /* one that probing some field in it would run */
} Weight;

typedef enum { UNSET, MAYBE_SET, SET } Certainty;

/* A declaration at the top level, and the earlier ones that it uses. */
typedef struct Usage Usage;
struct Usage {
    bool needed;
    LIST(Usage *) uses;
};

/* What the checker knows of a variable, beyond what the AST keeps. */
typedef struct Binding Binding;
struct Binding {
    const char *name;
    Variable *variable;
    int scope;
    Binding *hidden; /* the outer variable of the same name */
    Certainty certainty;
    Certainty in_arm; /* scratch, for flow_join */
    bool is_open;     /* a constant that has no value in the source */
    bool excused;     /* already reported as having no value */
    Weight weight;    /* of a field's definition */
    Usage *usage;     /* NULL unless it is at the top level */
    Expr *folded;     /* a constant's value, if fold could find it */
};
typedef LIST(Binding *) Bindings;

/* The same for a function. */
typedef struct Callee Callee;
struct Callee {
    AstFunction *function;
    Usage *usage;
    Callee *overload; /* the one before it of the same name */
    Weight weight;
    Span staged_at;    /* what made it `staged` */
    bool reads_counts; /* numActive, numStable or numStrands: itself, or through a call */
    Bindings awaits;   /* globals that it reads, which had no value where it was defined */
    LIST(Callee *) calls;
    int cleared; /* the flow's epoch when all of those were last found to have values */
};

typedef struct {
    Binding *binding;
    Certainty certainty;
} Change;
typedef LIST(Change) Changes;

/* One way through some code. */
typedef struct {
    int mark;
    bool unreachable_before, unreachable;
    Changes changes;
} Arm;

/* A loop statement, while its body is checked. */
typedef struct {
    int mark;
    LIST(Arm) breaks;
} Loop;

typedef struct {
    Changes trail; /* what each assignment replaced, so that it can be undone */
    bool unreachable;
    int epoch; /* counts the times that a global has lost its value by an undoing */
} Flow;

/* The names that one file declares. */
typedef struct {
    Table variables, functions; /* by name: the visible Binding, and the latest Callee */
} Names;

typedef struct {
    Compiler *c;
    Arena *arena;
    AstProgram *program;

    const Module *module; /* the file being checked */
    Names *names;         /* by Module.index */
    Usage *usage;         /* the declaration being checked */
    LIST(Usage *) usages;
    LIST(Callee *) callees;
    Table inputs;     /* by name: the Variable */
    Table fixed;      /* the names in --C that something took */
    Bindings visible; /* innermost last */
    Bindings all;     /* by Variable.id */
    int scope;
    Table members; /* by name: the Binding of a state variable */
    Table unknown; /* names already reported as unknown */
    const Type *strand_type;
    const Syntax *declaring; /* the name of the variable whose initialiser this is, or NULL */

    Place place;
    Callee *callee;       /* the function being checked, or NULL */
    const char *constant; /* if not NULL, only constants may be used, for the sake of this */
    bool in_default;      /* of an input */
    int loops;            /* loop statements and comprehensions around here */
    Loop *loop;           /* the innermost of those statements, or NULL */
    bool in_stage;        /* the element or the test of a comprehension over an image */
    Flow flow;
    int depth;     /* of the checker's own recursion */
    Weight weight; /* the greatest so far in the innermost expression or function */

    bool has_strand, has_global_output;
    Exprs integers;   /* literals too large for an int, unless they turn out to be reals */
    Stmt *new_or_die; /* the first of either */
    bool uses_new;
    bool continues;     /* the method being checked has a `continue` */
    bool strands_end;   /* a `stabilize` or `die` can be reached */
    bool counts_inside; /* the strand may read a strand count */
} Checker;

static inline const char *spell(const Checker *k, const Type *t)
{
    return type_spelling(k->arena, t, k->program->version);
}

/* An image's indices, as an example in a message has them. */
static inline const char *spell_indices(int dim)
{
    return dim == 1 ? "i" : dim == 2 ? "i, j" : "i, j, k";
}

static inline Names *own_names(const Checker *k)
{
    return &k->names[k->module->index];
}

static inline bool in_program_file(const Checker *k)
{
    return k->module->source == &k->c->source;
}

static inline bool is_error(const Expr *e)
{
    return e->type->kind == TYPE_ERROR;
}

/* scope.c */
int scope_open(Checker *k);
void scope_close(Checker *k, int mark);
Binding *declare(Checker *k, VariableKind kind, const Syntax *name, const Type *type);
void declare_alias(Checker *k, const Syntax *name, Variable *variable);
Binding *find_variable(const Checker *k, const char *name);
Callee *find_function(const Checker *k, const char *name);
Binding *find_member(const Checker *k, const char *name);
bool refuse_clash(Checker *k, const Syntax *name);
const Module *module_defining(const Checker *k, const char *name);
bool has_builtin(const Checker *k, const char *name);
void warn_of_unused(Checker *k);
void note_reference(Checker *k, const Syntax *name, Span declared);
void note_type(Checker *k, Span at, const Type *type);

/* suspects.c: warnings of what is legal, but nearly always a mistake. */
void suspect_builtin(Checker *k, const Expr *e);
void suspect_int_as_real(Checker *k, const Expr *e);

/* sizes.c: `const int N;` from an input's file. NULL if no input's shape has that size. */
Expr *size_from_data(Checker *k, const Syntax *name);
const Type *with_size_name(Checker *k, const Syntax *s, const Type *image);

/* usage.c: leaving out what the program does not use. */
void usage_begin(Checker *k, const Syntax *declaration);
void usage_note(Checker *k, Usage *used);
void drop_unused(Checker *k);

/* hints.c: messages that guess at the cure. */
typedef enum { NAME_OF_VARIABLE, NAME_OF_FUNCTION, NAME_OF_TYPE, NAME_OF_MEMBER } NameUse;
void report_unknown(Checker *k, const Syntax *name, NameUse use);
void report_mismatch(Checker *k, const Expr *e, const Type *wanted, const char *what);
const char *spell_arguments(const Checker *k, Exprs args);
void report_no_overload(Checker *k, const Syntax *name, Exprs args);

/* flow.c: which variables have values here, and whether here can be reached. */
void flow_read(Checker *k, Binding *b, Span at);
void flow_call(Checker *k, Callee *callee, Span at);
void flow_assign(Checker *k, Binding *b);
Arm flow_enter(Checker *k);
void flow_leave(Checker *k, Arm *arm);
void flow_join(Checker *k, const Arm *first, const Arm *second);
void flow_break(Checker *k);
void flow_end_loop(Checker *k, const Loop *loop, Arm body, bool endless);

/* check_type.c */
const Type *check_type(Checker *k, const Syntax *s);
const Type *check_tensor_type(Checker *k, const Syntax *sizes);
const Type *check_square_type(Checker *k, const Syntax *size);
enum { BAD_NUMBER = -1 };
int check_axis(Checker *k, const Syntax *size);
int check_dimension(Checker *k, const Syntax *s);
int check_continuity(Checker *k, const Syntax *s);
const Type *within_limits(Checker *k, Span at, const Type *t);

/* coerce.c */
Expr *coerce(Checker *k, Expr *e, const Type *to, const char *what);
Expr *settle(Checker *k, Expr *e);
void warn_of_leeway(Checker *k, Span at, const Type *field);

/* check_expr.c. `hope` is a guess at the type, or NULL; it only serves to type loads. */
Expr *expr_new(Checker *k, ExprKind kind, Span at, const Type *type);
Expr *expr_error(Checker *k, Span at);
Expr *expr_read(Checker *k, Binding *b, Span at);
Expr *check_unsettled(Checker *k, const Syntax *s, const Type *hope);
Expr *check_expr(Checker *k, const Syntax *s);
Expr *check_as(Checker *k, const Syntax *s, const Type *type, const char *what);
Expr *check_constant(Checker *k, const Syntax *s, const Type *type, const char *what);
bool refuse_if_constant(Checker *k, Span at, const char *culprit);
void add_weight(Checker *k, Weight weight, Span at);

/* check_literal.c */
Expr *check_literal(Checker *k, const Syntax *s);
Expr *check_builtin_name(Checker *k, const Syntax *name);
const char *builtin_value_name(int index);
double round_real(const Checker *k, double value);
bool fits_int(const Checker *k, int64_t value);
void report_large_integers(Checker *k);

/* check_aggregate.c: making tensors and sequences, and taking them apart. */
Expr *check_tensor(Checker *k, const Syntax *s, const Type *hope);
Expr *check_sequence(Checker *k, const Syntax *s, const Type *hope);
Expr *check_index(Checker *k, const Syntax *s);
const Type *check_subscript(Checker *k, const Type *of, const Syntax *brackets, Exprs *indices);

/* check_comprehension.c */
Expr *check_iterated(Checker *k, const Syntax *s, const Type *element);
Expr *check_element(Checker *k, const Syntax *comprehension, Expr **test);
Expr *check_comprehension(Checker *k, const Syntax *s);
Expr *check_sample(Checker *k, const Syntax *call);

/* staged.c: where the code that makes images may stand. `what` is its name in messages. */
bool require_staging(Checker *k, Span at, const char *what);
void refuse_printing(Checker *k, Span at, const Stmt *print);

/* check_call.c */
Expr *check_operator(Checker *k, const Syntax *s, const Type *hope);
Expr *check_apply(Checker *k, const Syntax *s, const Type *hope);
Expr *apply_builtin(Checker *k, const Syntax *name, Exprs args, Span at);

/* check_function.c: the program's own functions, and calls of them. */
void check_function(Checker *k, const Syntax *s);
Exprs check_arguments(Checker *k, const Syntax *name, const Syntax *call, Variables params);
const Syntax *called_function(const Checker *k, const Syntax *call, int *order);
Expr *check_function_call(Checker *k, const Syntax *call, const Syntax *name, int order);

/* check_reduction.c */
bool find_reduction(const char *name, Reduction *reduction);
const char *reduction_name(int index);
Expr *check_reduction(Checker *k, const Syntax *call, Reduction reduction);
Expr *check_histogram(Checker *k, const Syntax *call);

/* check_others.c: what lets code see other strands. */
StrandSet strand_set(const Checker *k, const Syntax *s);
Expr *refuse_set(Checker *k, Span at);
Expr *check_member(Checker *k, const Syntax *s);
Binding *check_sphere(Checker *k, Span at);
void note_count_read(Checker *k);

/* loads.c */
Expr *check_load(Checker *k, const Syntax *s, const Type *hope);
const Type *hope_for_operand(Checker *k, const Syntax *call, int index, const Type *hope,
                             Exprs known);
const Type *hope_for_probed(Checker *k, Exprs args, const Type *hope);

/* fold.c: the literal, or sequence of literals, that a constant expression comes to; or NULL. */
Expr *fold(Checker *k, Expr *e);

/* check_stmt.c */
Stmt *check_statement(Checker *k, const Syntax *s);
Binding *check_variable(Checker *k, const Syntax *s, VariableKind kind);
Exprs check_spawn(Checker *k, const Syntax *call);

/* check.c */
void refuse_type(Checker *k, const Syntax *s, const Type *t, const char *what);
Variables check_parameters(Checker *k, const Syntax *list, VariableKind kind);
Stmt *check_body(Checker *k, const Syntax *s, Place place, Arm *arm);

/* check_outline.c */
bool check_outline(Checker *k);

/* check_strand.c */
void mark_output(Checker *k, const Syntax *s, Variable *v);
void require_global_values(Checker *k);
void check_strand(Checker *k, const Syntax *s);
void check_creation(Checker *k, const Syntax *s);
void check_shared_state(Checker *k);

/* fixed.c: --CNAME=VALUE. The value given for the name, or NULL if there is none. */
const char *fixed_text(const Checker *k, const char *name, bool is_input);
Expr *check_fixed_value(Checker *k, const Syntax *name, const Type *type, bool is_input);
void warn_of_unknown_fixed(Checker *k);

#endif
