/* simple/ir.h: Simple, the one form that a program has between the type checker and the emitter.
 *
 * Simple is typed and in SSA form, with structured control flow. Every value is a machine scalar:
 * lowering takes tensors and fixed sequences apart, and resolves fields to their probes. There are
 * no jumps either. A block runs to its end and yields values, so `return`, `stabilize` and `die`
 * have become the shape of the `if`s around them.
 *
 *   results = if (test) { ... yield values } else { ... yield values }
 *   results = loop (first, last, initial...) { (counter, carried...) ... yield go_on, carried... }
 *   results = stage (nx, ny, nz, target) { (i, j, k) ... yield keep, items... }
 *
 * A loop counts from `first` to `last` inclusive, stops early after a turn that yields a false
 * `go_on`, and gives the carried values. A value is visible in the rest of its own block, nested
 * blocks included. Constants belong to no block. In strand code an image is never chosen by an
 * `if`, a loop or a `select`, so all lanes agree on it.
 *
 * A stage is an instruction of global code whose block is strand code. That runs for each sample of
 * a grid, in any order, and the stage's Sink makes the results from the items that are kept. The
 * target is the image whose grid a SINK_IMAGE takes, a histogram's length, or else 0. The pass
 * `outline` moves the block to a FUNCTION_STAGE, the callee, and adds what it captures to the
 * operands. */
#ifndef SIMPLE_IR_H
#define SIMPLE_IR_H

#include "runtime/base/terms.h"
#include "support/compiler.h"
#include "support/table.h"

typedef struct Value Value;
typedef struct Inst Inst;
typedef struct Block Block;
typedef struct Function Function;
typedef LIST(Value *) Values;
typedef LIST(Inst *) Insts;

typedef enum {
#define PRIM(id, ...) OP_##id,
#include "simple/prims.def"
#undef PRIM
} Op;

typedef enum {
    PURE = 0,   /* may be merged, moved or dropped */
    READS = 1,  /* may only be dropped */
    EFFECT = 2, /* must run, in order */
    NESTS = 4,  /* as bad as the worst thing inside it */
    COMMUTES = 8,
    COSTLY = 16, /* dearer than a few additions */
} PrimFlags;

/* Primitives that the passes treat alike. */
typedef enum {
    NO_FAMILY,
    COMPARISON,
    ROUNDING,   /* of a real to a whole number */
    GEOMETRY,   /* reads one entry of an image's header */
    ALLOCATION, /* makes a sequence or a string from its first operand */
    PATCHING,   /* of codegen/patches.h */
} PrimFamily;

typedef struct {
    const char *name, *signature;
    unsigned flags;
    const char *c;
    PrimFamily family;
} PrimInfo;

extern const PrimInfo prim_info[];

static inline bool op_is(Op op, PrimFamily family)
{
    return prim_info[op].family == family;
}

/* The earliest time at which a value can be known. */
typedef enum {
    STAGE_STATIC,
    STAGE_BEFORE_LOAD,
    STAGE_AFTER_LOAD,
    STAGE_PER_STEP,
    STAGE_PER_ACTOR,
    STAGE_PER_UPDATE,
} Stage;

typedef enum {
    VALUE_RESULT,
    VALUE_PARAM,
    VALUE_CONSTANT,  /* interned: equal constants are one Value */
    VALUE_UNDEFINED, /* what an arm yields for something that nothing will read */
} ValueKind;

struct Value {
    ValueKind kind;
    ValueType type;
    int id;           /* unique in the program, and below Program.value_count */
    Inst *def;        /* of a result */
    Block *block;     /* of a parameter */
    const char *name; /* the variable that first held it, such as "dir" or "dir[1]"; or NULL */
    union {           /* of a constant. A sequence or image constant is the empty or null one */
        bool flag;
        int64_t integer;
        double real; /* already rounded to the program's precision */
        struct {
            const char *bytes;
            int length;
        } text;
    };
    Stage stage;        /* set by lift/ */
    bool varying;       /* may differ between the lanes of a packet; set by codegen/ */
    Value *replacement; /* see ir_replace */
};

/* One scalar of global storage. The initialization stores it once, outside any `if` or loop,
 * unless the runtime sets it; only one that `changes` is stored anywhere else. */
typedef struct {
    const char *name;
    Span at;
    ValueType type;
    int index;    /* in Program.globals; see ir_number_slots */
    bool input;   /* set from outside, or by `defaults`; the program never assigns it */
    bool changes; /* the global `start` or `update`, or `refresh`, stores it */
    bool pinned;  /* the runtime refers to it, so it stays even if no code reads it */
    Stage stage;
} Global;

/* One scalar of a strand's state. The strand's parameters are state too. */
typedef struct {
    const char *name;
    Span at;
    ValueType type;
    int index;     /* in Strand.state; see ir_number_slots */
    bool output;   /* part of an output */
    bool shared;   /* read through NEIGHBOUR, or part of the `pos` that SPHERE searches */
    bool in_place; /* a sequence that nothing else holds once `update` has replaced an item, so
                    * that the next update need not copy it again */
} StateVar;

typedef struct {
    RtProbe leaf;
    int dim, components; /* of the image */
    SampleType guess;    /* the type to fetch inline; lowering says SAMPLE_F32 */
    bool interior;       /* the stencil is proved to lie within the image where this runs, so
                          * once it is set the probe must not move out of its block */
    bool leads;          /* of a patch: it is the first to read each part of its image */
} ProbeInfo;

typedef struct {
    Sink sink;
    Reduction reduction; /* of SINK_REDUCTION */
    int dim;             /* the sizes past it are 1 */
} StageInfo;

struct Inst {
    Op op;
    Span at;
    Values args, results;
    Block *blocks[2]; /* an `if`'s arms, or the body of a loop or a stage */
    Function *callee;
    union { /* zero unless the primitive's row names one, so they can be compared as bytes */
        Global *global;
        StateVar *state;
        const RtType *file_type;
        ProbeInfo probe;
        Fault fault;
        StrandSet set;
        StageInfo stage;
        struct {
            bool sweeps;  /* between turns, all that it made and does not carry is dead */
            bool endless; /* a `while`: only `go_on` ends it, and nothing reads its counter */
        } loop;
        Value *original; /* of a REPLACE: it may work in place, except on this sequence's items */
        struct {
            int row, column;
        } entry;
    } attr;
    Block *parent;
    Inst *previous, *next;
};

struct Block {
    Values params, yields;
    Inst *first, *last;
    Inst *owner; /* NULL for a function's body */
    Function *function;
};

/* `state` below is one value for each of Strand.state, in order. */
typedef enum {
    FUNCTION_GLOBAL,    /* () -> () */
    FUNCTION_CREATE,    /* (an int for each iterator: its place, from 0) -> (state) */
    FUNCTION_METHOD,    /* (state) -> (state, stabilized, died): `start` and `update` */
    FUNCTION_STABILIZE, /* (state) -> (state) */
    FUNCTION_REDUCER,   /* (state) -> (element); it gets its caller's locals through globals */
    FUNCTION_STAGE,     /* (i, j, k, captured...) -> (keep, items...) */
    FUNCTION_HELPER,    /* too large to inline. The globals that it uses are extra parameters */
} FunctionKind;

struct Function {
    FunctionKind kind;
    const char *name;
    Span at;
    Block *body;
    PrimFlags effect;    /* of a helper: PURE, READS or EFFECT */
    Reduction reduction; /* of a reducer */
    StrandSet set;       /* of a reducer */
    const Inst *stage;   /* of a FUNCTION_STAGE: the one instruction that runs it */
};

/* These four become the tables of the same names in runtime/base/program.h. */
typedef struct {
    const char *name, *description, *default_file;
    Span at;
    RtType type;
    bool has_default;
    LIST(Global *) globals; /* neighbours in Program.globals */
    Global *given;
} Input;

typedef struct {
    const char *name;
    RtType type;
    LIST(StateVar *) state; /* of the strand's outputs, which come first */
    bool global;
    LIST(Global *) globals; /* of the others: pinned, and stored even if they are constants */
} Output;

typedef struct {
    const char *name;
    Global *count, *first;
} Iterator;

typedef struct {
    const char *name;
    Global *global;
} ImageName;

/* The kind of strand that the program declares. It is all zero if there is none. */
typedef struct {
    const char *name;
    bool is_array, stepped;
    bool radii_vary; /* perhaps, between the strands that call `sphere` */
    LIST(StateVar *) state;
    LIST(StateVar *) position; /* `pos`, if the program calls `sphere` */
    LIST(Iterator) iterators;
    Function *create, *update;
    Function *start, *stabilize; /* or NULL */
    Function *at_once;           /* or NULL: see opt/at_once.c */
} Strand;

typedef struct {
    Compiler *compiler;
    Arena *arena;
    Strand strand;
    bool one_space; /* see RtProgram */

    LIST(Global *) globals;
    LIST(Input) inputs;
    LIST(Output) outputs;
    LIST(ImageName) images;

    LIST(Function *) functions; /* all of them; a helper comes before its callers */
    Function *defaults;         /* stores the inputs' defaults */
    Function *before_load;      /* NULL until lift/ splits it from `initialize`; it runs first */
    Function *initialize;
    Function *refresh; /* or NULL: recomputes what was hoisted from globals that change */
    Function *global_start, *global_update; /* or NULL */

    int value_count;
    Table constants;
    Table repeated; /* the Spans that lowering wrote out more than once; see which_copies */
} Program;

/* Each instruction in turn. The body may remove or move the current one, and no other. */
#define FOR_EACH_INST(inst, block)                                                   \
    for (Inst *inst = (block)->first, *inst##_next = inst ? inst->next : NULL; inst; \
         inst = inst##_next, inst##_next = inst ? inst->next : NULL)

static inline Value *inst_arg(const Inst *inst, int i)
{
    return inst->args.items[i];
}

static inline Value *inst_result(const Inst *inst)
{
    return inst->results.items[0];
}

static inline bool inst_compares(const Inst *inst, ValueType operands)
{
    return op_is(inst->op, COMPARISON) && inst_arg(inst, 0)->type == operands;
}

/* Where a loop's first carried value stands among its operands, and among its body's parameters
 * and yields. */
enum { LOOP_FIRST_INITIAL = 2, LOOP_FIRST_CARRIED = 1 };

/* Where these stand among a stage's operands, and its first item among its block's yields. */
enum { STAGE_TARGET = MAX_DIM, STAGE_FIRST_CAPTURED, STAGE_FIRST_ITEM = 1 };

/* The k-th carried value before the loop, as a turn starts, and as it ends. After the loop it is
 * the k-th result. */
static inline Value *loop_initial(const Inst *loop, int k)
{
    return inst_arg(loop, LOOP_FIRST_INITIAL + k);
}

static inline Value *loop_param(const Inst *loop, int k)
{
    return loop->blocks[0]->params.items[LOOP_FIRST_CARRIED + k];
}

static inline Value *loop_next(const Inst *loop, int k)
{
    return loop->blocks[0]->yields.items[LOOP_FIRST_CARRIED + k];
}

static inline void loop_set_next(Inst *loop, int k, Value *next)
{
    loop->blocks[0]->yields.items[LOOP_FIRST_CARRIED + k] = next;
}

static inline Block *stage_body(const Inst *stage)
{
    return stage->callee ? stage->callee->body : stage->blocks[0];
}

static inline Values stage_items(const Inst *stage)
{
    const Values *yields = &stage_body(stage)->yields;
    return (Values){yields->items + STAGE_FIRST_ITEM, yields->count - STAGE_FIRST_ITEM, 0};
}

/* A GRID has d sizes, d coordinates and d * d entries. */
static inline int grid_dim(const Inst *grid)
{
    return grid->args.count > 8 ? 3 : grid->args.count > 3 ? 2 : 1;
}

static inline bool value_is(const Value *v, Op op)
{
    return v->kind == VALUE_RESULT && v->def->op == op;
}

static inline bool value_is_constant(const Value *v)
{
    return v->kind == VALUE_CONSTANT;
}

static inline bool value_is_undefined(const Value *v)
{
    return v->kind == VALUE_UNDEFINED;
}

/* Whether it is this constant. It may be of any type, or NULL. */
static inline bool value_is_bool(const Value *v, bool flag)
{
    return v && value_is_constant(v) && v->type == TY_BOOL && v->flag == flag;
}

/* Whether a real is this constant. Either zero counts as 0. */
static inline bool value_is_real(const Value *v, double real)
{
    return value_is_constant(v) && v->real == real;
}

/* A constant, or undefined: it has no place, and is visible everywhere. */
static inline bool value_is_literal(const Value *v)
{
    return value_is_constant(v) || value_is_undefined(v);
}

/* table_get and table_place, for a table whose keys are values. */
static inline void *value_entry(const Table *t, const Value *v)
{
    return table_get(t, &v->id, sizeof v->id);
}

static inline void **value_place(Arena *a, Table *t, const Value *v)
{
    return table_place(a, t, &v->id, sizeof v->id);
}

/* The block that defines it; NULL for a literal. */
Block *value_block(const Value *v);

/* Its place among its instruction's results, or its block's parameters. */
int value_position(const Value *v);

/* Whether `inner` is `outer` or lies within it. */
bool block_contains(const Block *outer, const Block *inner);

/* PURE, READS or EFFECT, looking inside blocks and callees. Reading a global that changes is PURE
 * in strand code and READS in global code; an interior probe is READS. */
PrimFlags inst_effect(const Inst *inst);
PrimFlags block_effect(const Block *block);

/* Calls `visit` on each instruction, before those nested in it. */
typedef void InstVisitor(Inst *inst, void *context);
void block_walk(Block *block, InstVisitor *visit, void *context);

/* Whether the block, or a helper that it calls, has an instruction with this primitive. */
bool block_uses(const Block *block, Op op);

/* Whether it, or a helper that it calls, makes a string or a sequence. */
bool block_allocates(const Block *block);

/* Whether it loads or computes an image. */
bool inst_makes_image(const Inst *inst);

/* Whether the program makes it, at least if the loop that gives it turns. */
bool image_is_computed(const Value *v);

/* The image that a computed one took its grid from, as far back as is known; else `v` itself. */
Value *image_with_same_grid(Value *v);

/* Whether it runs once, rather than for each strand or each sample of a stage. */
bool block_is_global(const Block *block);

/* Whether its parameters are a strand's state. */
bool function_takes_state(const Function *f);

/* Whether it is sure to run on the CPU, with the runtime's own heap, rather than on a device. */
bool function_runs_on_host(const Program *p, const Function *f);

/* Whether `start`, `update` or `stabilize` can change the variable. */
bool state_changes(const Program *p, const StateVar *var);

/* Whether it is the parameter of `update` for state that is `in_place`. */
bool state_in_place(const Program *p, const Value *v);

/* The ending for a remark about the code at `at`. If that code was inlined or unrolled, what a pass
 * found in one copy need not hold in another, and this says so. Otherwise it is empty. */
const char *which_copies(const Program *p, Span at);

/* The limits of the program's numbers. The epsilon is the distance from 1 to the next real. */
int64_t largest_int(const Program *p);
double real_epsilon(const Program *p);

#endif
