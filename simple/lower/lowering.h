/* simple/lower/lowering.h: what the parts of lowering share.
 *
 * Lowering walks the AST as an interpreter would, but a variable holds the Values that will
 * compute it, and both arms of an `if` are taken. Whatever its type, what an expression gives is a
 * Flat: a row of scalar Values. An image, a kernel or a field also has a Form, which is all that is
 * known of it at compile time; its scalars are what it captured at run time. So the code that
 * merges, stores and passes values treats fields like anything else. */
#ifndef SIMPLE_LOWER_LOWERING_H
#define SIMPLE_LOWER_LOWERING_H

#include "simple/calculus/calculus.h"
#include "simple/lower/lower.h"
#include "support/diag.h"

typedef struct Form Form;
typedef struct Hazard Hazard;

/* It never changes once it is made. A zeroed one is absent: its variable has no value yet. */
typedef struct {
    const Form *form; /* NULL for a bool, int, string, tensor, sequence or strand */
    int count;
    Value **leaves;
} Flat;

typedef LIST(Flat) Flats;

typedef enum {
    FORM_IMAGE,       /* parts: the image, and the sample beyond the edge under BORDER_CONSTANT */
    FORM_KERNEL,      /* no parts */
    FORM_CONVOLUTION, /* a FORM_IMAGE */
    FORM_LIFTED,      /* the operands of `expr`, some of which are fields */
    FORM_DERIVATIVE,  /* a field */
    FORM_COMPOSITION, /* the outer field and the inner */
    FORM_FUNCTION,    /* the free variables of the field function `expr` */
    FORM_CHOICE,      /* a bool, the thing to use if it is true, and the other */
} FormKind;

/* Parts share the leaves of the whole, so a field that uses another twice holds its leaves once. */
typedef struct {
    const Form *form;
    int count;
    int *slots; /* where each of its leaves is among those of the whole */
} FormPart;

/* Interned: equal forms are one object. */
struct Form {
    FormKind kind;
    const Expr *expr;
    Kernel kernel;
    bool nearest; /* in place of the kernel */
    Border border;
    int dim, components; /* of an image */
    int continuity;      /* of a composition's outer field */
    bool differentiates; /* a probe takes a derivative at its own position, outside any `if` */
    LIST(FormPart) parts;
};

/* A variable and a value: one that it had, or one that it was given. */
typedef struct {
    const Variable *variable;
    Flat value;
    bool declares; /* the variable came into scope here */
} Binding;

/* A value that one function leaves for others. */
typedef struct {
    Flat value;
    Global **globals; /* for each leaf; NULL for a literal */
} Stored;

/* What some code needs from around it. */
typedef struct {
    Variables free;     /* used in it, or in what it calls, and declared outside */
    Variables assigned; /* some of those */
    int size;           /* a rough count of its nodes */
    bool stops;         /* has `stabilize` or `die`, on which strands may read the globals */
    bool breaks;        /* has a `break` for a loop around it */
} Survey;

typedef struct {
    Survey survey;
    int cost;            /* of writing it out once; 0 until that has been done */
    int spent;           /* on writing it out in the current method or global block */
    bool differentiated; /* the program takes its `grad` */
} Callee;

typedef struct {
    Compiler *compiler;
    Arena *arena;
    const AstProgram *ast;
    Program *program;
    Calculus *calculus;
    Builder b;
    int work, depth; /* see lowering_enter */
    Table visited;   /* the statements and expressions met so far */

    Flat *values;        /* by Variable.id */
    bool *tables;        /* likewise: see tables.c */
    LIST(Binding) trail; /* what each binding replaced, oldest first */
    Flat target;         /* of EXPR_TARGET */
    int open_forks;      /* `if`s that are taking in the statements after them */

    /* Control flow as data: variables of lowering's own, merged like the program's. */
    Variable *exited, *broke, *result, *stabilized, *died;
    Variable *all_inside; /* whether each probe so far was inside; see `tracking` */

    Stored *stored;      /* by Variable.id, for constants, inputs and globals */
    Table homes;         /* the Global that holds each Value of the initialization */
    Table *reads;        /* the Value of each Global that the current function has read */
    bool stores_wait;    /* a loop is carrying the globals that it assigns, and stores them after */
    LIST(Binding) state; /* the strand's parameters and variables, each with a model value */
    int *first_state;    /* by Variable.id: where its leaves start in Strand.state */
    Callee *callees;     /* by AstFunction.id */
    Table helpers;       /* by function and the forms of its arguments */
    Table forms;
    Table excerpts;       /* see sequences.c */
    Table samples;        /* the indices of the positions that lie on a grid */
    LIST(Output) outputs; /* of globals, which wait for the strand's */
    LIST(Function *) finished;

    Table traces; /* calls that `grad` may share, by the function and all that it is given */
    int open_traces;
    LIST(Hazard *) hazards;

    Table *probes;    /* within one probe or `inside`: the fields that have been evaluated */
    int prints;       /* emitted so far */
    bool must_inline; /* in a derivative or an `inside`, which have to see all of a function */
    bool testing;     /* in an `inside`, which neither prints nor fails */
    bool tracking;    /* in the formula of a field that `inside` is testing */
} Lowering;

/* EMIT(l, ADD, x, y) */
#define EMIT(l, op, ...) IR_OP(&(l)->b, OP_##op, __VA_ARGS__)

/* ---- flat.c: values and their forms ---- */

Flat flat_new(Lowering *l, int count); /* for the caller to fill in */
Flat flat_of(Lowering *l, Value *leaf);
Flat flat_filled(Lowering *l, int count, Value *leaf);
Flat flat_zero(Lowering *l, const Type *type);
Flat flat_range(Flat whole, int first, int count);
Flat flat_join(Lowering *l, int count, const Flat *parts);

/* Leaf by leaf, with no branch. */
Flat flat_select(Lowering *l, Value *test, Flat if_true, Flat if_false);

/* The same form, with leaves for the caller to fill in. */
Flat flat_like(Lowering *l, Flat model);

/* A value with the attributes of `head`, and these parts. */
Flat form_make(Lowering *l, Form head, int count, const Flat *parts);
Flat form_choice(Lowering *l, Value *test, Flat if_true, Flat if_false);
Flat form_part(Lowering *l, Flat whole, int index);

/* Of its first part: the test of a choice, or the machine value of an image. */
Value *first_leaf(Lowering *l, Flat whole);

static inline bool is_choice(Flat value)
{
    return value.form && value.form->kind == FORM_CHOICE;
}

/* A table key made of pointers and small numbers. */
typedef LIST(uintptr_t) Key;
void key_add(Lowering *l, Key *key, const void *pointer);
void key_add_flat(Lowering *l, Key *key, Flat value);
void **key_place(Lowering *l, Table *table, const Key *key);

/* ---- types.c ---- */

/* Past this many components, an element that a variable picks is better found in memory. */
enum { WIDEST_IN_LEAVES = 64 };

/* Whether it is a fixed sequence so long that it is held as a dynamic one is. */
bool is_in_memory(const Type *type);

/* Whether it is a sequence that is one leaf, and the type of its items if so. */
static inline bool has_items(const Type *type)
{
    return type->kind == TYPE_DYNAMIC || is_in_memory(type);
}

ValueType item_type(const Type *type);
int leaf_count(const Type *type);

/* All the leaves of a value that has no form are of one type. */
ValueType leaf_type(const Type *type);
const char *leaf_name(Lowering *l, const Variable *variable, int index);
const RtType *runtime_type(Lowering *l, const Type *type);
RtType output_type(Lowering *l, const Variable *variable);

/* ---- limits.c ---- */

/* Brackets each recursive step, to refuse a program that grows too large or too deep. */
void lowering_enter(Lowering *l);
void lowering_leave(Lowering *l);
void lowering_check_size(Lowering *l);
int lowering_size(const Lowering *l);

/* ---- survey.c ---- */

Survey survey_expr(Lowering *l, const Variable *bound, const Expr *e);
Survey survey_stmt(Lowering *l, const Variable *bound, const Stmt *s);

/* Find what must be known from the start: each Callee, and the tables. */
void survey_program(Lowering *l);

/* ---- flow.c and loops.c: variables, and how their values pass through `if`s and loops ---- */

void introduce(Lowering *l, const Variable *variable, Flat value);
void assign(Lowering *l, const Variable *variable, Flat value);
Flat lookup(Lowering *l, const Variable *variable);

void flag_introduce(Lowering *l, const Variable *flag, bool value);
void flag_raise(Lowering *l, const Variable *flag);
void flag_clear(Lowering *l, const Variable *flag);
Value *flag_value(const Lowering *l, const Variable *flag);
bool flag_is(const Lowering *l, const Variable *flag, bool value);

/* Whether `exited` or `broke` is raised. */
Value *jumped(Lowering *l);

/* Undo the bindings made since the trail had this length. */
void unbind(Lowering *l, int mark);

/* What an arm of an `if`, or a loop's body, did. */
typedef struct {
    LIST(Binding *) bindings;
    Table by_variable;
    bool exited, died; /* on every path through it */
} Changes;

/* Undo the bindings made since `mark`, and give their net effect. */
Changes take_changes(Lowering *l, int mark);
const Binding *change_of(const Changes *changes, const Variable *variable);

/* Make a value visible after the `if` or loop, for the paths that went through `block`. */
Flat escape(Lowering *l, const Block *block, Flat value);

/* What `next` was in a loop's last turn; `initial` if it had none. */
Value *carry_out(Lowering *l, Inst *loop, Value *initial, Value *next);

/* An `if` that is being built. Code goes into arm 0 and then, after fork_switch, into arm 1. */
typedef struct {
    Inst *inst;
    int mark, arm;
    Changes changes[2];
} Fork;

Fork *fork_open(Lowering *l, Value *test);
void fork_switch(Lowering *l, Fork *fork);

/* Merge the variables that differ; with `keep_declared`, those declared in an arm too. */
void fork_close(Lowering *l, Fork *fork, bool keep_declared);

/* Close it, and give the value of whichever arm was taken. */
Flat fork_choose(Lowering *l, Fork *fork, Flat if_true, Flat if_false);

typedef struct Carried Carried;

typedef struct {
    Inst *inst;
    Value *counter;
    int mark;
    LIST(Carried *) carried;
} Loop;

/* The loop stops after a turn that jumps, or in which the test given to loop_go_on fails. */
Loop loop_open(Lowering *l, Value *first, Value *last, Variables assigned);
Loop loop_below(Lowering *l, Value *count); /* from 0, and assigning no variable */
void loop_go_on(const Loop *loop, Value *test);
void loop_close(Lowering *l, const Loop *loop);

/* If the body has given an image a border control that it could not have as the turn began, the
 * body is thrown away, to be lowered again with that in mind. */
bool loop_starts_over(Lowering *l, Loop *loop);

/* Carry a value that is in no variable: loop_carry gives it as a turn starts, and loop_yield takes
 * that and what the turn made of it, and gives it as it is after the loop. */
Value *loop_carry(Lowering *l, const Loop *loop, Value *initial);
Value *loop_yield(const Loop *loop, const Value *carried, Value *next);
Flat loop_carry_all(Lowering *l, const Loop *loop, Flat initial);
Flat loop_yield_all(Lowering *l, const Loop *loop, Flat carried, Flat next);

/* The place to go back to when a function, which may interrupt another, is complete. */
typedef struct {
    Function *function;
    Builder b;
    Table *reads;
    int mark, open_forks;
} Frame;

Frame function_open(Lowering *l, FunctionKind kind, const char *name, Span at);
Function *function_close(Lowering *l, const Frame *frame);

/* ---- operators.c: what each pointwise operation does to tensors ---- */

Value *both(Lowering *l, Value *a, Value *b);

/* Component by component; a scalar goes with every component. */
Flat zip(Lowering *l, Op op, Flat a, Flat b);

Flat identity(Lowering *l, int n);

/* The matrix product, seeing `a` as rows of `n` and `b` as `n` rows. */
Flat contract(Lowering *l, Flat a, Flat b, int n);

/* `e` is an EXPR_BUILTIN or an EXPR_TENSOR. A divergence or a curl is given the Jacobian. */
Flat apply_operator(Lowering *l, const Expr *e, const Flat *args);

/* ---- elimination.c ---- */

typedef struct {
    Flat x;     /* such that a•x = b */
    Value *det; /* of a */
} Solution;

/* `a` is n by n, and `b` has n rows, which may be empty. */
Solution eliminate(Lowering *l, int n, Flat a, Flat b);

/* ---- checks.c ---- */

/* Stop the run if an int is divided by 0. */
void require_divisor(Lowering *l, Value *dividend, Value *divisor);

/* Stop the run unless 0 <= index < length. */
void require_in_range(Lowering *l, Value *index, Value *length);

/* Stop the run if a histogram's length is negative, or if it has not one weight for each bin. */
void require_bins(Lowering *l, Value *count);
void require_same_length(Lowering *l, Value *bins, Value *weights);

/* With -g: gives `result`, after a check that computing it made no NaN. */
Flat check_result(Lowering *l, const Expr *e, Flats operands, Flat result);

/* With -g, report a NaN that is about to be stored in an output. */
void check_output(Lowering *l, const Variable *variable, Flat value);

/* ---- indexing.c ---- */

/* Whether the index is a constant in 0..length-1. */
bool is_known_within(const Value *index, int64_t length);

/* See `whole` as `outer` rows of `length` equal parts, and take one part of each row. */
Flat take_part(Lowering *l, Flat whole, int outer, int length, Value *index);

/* `args` is the tensor, and then an int for each axis that has an index. */
Flat apply_slice(Lowering *l, const Expr *e, const Flat *args);

/* The new value of the variable that an assignment names. */
Flat lower_assigned_value(Lowering *l, const Stmt *s);

/* ---- tables.c ---- */

/* An assignment may make its variable a table. */
void consider_table(Lowering *l, const Stmt *s);

/* From a value to what the variable holds, and back. They differ only for a table. */
Flat as_held(Lowering *l, const Variable *variable, Flat value);
Flat as_used(Lowering *l, const Variable *variable, Flat held);

/* A part of a table whose items are side by side. */
typedef struct {
    Value *first;
    const Type *type;
} Run;

bool is_run_of_table(const Lowering *l, const Variable *variable, Exprs indices);
Run table_run(Lowering *l, const Variable *variable, Exprs indices);

/* ---- sequences.c ---- */

/* The sequence of this type whose elements have these leaves. */
Flat sequence_of(Lowering *l, const Type *type, Flat items);
Value *sequence_append(Lowering *l, Value *sequence, Flat element);

/* Where an element starts, in a sequence that has items. The next four count in those. */
Value *first_item(Lowering *l, const Type *type, Value *index);
Flat read_items(Lowering *l, const Type *type, Value *sequence, Value *first);
Value *write_items(Lowering *l, Value *sequence, Value *first, Flat element);
Value *sequence_filled(Lowering *l, Value *count, Value *item);

/* `to`, with some of `from` written over it. */
Value *sequence_copy(Lowering *l, Value *to, Value *at, Value *from, Value *first, Value *count);

Value *sequence_length(Lowering *l, const Type *type, Flat sequence);
Flat sequence_element(Lowering *l, const Type *type, Flat sequence, Value *index);
Flat convert(Lowering *l, const Type *from, const Type *to, Flat value);
Flat apply_sequence_builtin(Lowering *l, const Expr *e, const Flat *args);

/* ---- comprehensions.c, sorting.c and histograms.c ---- */

/* A sequence to be gone through with a counter. A range is never built. */
typedef struct {
    const Type *type;
    Flat sequence; /* absent for a range, whose elements are the counter itself */
    Value *first, *last;
} Iteration;

Iteration iteration_of(Lowering *l, const Expr *sequence);
Flat iteration_element(Lowering *l, const Iteration *it, Value *counter);
Value *iteration_length(Lowering *l, const Iteration *it);
int64_t iteration_known_length(const Iteration *it); /* or -1 */

/* How many copies of a body of this size should stand in for the loop; or -1 to keep the loop. */
int iteration_unrolling(const Iteration *it, int body_size);

/* The elements of a sequence, one at a time. A comprehension's are made as they are needed. */
typedef struct {
    Iteration it;
    const Variable *variable; /* of a comprehension, or NULL */
    const Expr *test, *element;
} Stream;

Stream stream_of(Lowering *l, const Expr *e);
int stream_size(Lowering *l, const Stream *s); /* of the code for one element, as in Survey */
Flat stream_element(Lowering *l, const Stream *s, Value *counter); /* whatever the test says */

/* All of them, in one leaf. `type` is that of the stream's expression. */
Value *stream_collect(Lowering *l, const Stream *s, const Type *type);

/* Take each element that passes the test into a total. */
typedef Flat FoldStep(Lowering *l, Op op, Flat total, Flat element);
Flat stream_fold(Lowering *l, const Stream *s, FoldStep *step, Op op, Flat total);

/* A comprehension or a range, as a dynamic sequence. */
Flat lower_collected(Lowering *l, const Expr *e);
Flat lower_reduction(Lowering *l, const Expr *e);
Flat lower_sorted(Lowering *l, const Expr *e); /* `sort` or `median` */
Flat lower_histogram(Lowering *l, const Expr *e);

/* Of a sequence of ints, and one of reals or NULL. */
Flat histogram_of(Lowering *l, Value *length, Value *bins, Value *weights);

/* ---- stages.c ---- */

typedef struct {
    Value *image;
    int dim;
} Grid;

/* A stage that is being built. Code goes into its block. */
typedef struct {
    Inst *inst;
    Flat indices;
    int mark;
} Sweep;

Sweep sweep_open(Lowering *l, Grid grid, StageInfo info, Value *target);
Flat sweep_close(Lowering *l, const Sweep *sweep, Value *keep, Flat items);

/* In these, `e` is a comprehension over an image. */
Grid grid_of(Lowering *l, const Expr *e);

/* Give its variables their values at one sample. The second then gives the outcome of its test. */
void name_sample(Lowering *l, const Expr *e, Grid grid, Flat indices);
Value *visit_sample(Lowering *l, const Expr *e, Grid grid, Flat indices);

/* What a sink makes of its elements. */
Flat stage_elements(Lowering *l, const Expr *e, Grid grid, StageInfo info, Value *target);
Flat collect_samples(Lowering *l, const Expr *e, Grid grid);
Flat lower_sample(Lowering *l, const Expr *e);

/* It is undefined where `keep` is false. */
Flat lower_if_kept(Lowering *l, Value *keep, const Expr *element);

/* `e` is `sample(field, image)`. */
Flat sample_field(Lowering *l, const Expr *e, Flat field, Flat image);

/* ---- image_variables.c ---- */

typedef struct {
    Border border;
    Value *image; /* NULL in global code */
} Alternative;

typedef LIST(Alternative) Alternatives;

/* The form of one of the images that the value may be; NULL if it is no image. */
const Form *image_form(Flat value);

/* From an image to a row of leaves, which adds its alternatives to those known; and back. */
Flat image_spread(Lowering *l, Alternatives *known, Flat image);
Flat image_gather(Lowering *l, const Alternatives *known, const Form *like, Flat row);

/* In global code: the same choice, but holding only the image that was chosen. */
Flat image_settle(Lowering *l, Flat choice);

/* ---- images.c and fields.c ---- */

Flat image_of(Lowering *l, const Type *type, Value *image);
Flat image_like(Lowering *l, const Form *like, Value *image, Border border, Flat fill);
Flat image_with_border(Lowering *l, Flat image, Border border, Flat fill);
Flat image_convolve(Lowering *l, Flat image, Flat kernel);

/* `size`, `origin`, `axes`, `position`, indexing, `blur` or `prefilter`. */
Flat apply_image_builtin(Lowering *l, Builtin id, Flats args);

/* The machine value behind an image, whichever was chosen. Global code only. */
Value *image_handle(Lowering *l, Flat image);

/* The earliest image from which this one plainly has its grid. */
Value *grid_source(Value *image);
Flat grid_sizes(Lowering *l, Grid grid);
Flat grid_position(Lowering *l, Grid grid, Flat indices);

Flat convolution_probe(Lowering *l, Flat field, Flat position);
Value *convolution_inside(Lowering *l, Flat field, Flat position);

/* The field that an operator makes of its operands. */
Flat field_operation(Lowering *l, const Expr *e, Flats args);
Flat field_function(Lowering *l, const Expr *e);
Flat field_probe(Lowering *l, const Type *type, Flat field, Flat position);
Value *field_inside(Lowering *l, Flat field, Flat position);

/* ---- expressions.c, statements.c, print.c and calls.c ---- */

/* Start on a statement or an expression, and give the place to go back to with node_leave. */
Span node_enter(Lowering *l, const void *node, Span at);
void node_leave(Lowering *l, Span outer);

Flat lower_expr(Lowering *l, const Expr *e);
Value *lower_scalar(Lowering *l, const Expr *e);
Flats lower_exprs(Lowering *l, Exprs exprs);

/* Declare a variable with its initialiser, if it has one. */
void lower_declaration(Lowering *l, const Variable *variable);

/* A statement, with every `if` in it closed. It may be NULL. */
void lower_body(Lowering *l, const Stmt *s);
void lower_print(Lowering *l, Exprs args);
Flat lower_call(Lowering *l, const Expr *e);

/* Each method and stage has the whole budget for inlining, whatever came before it. */
void renew_inlining(Lowering *l);
Flat lower_function_body(Lowering *l, const AstFunction *function, const Flat *args);

/* ---- derivatives.c ---- */

/* By each of the variables that calculus_variables made, which become a last axis. */
Flat differentiate(Lowering *l, Flat value, Flat variables);
Flat lower_derivative(Lowering *l, const Expr *e);

/* An ordinary call, which shares its work with any `grad` at the same arguments. */
Flat lower_traced_call(Lowering *l, const Expr *e);

/* Tell any `grad` that is under way what may stand in its way. Each gives its last argument. */
Flat note_underivable(Lowering *l, const char *name, Flat made);
Flat note_probe(Lowering *l, int continuity, Flat position, Flat value);

/* ---- globals.c ---- */

/* Leave a value of the initialization for other functions. `variable` names its Globals. */
Stored store_once(Lowering *l, const Variable *variable, Flat value);

/* Put a value in Globals of its own, which may be stored again. */
Stored store_changing(Lowering *l, const Variable *variable, Flat value);
void store_again(Lowering *l, Stored stored, Flat value);

/* Only at the top of a function. */
Value *read_global(Lowering *l, Global *global);
Flat read_stored(Lowering *l, Stored stored);

bool variable_is_global(const Variable *variable);
void declare_globals(Lowering *l);
void lower_defaults(Lowering *l);

/* The body of `initialize`, up to the point where every global has been stored. */
void lower_initialization(Lowering *l);

/* ---- strand.c ---- */

Stored *lower_iterators(Lowering *l);

/* This also lays out the state, so it comes before the methods. */
Function *lower_create(Lowering *l, const Stored *sequences);
Function *lower_method(Lowering *l, FunctionKind kind, const char *name, const Stmt *body);
void lower_new(Lowering *l, Exprs args);
Flat lower_state(Lowering *l, const Expr *e);
Flat lower_strand_reduction(Lowering *l, const Expr *e);
Flat lower_strand_histogram(Lowering *l, const Expr *e);

#endif
