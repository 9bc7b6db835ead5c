/* runtime/opencl/gpu.h: strands on an OpenCL device.
 *
 * Their state stays there, a column for each variable. The host runs a method in rounds of short
 * launches; each round queues the rows that are not finished for the next. Between launches it
 * takes what they logged, and makes room in whatever buffer was full. See device/worker.cl. */
#ifndef RUNTIME_OPENCL_GPU_H
#define RUNTIME_OPENCL_GPU_H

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
typedef enum { UNIT_STRANDS, UNIT_LISTS, UNIT_FOLD, UNIT_INDEX, UNIT_COLLECT, UNIT_COUNT } Unit;

/* The kernels that are the same for every program. */
typedef enum {
    CHORE_COUNT_ROWS,
    CHORE_SUM_RUNS,
    CHORE_SPREAD_RUNS,
    CHORE_PLACE_BIRTHS,
    CHORE_MOVE_LIVING,
    CHORE_FOLD,
    CHORE_FIND_PLACES,
    CHORE_MERGE_RUNS,
    CHORE_BOUND_LEAVES,
    CHORE_BOUND_NODES,
    CHORE_MARK,
    CHORE_MOVE,
    CHORE_FORWARD,
    CHORE_COUNT
} Chore;

/* What strand code reads but cannot change. */
typedef struct {
    const RtCell *source; /* the world's globals, or its birth_globals */
    Bytes cells, sent;    /* as the device has them: now, and as last written */
    Bytes uploads;        /* by global: the sequence that its cell is the handle of */
    Buffer buffer;
    void *text_tree; /* of strings, for tsearch */
    Bytes texts;     /* the same, by number */
    Buffer *images;  /* by number */
    int image_count;
} Values;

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
    Buffer places, order, merged, points, boxes;
    size_t first_leaf;
    bool knows_order; /* `order` holds the store's rows, as the last step sorted them */
} Index;

typedef struct {
    RtWorld *world;
    const RtKernels *kernels;
    Device device;
    Build builds[UNIT_COUNT];
    cl_kernel strands, chores[CHORE_COUNT];

    Column *columns;
    int column_count;
    size_t row_size, shared_size; /* the bytes of all columns, and of the shared ones */
    bool holds_sequences;
    Store store, spare, births;
    Store visible; /* the shared columns, as the super-step began */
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
    double quota[METHOD_REDUCE + 1];      /* by method: the attempts in a launch of a good length */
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

void gpu_build_strands(Gpu *gpu);

/* Queue a kernel for `count` work-items. It gets that number, and then the arguments. */
void gpu_run_chore(Gpu *gpu, Chore chore, size_t count, const Argument *arguments, int length);
#define RUN_CHORE(gpu, chore, count, ...)                       \
    gpu_run_chore(gpu, chore, count, (Argument[]){__VA_ARGS__}, \
                  sizeof((Argument[]){__VA_ARGS__}) / sizeof(Argument))

/* ---- Running methods (launch.c) ---- */

/* `launch` has the method and what only it needs. Gives the most updates of any strand. */
int32_t gpu_run_method(Gpu *gpu, Launch launch);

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

/* Drop the dead from the store and append the births, in order. */
void gpu_commit_list(Gpu *gpu);

/* ---- Globals, strings and images (values.c) ---- */

void gpu_open_values(Gpu *gpu);
const RtImage *gpu_image(const Gpu *gpu, int number); /* from 1; it may be NULL */
SampleType gpu_sample_type(const Gpu *gpu, const RtImage *image);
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

RtCell gpu_reduce(Gpu *gpu, const RtReducer *reducer);

/* Add the store's strands in `set` to the world's results[index]. */
void gpu_gather(Gpu *gpu, int index, StrandSet set);

#endif
