/* runtime/cpu/cpu.h: strands on this process's cores. The CPU and MPI engines are built of this.
 *
 * Work is done in passes. A pass cuts the rows into chunks of a fixed size, which workers take one
 * by one, each as a batch. Whatever must come out in list order goes through an Order. A pass
 * always returns, even from a failure; its Outcome says how it went. */
#ifndef RUNTIME_CPU_CPU_H
#define RUNTIME_CPU_CPU_H

#include "runtime/base/pool.h"
#include "runtime/cpu/order.h"
#include "runtime/cpu/store.h"
#include "runtime/space/space.h"
#include "runtime/tally.h"

enum {
    ROWS_WORTH_A_THREAD = 4096, /* when each is only copied */
    MOST_PRINTING_ROWS = 128,   /* in a batch, if the program prints */
    MOST_HELD_TEXT = 1 << 18,   /* past this, a batch runs its strands one at a time */
};

typedef enum { PHASE_CREATE, PHASE_START, PHASE_UPDATE } Phase;

/* When something happens, if the strands ran one after another: by phase, and then by id. */
typedef uint64_t Moment;

#define NEVER UINT64_MAX

static inline Moment moment_of(Phase phase, int64_t id)
{
    return (Moment)phase << 60 | (Moment)id;
}

/* The run's first failure of some kind. */
typedef struct {
    _Atomic Moment moment; /* or NEVER */
    Failure failure;
} Mishap;

typedef struct {
    Mishap error, nan;
    int64_t active, stable; /* among the pass's rows, afterwards */
    uint64_t steps;         /* the most updates of any strand, and at least 1 */
} Outcome;

/* So many things, for the strands from `id` on. */
typedef struct {
    int64_t id, count;
} Span;

/* The sections of a chunk's product. */
enum {
    SECTION_TEXT,
    SECTION_TEXT_SPANS,   /* in a cluster: the bytes that each strand printed, by Moment */
    SECTION_STRAND_SPANS, /* in a cluster: how many strands each streamed chunk gave the outputs */
    SECTION_FACTORS,      /* of a product */
    SECTION_OUTPUTS,      /* from here on, each output's data and then its lengths */
};

/* The state of a strand that `new` has made, until the commit. */
typedef struct {
    int32_t parent; /* its row in the store */
    Phase phase;
    RtCell state[];
} Birth;

typedef float Position __attribute__((vector_size(4 * sizeof(float))));

typedef struct Cpu Cpu;

/* A worker, and the batch that it is running. */
typedef struct {
    _Alignas(CACHE_LINE) Worker worker;
    Cpu *cpu;
    int64_t chunk;
    Phase phase;

    RtBatch batch;
    void **columns;
    const Store *store; /* the Cpu's, or `scratch` in a stream */
    int32_t first_row;  /* in `store` */
    Store scratch;
    Bytes budget, elements, picks, ordinals;
    int32_t **ordinal_columns;

    /* A streamed batch has no ids: it holds the strands from `first_id` on. If `tile_width` is not
     * 0, each `tile_height` lines of that length are interleaved, so that a packet is so high. */
    int64_t first_id;
    int32_t tile_width, tile_height;
    Bytes list_order; /* the rows, in list order */

    Bytes *texts; /* by row */
    size_t text_size;
    Bytes *sections;
    Bytes births;
    size_t settled_births; /* bytes of them that hold nothing young */
    Searcher searcher;

    int64_t active, stable;
    uint64_t steps;
    Tally tally;
    Bytes buffers; /* a Bytes for each of rt_tile_buffer's */
} Runner;

typedef struct Pass Pass;

struct Pass {
    void (*run)(Runner *r, const Pass *pass); /* on each batch */
    bool streams;       /* the batches are made afresh, in place of the store's rows */
    bool ordered;       /* it fills sections other than the text */
    bool endless;       /* a strand may run for ever, so the earliest must go first */
    int32_t chunk_size; /* or 0 for the usual */
    int32_t first, end; /* the store's rows; if `end` is 0, the live ones */
    int32_t tile_width, tile_height;
    Phase phase; /* the last that it runs, if any */

    uint64_t limit;
    const RtReducer *reducer;
    RtCell neutral; /* an element that leaves its result as it is */
    int output;
    StrandSet set;
};

/* A reducer's tally of the first so many settled rows. */
typedef struct {
    Tally tally;
    int32_t rows;
} SettledTally;

struct Cpu {
    RtWorld *world;
    Pool *pool;
    Runner *runners; /* one for each core, and then the scout */
    _Atomic bool scouted;
    _Atomic int runner_count; /* 0 until they can be interrupted */
    Order order;
    Bytes kept[SECTION_OUTPUTS]; /* where those sections go */
    bool holds_heap_values;

    Store store;
    int64_t next_id;
    bool has_newborn;
    int32_t own_active, own_stable; /* among the live rows, after the last pass */
    int64_t waste;         /* stable rows that steps have gone through since any were settled */
    SettledTally *tallies; /* by reducer */
    Bytes numbers, parents, sorting; /* scratch: a number for each row */
    Bytes *spare;                    /* by column, for moving the rows */

    /* What strands see of each other: the shared columns, as the step began. In a cluster, the
     * ids are here too, and other processes' strands follow the store's. */
    Bytes *visible;
    const void **shared;
    Bytes positions;   /* for RtBatch */
    int32_t published; /* settled rows whose copies there, and places in `space`, still hold */
    Space *space;

    /* This is process `rank` of `processes`. If there are others, text is kept, not delivered. */
    int rank, processes;
    void (*listen)(Cpu *cpu); /* or NULL: called now and then in a pass, on the host's thread */

    /* Of a stage, by part: the results of a reduction or a histogram, and a Bytes for a sequence.
     */
    Bytes partials, kept_items;
    _Atomic int64_t tiles_done;

    const Pass *pass;
    int64_t rows; /* where the pass ends; in all processes if it streams */
    Outcome outcome;
    pthread_mutex_t mishap_lock;
};

/* ---- Passes (pass.c) ---- */

void cpu_open(Cpu *cpu, RtWorld *world); /* `cpu` is zero; close it even if this jumps */
void cpu_close(Cpu *cpu);

int32_t cpu_chunk_size(const Cpu *cpu, int64_t rows); /* the same in every process */
void cpu_run_pass(Cpu *cpu, const Pass *request);

/* Record a failure, if it is the earliest. An error stops the strands that come after it. */
void cpu_note_mishap(Cpu *cpu, Moment moment, const Failure *failure);

/* Abandon the run if the last pass failed or was halted. */
void cpu_check_outcome(Cpu *cpu);

/* Give the world the outcome's counts. */
void cpu_take_counts(Cpu *cpu);

/* The moment from which nothing need run. The second also sets the runner's alarm to match. */
Moment cpu_doom(const Cpu *cpu);
Moment runner_doom(Runner *r);

void runner_pulse(Runner *r);
void runner_flush(Runner *r); /* release its sections now, when the chunk's turn comes */

/* A stream may never get to its later strands, if one fails or runs for ever. But a failure to make
 * or start them would come first, so they are then made and started on trial, once. */
void runner_scout_ahead(Runner *r);

/* ---- One batch (batch.c, effects.c, export.c) ---- */

int64_t batch_id(const Runner *r, int32_t row);
void batch_create(Runner *r);
void batch_start(Runner *r);
void batch_step(Runner *r);
void batch_update(Runner *r, uint64_t limit);
void batch_stabilize(Runner *r);
void batch_collect(Runner *r, Collection kind);

/* Move the text of the rows from `first` up to `end` to the text section. */
void batch_take_text(Runner *r, int32_t first, int32_t end);

typedef struct {
    const int32_t *rows;
    int32_t count;
} Picked;

Picked batch_pick(Runner *r, StrandSet set); /* the rows in `set`, in list order */
void batch_export(Runner *r, int index, Picked picked);

/* Whether each strand's place in the output is known in advance. If so, make room for them all. */
bool cpu_prepare_output(Cpu *cpu, int index);

static inline size_t birth_size(const RtProgram *program)
{
    return sizeof(Birth) + (size_t)program->strand.column_count * sizeof(RtCell);
}

/* ---- The strands as a whole (strands.c, commit.c) ----
 * Each of these that runs strand code leaves the caller to check the outcome.
 */

Pass cpu_plan_stream(Cpu *cpu, uint64_t limit);
void cpu_create(Cpu *cpu);
void cpu_step(Cpu *cpu, uint64_t limit); /* `start` for the newborn, and then `update` */
void cpu_stabilize_all(Cpu *cpu);
void cpu_gather(Cpu *cpu, int output, StrandSet set);

/* The tally of this process's strands. A real product's factors are left in `kept` instead. */
void cpu_tally(Cpu *cpu, const RtReducer *reducer, Tally *tally);

/* Let strands see the store's rows as they are now. */
void cpu_publish(Cpu *cpu);
bool cpu_publishes(const Cpu *cpu, int column); /* whether that copies the column to `shared` */

/* Append the births to the store, in order, with their parents' ids for now. Gives their number. */
int32_t cpu_append_births(Cpu *cpu);
int64_t cpu_count_births(const Cpu *cpu);
void cpu_forget_births(Cpu *cpu);

/* Finish the commit, once the `births` of all processes have their ids. `own_births` are here. */
void cpu_end_step(Cpu *cpu, int64_t births, int32_t own_births);

/* ---- The order of the rows (arrange.c) ----
 * Strands that look for neighbours run much faster if those that are near in space are near in
 * memory, so the store is shuffled to suit. No result depends on it. Text comes out row by row, so
 * a program that prints keeps its live rows in list order. */

static inline int64_t copying_parts(int64_t rows)
{
    return (rows + ROWS_WORTH_A_THREAD - 1) / ROWS_WORTH_A_THREAD;
}

void cpu_remove_dead(Cpu *cpu);

/* After a step and its births: removes the dead and settles the stable, if they have come to cost
 * enough. */
void cpu_tidy(Cpu *cpu, int32_t births);
void cpu_unsettle(Cpu *cpu);

/* The first `published` rows, which have not moved since, take the order of the last search. */
void cpu_regroup(Cpu *cpu, int32_t published);

/* The same before any search, by where the strands were made. */
void cpu_group_at_first(Cpu *cpu);

void cpu_restore_list_order(Cpu *cpu, StrandSet set); /* at least for those strands */

/* Sorts some of the store's rows by id. */
void cpu_sort_rows(Cpu *cpu, Bytes *rows);

/* ---- Entries of an RtEngine whose state begins with a Cpu ---- */

void cpu_interrupt(RtWorld *world);
void cpu_rest(RtWorld *world);
void cpu_kill_all(RtWorld *world);
size_t cpu_trace(RtWorld *world);

#endif
