/* runtime/opencl/gpu.h: strands and stages on an OpenCL device.
 *
 * Images stay there, and so does the strands' state, a column for each variable. A row is a strand,
 * or a tile of a stage. The host runs a method or a stage in rounds of short
 * launches; each round queues the rows that are not finished for the next. Between launches it
 * takes what they logged, and makes room in whatever buffer was full. See device/worker.cl. */
#ifndef RUNTIME_OPENCL_GPU_H
#define RUNTIME_OPENCL_GPU_H

#include "runtime/engine.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/kernels.h"
#include "runtime/opencl/protocol.h"

/* Column c begins at byte `at` * capacity of any store. */
typedef struct {
    size_t at, size;
    size_t item_size; /* of a column of sequences; otherwise 0 */
} Column;

typedef struct {
    Buffer buffer;
    size_t count, capacity; /* in rows */
} Store;

/* What the driver builds apart, each from its file in device/, when it is first needed. */
typedef enum { UNIT_LISTS, UNIT_FOLD, UNIT_INDEX, UNIT_COLLECT, UNIT_FILTER, UNIT_COUNT } Unit;

/* The kernels that are the same for every program. */
typedef enum {
    CHORE_COUNT_MEMBERS,
    CHORE_LIST_MEMBERS,
    CHORE_PICK_ELEMENTS,
    CHORE_COUNT_CHILDREN,
    CHORE_SUM_RUNS,
    CHORE_SPREAD_RUNS,
    CHORE_PLACE_BIRTHS,
    CHORE_MOVE_LIVING,
    CHORE_FOLD,
    CHORE_PUBLISH_ROWS,
    CHORE_FIND_PLACES,
    CHORE_MERGE_RUNS,
    CHORE_BOUND_LEAVES,
    CHORE_BOUND_NODES,
    CHORE_MARK,
    CHORE_MOVE,
    CHORE_FORWARD,
    CHORE_CONVOLVE,
    CHORE_COUNT
} Chore;

/* How quickly the device gets through some code. Work is as in protocol.h. */
typedef struct {
    double quota;    /* the work in a launch of a good length */
    double row_work; /* that of one row, lately */
} Pace;

/* What a work-group takes: a strand for each work-item, or one tile of a stage. */
typedef struct {
    size_t group_size;
    size_t samples; /* in a tile; 0 for strands */
    bool boxed;
} Tiling;

/* The program's code, as built for images of certain types. */
typedef struct Variant {
    const RtDeviceCode *code;
    char *signature;
    Build build;
    cl_kernel run_rows, fold_totals; /* the second only for a stage that reduces */
    Tiling tiling;
    Pace paces[METHOD_REDUCE + 1]; /* by method */
    struct Variant *next;
} Variant;

/* An image's samples on the device. */
typedef struct {
    const RtImage *image;
    Buffer buffer;
    bool is_made, only_here; /* made here; and the host has not asked for its samples */
} Resident;

/* What the code that is running reads but cannot change. */
typedef struct {
    const RtDeviceCode *code;
    const RtCell *globals; /* the world's, or its birth_globals */
    const StageRun *run;   /* NULL unless the code is a stage's */
    Bytes cells, sent;     /* as the device has them: now, and as last written */
    Bytes uploads;         /* by cell: the sequence that it is the handle of */
    Buffer buffer;
    void *text_tree; /* of strings, for tsearch */
    Bytes texts;     /* the same, by number */
} Values;

/* The rows that may be active, in order, as for LISTED_ROW. A zeroed one has every row. */
typedef struct {
    Buffer buffer;
    size_t listed, fresh;
    size_t waste; /* how often steps have passed over a row of it that had stopped */
} Roster;

typedef struct {
    Buffer buffer, spare;
    size_t capacity; /* in words */
    size_t floor;    /* the globals' sequences all lie below this */
} DeviceHeap;

/* Records that wait for the strands before theirs to finish. */
typedef struct {
    Buffer buffer;
    size_t capacity; /* in records */
    Bytes links;     /* lists of records */
    Bytes lists;     /* by row */
    size_t held;
    uint32_t free_link;
    int32_t released; /* the rows before this have none */
} Log;

typedef struct {
    Buffer order, points, boxes;
    size_t count, first_leaf;
} Tree;

typedef struct {
    Tree trees[LAYERS];
    Buffer places, merged; /* scratch */
    bool knows_order;      /* the roster's tree has its rows, as the last step sorted them */
} Index;

typedef struct {
    RtWorld *world;
    const RtKernels *kernels;
    Device device;
    Build builds[UNIT_COUNT];
    cl_kernel chores[CHORE_COUNT];
    Variant *variants;
    Bytes residents;

    Column *columns;
    int column_count;
    size_t row_size, shared_size; /* the bytes of all columns, and of the shared ones */
    bool holds_sequences;

    /* The rest is zero when a run begins. */
    Store store, spare, births;
    Buffer between;         /* an image on its way through a filter */
    Buffer spare_images[2]; /* of those that were last let go, newest first */
    Store
        visible; /* the shared columns, as the super-step began. With no capacity, all are stale */
    Roster roster;
    size_t active, stable;
    int64_t first_id, next_id; /* of row 0 at creation, and of the next strand to be born */
    size_t born;               /* in this super-step */
    bool has_newborn;

    Values values;
    DeviceHeap heap;
    Log log;
    Index index;

    Control control;
    Buffer control_buffer, queue, next_queue, elements, numbers, birth_rows;
    Bytes statuses, picks, column, items; /* scratch */
} Gpu;

static inline size_t lesser(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t greater(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The bytes of a value on the device. */
static inline size_t device_size(const RtProgram *program, ValueType type)
{
    return type_is_on_heap(type) ? sizeof(uint64_t) : value_size(program, type);
}

/* ---- The kernels (sources.c) ---- */

/* The code of `values`, for the images that it now has. */
Variant *gpu_variant(Gpu *gpu);
void gpu_free_kernels(Gpu *gpu);

cl_kernel gpu_prepare_chore(Gpu *gpu, Chore chore);

/* Queue a kernel for `count` work-items. It gets that number, and then the arguments. */
void gpu_run_chore(Gpu *gpu, Chore chore, size_t count, const Argument *arguments, int length);
#define RUN_CHORE(gpu, chore, count, ...)                       \
    gpu_run_chore(gpu, chore, count, (Argument[]){__VA_ARGS__}, \
                  sizeof((Argument[]){__VA_ARGS__}) / sizeof(Argument))

/* ---- Running the program's code (launch.c, methods.c) ---- */

/* Some rows to be run, in rounds of launches. */
typedef struct Job {
    Launch launch;
    Variant *variant;
    size_t rows, most_rows;      /* in all, and in one launch unless it is 0 */
    const Buffer *store, *queue; /* for the kernel; the second only in the first round */
    void (*after_launch)(Gpu *gpu, struct Job *job, size_t unfinished);
    void (*after_round)(Gpu *gpu, struct Job *job);
} Job;

void gpu_run_job(Gpu *gpu, Job *job);

/* `launch` has the method and what only it needs. Gives the most updates of any strand. */
int32_t gpu_run_method(Gpu *gpu, Launch launch);

/* ---- Stages (stage.c, filter.c) ---- */

/* Whether it is a `min` or a `max` whose first item chooses the others. */
bool stage_has_key(const RtStage *stage);
Tiling stage_tiling(const Gpu *gpu, const RtStage *stage, const RtDeviceCode *code);
void gpu_run_stage(Gpu *gpu, const StageRun *run);
void gpu_filter(Gpu *gpu, const Filter *filter);

/* ---- Columns (store.c) ---- */

void gpu_lay_out_columns(Gpu *gpu);

static inline size_t column_at(const Gpu *gpu, const Store *store, int column)
{
    return gpu->columns[column].at * store->capacity;
}

/* Give it `count` rows, whose values are unset. */
void store_renew(Gpu *gpu, Store *store, size_t count);
void store_clear_column(Gpu *gpu, const Store *store, int column);
void *store_read_column(Gpu *gpu, int column, Bytes *values);
void gpu_grow_births(Gpu *gpu);

/* End a super-step: append the births, in order, and in time drop the dead. */
void gpu_commit_list(Gpu *gpu);

static inline size_t roster_length(const Gpu *gpu, const Roster *roster)
{
    return roster->listed + gpu->store.count - roster->fresh;
}

#define ROSTER(r) BUFFER((r).buffer), NUMBER((r).listed), NUMBER((r).fresh)

/* Whether some sequence on the device must outlast a launch, besides the globals'. */
static inline bool gpu_has_roots(const Gpu *gpu)
{
    return gpu->holds_sequences && gpu->store.count > 0;
}

/* ---- Images (images.c) ---- */

SampleType gpu_sample_type(const Gpu *gpu, const RtImage *image);

/* Its samples, which are sent if the device lacks them. */
Buffer gpu_samples(Gpu *gpu, const RtImage *image);

/* The same of an image that the device is to make. */
Buffer gpu_new_samples(Gpu *gpu, const RtImage *image);

/* A buffer of an image's size, to be given back. */
void gpu_take_spare(Gpu *gpu, Buffer *buffer, size_t size);
void gpu_give_spare(Gpu *gpu, Buffer *buffer);

void gpu_fetch_image(Gpu *gpu, const RtImage *image);
void gpu_forget_image(Gpu *gpu, const RtImage *image);
void gpu_free_images(Gpu *gpu);

/* ---- Globals and strings (values.c) ---- */

/* Say what code is to run, and on what. `run` is NULL for the strands. */
void gpu_bind_values(Gpu *gpu, const RtDeviceCode *code, const RtCell *globals,
                     const StageRun *run);
int gpu_value_count(const Gpu *gpu);                  /* the cells before the images' facts */
const RtImage *gpu_image(const Gpu *gpu, int number); /* from 1; it may be NULL */
void gpu_send_globals(Gpu *gpu);
void gpu_forget_uploads(Gpu *gpu);
const RtSequence *gpu_text(const Gpu *gpu, uint64_t handle);
void gpu_free_values(Gpu *gpu);

/* A value as the device holds it, and back. Neither is for strings or sequences. */
uint64_t cell_for_device(const RtProgram *program, ValueType type, RtCell cell);
RtCell cell_from_device(const RtProgram *program, ValueType type, uint64_t bits);

/* ---- Sequences (heap.c) ---- */

/* Drop the garbage, and the globals' sequences, and leave at least `words` free. The heap grows if
 * it is small or crowded, or if it `must`. */
void gpu_collect(Gpu *gpu, size_t words, bool must);

/* ---- Printing and failing (log.c) ---- */

void gpu_take_log(Gpu *gpu);
void gpu_grow_log(Gpu *gpu, bool must);

/* Print or report what the rows up to `last` have logged. Those before it are finished. */
void gpu_release_log(Gpu *gpu, int32_t last);

/* The last row that may run, if `first` is the first unfinished one, lest text pile up. */
int32_t gpu_last_allowed(const Gpu *gpu, int32_t first);

/* ---- Other strands (index.c), and results (results.c) ---- */

/* Let strands see the store's rows as they are now. */
void gpu_publish(Gpu *gpu);

/* The first tree has been given the rows of the stable strands, in its `order`. */
void gpu_settle(Gpu *gpu);

RtCell gpu_reduce(Gpu *gpu, const RtReducer *reducer);

/* Add the store's strands in `set` to the world's results[index]. */
void gpu_gather(Gpu *gpu, int index, StrandSet set);

#endif
