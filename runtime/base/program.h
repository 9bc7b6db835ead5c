/* runtime/base/program.h: what a program gives the runtime.
 *
 * Generated C fills in an RtProgram, and so does the interpreter, so both share one command line,
 * one scheduler and one set of file formats. The runtime is built once: it learns the sizes of
 * `real` and `int` from here. Every generated program includes this file, so keep it light. */
#ifndef RUNTIME_BASE_PROGRAM_H
#define RUNTIME_BASE_PROGRAM_H

#include "runtime/base/terms.h"

typedef struct RtImage RtImage;
typedef struct RtProgram RtProgram;
typedef struct RtEngine RtEngine; /* where strands run: on the CPU, over MPI or on a device */

/* An immutable string or dynamic sequence. NULL is the empty one. The heap keeps more after it. */
typedef struct {
    int64_t length; /* in items */
    void *items;    /* each of its type's size; RT_SEQUENCE_SLACK more bytes can be read */
} RtSequence;

enum { RT_SEQUENCE_SLACK = 4 };

/* One value of any type, in the member that the program's precision selects. */
typedef union {
    bool flag;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
    const RtSequence *sequence;
    const RtImage *image;
} RtCell;

/* The most strands in a packet. */
enum { RT_MAX_LANES = 16 };

/* Some strands, one to a row, with each state variable in a column of its type. Every array has
 * room for `count` rounded up to RT_MAX_LANES, which no other thread touches; the extra rows are
 * STRAND_DEAD. Code may write back unchanged values to rows that it does not run. */
typedef struct {
    int32_t count;
    void *const *columns;
    uint8_t *status;                /* StrandStatus */
    uint32_t *budget;               /* for `update` if not stepped: updates left, below 2^31 */
    const int32_t *const *ordinals; /* for `create`: each iterator's place in its sequence */
    void *elements;                 /* for a reducer: a column for its results */
    const void *const *shared;      /* by column: every strand's value when the step began */
    const float (*positions)[4];    /* the same of `pos`, side by side, if it is 2 or 3 floats */
} RtBatch;

/* What running code sees of its thread. The runtime keeps more after it. */
typedef struct {
    const RtProgram *program;
    RtCell *globals;
    int pause; /* nonzero asks `update` to store its strands and return; read it atomically */
    int alarm; /* nonzero asks each long loop to call rt_doomed at each turn; likewise */
} RtWorker;

/* Global code. When a service fails in it, or memory runs out anywhere, the service does not
 * return: it jumps back to the runtime. Code must therefore own nothing that needs freeing. */
typedef void RtRoutine(RtWorker *w);

/* Strand code: runs one method on the rows of the batch that are due for it. */
typedef void RtMethod(RtWorker *w, const RtBatch *batch);

/* The columns or globals that hold one value. */
static inline int type_slots(const RtType *type)
{
    return type->image_dim || type->dynamic || type->in_memory ? 1 : type->width;
}

typedef struct {
    const char *name;
    const char *description; /* or NULL */
    RtType type;
    bool has_default;
    const char *default_file; /* for --help; NULL unless the default loads a literal name */
    int global;               /* the first of its globals; see type_slots */
    int given; /* image or dynamic sequence: a bool global that the runtime sets, with `global`,
                * when the user supplied it; if it stays false, `initialize` uses the default */
} RtInput;

/* An image or a dynamic sequence: one cell, whatever its type's width. */
static inline bool input_is_file(const RtInput *input)
{
    return input->type.image_dim || input->type.dynamic;
}

typedef struct {
    const char *name;
    RtType type;
    const int *slots; /* the columns of a strand's output; the globals of any other */
} RtOutput;

typedef struct {
    ValueType type;
    bool shared;  /* other strands read it, or it is part of `pos` */
    bool changes; /* some method assigns it */
} RtColumn;

typedef struct {
    const char *name;
    int count; /* the int global that holds its length, which is not negative */
    int first; /* for a range, the int global that holds its first value; otherwise -1 */
} RtIterator;

typedef struct {
    Reduction reduction;
    StrandSet set;
    ValueType type;   /* of the elements and the result */
    RtMethod *method; /* fills `elements` for the rows in `set` */
    bool steady;      /* it prints nothing, and a stable strand's element never changes */
} RtReducer;

/* Some rows of a stage's grid, all in one plane. */
typedef struct {
    int64_t first[MAX_DIM]; /* the indices of its first sample */
    int64_t next[MAX_DIM];  /* the same of the tile that will probably follow */
    int64_t ahead;          /* and how many samples farther on in the grid that is */
    int32_t length, rows;
    const RtCell *captured; /* what the stage's code uses of the values round it */
    uint8_t *keep;          /* to be filled if the stage `filters`; and a column for each item. */
    void *const *items;     /* Each has room for length * rows values, and no more */
} RtTile;

/* A stage is a kind of strand with no name and no state, which global code runs on each sample of a
 * grid. To the runtime's services, a sample's row is its place in the tile. */
typedef struct {
    int line, dim;
    Sink sink;
    Reduction reduction; /* of SINK_REDUCTION */
    bool filters;        /* it may not keep every sample */
    int item_count, captured_count;
    const ValueType *item_types, *captured_types;
    void (*code)(RtWorker *w, const RtTile *tile); /* NULL if it runs on a device */
    int global_count; /* those that its code reads, besides what it captures */
    const int *globals;
} RtStage;

/* Of a histogram, whose items are a bin's number and perhaps a weight: what each bin holds. */
static inline ValueType stage_bin_type(const RtStage *stage)
{
    return stage->item_count == 1 ? TY_INT : TY_REAL;
}

/* A global image variable, for --like and for the warning about mixed spaces. */
typedef struct {
    const char *name;
    int global;
} RtImageName;

/* The kind of strand that the program declares. It is all zero if there is none. */
typedef struct {
    const char *name;
    bool is_array;      /* not a collection */
    bool stepped;       /* its strands interact, so they advance in super-steps */
    bool prints;        /* some of its code prints */
    bool early_effects; /* `create` or `start` may print, fail or lead to `stabilize` */
    bool spawns;        /* it uses `new` */

    int output_count; /* its outputs are the first of the program's */
    int column_count, iterator_count, reducer_count;
    const RtColumn *columns;
    const RtIterator *iterators;
    const RtReducer *reducers;
    bool radii_vary;  /* perhaps, between the strands that call `sphere` */
    int position_dim; /* 0 unless it calls `sphere` */
    int position_columns[MAX_DIM];

    /* Fills the columns of every row from its ordinals. It leaves `status` alone. */
    RtMethod *create;
    /* Or NULL. Each NEWBORN row becomes ACTIVE, STABILIZING or DEAD. */
    RtMethod *start;
    /* Each ACTIVE row stays so, or becomes STABILIZING or DEAD. If `stepped`, it is updated once.
     * If not, it is updated until it stops, its budget is 0 or the worker is asked to pause; a
     * call that begins with `pause` clear makes progress. */
    RtMethod *update;
    /* Or NULL. Runs on each STABILIZING row; the runtime then marks it STABLE. */
    RtMethod *stabilize;
    /* Or NULL. In place of `update`, for an array whose strands all stabilize in their first: it
     * runs a stage that makes them and gives their outputs. */
    RtRoutine *at_once;
} RtStrand;

/* Lines are numbered on from the program's own file through those of its modules. */
typedef struct {
    const char *path;
    int first_line;
} RtModule;

struct RtProgram {
    const char *source_path;
    const RtModule *modules;
    int module_count;
    bool use_double, long_int;
    int lanes;               /* in a packet of its code; 0 if it is interpreted */
    bool snapshots;          /* --snapshot */
    bool sequential;         /* one thread, and no --nworkers */
    bool one_space;          /* by default, all images are placed in the space of the first */
    bool parallel_spelt_out; /* -n means the workers, even if an input is named n */

    int global_count, input_count, output_count, image_count, stage_count;
    const ValueType *global_types;
    const RtInput *inputs;
    const RtOutput *outputs;
    const RtImageName *images;
    const RtStage *stages;
    RtStrand strand;

    RtRoutine *set_defaults;  /* stores the defaults of the inputs that are not files */
    RtRoutine *before_load;   /* or NULL: once the inputs are set, but for those from files */
    RtRoutine *initialize;    /* once they all are */
    RtRoutine *refresh;       /* or NULL: must run between any global code and any strand code */
    RtRoutine *global_start;  /* or NULL */
    RtRoutine *global_update; /* or NULL */

    const RtEngine *engine;  /* NULL for the CPU's */
    const void *engine_data; /* for that engine: the OpenCL source, say */
    void *context;           /* for the interpreter */
};

static inline int64_t cell_int(const RtProgram *program, RtCell cell)
{
    return program->long_int ? cell.i64 : cell.i32;
}

static inline double cell_real(const RtProgram *program, RtCell cell)
{
    return program->use_double ? cell.f64 : cell.f32;
}

/* The strands' outputs come first. */
static inline bool output_is_global(const RtProgram *program, int output)
{
    return output >= program->strand.output_count;
}

/* An executable's main: reads the command line, runs and writes the outputs. */
int rt_main(const RtProgram *program, int argc, char **argv);

#endif
