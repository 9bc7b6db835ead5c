/* runtime/opencl/protocol.h: what the host and the device agree on. It is both C and OpenCL C, so
 * its structures hold only numbers of a fixed size, the widest first. */
#ifndef RUNTIME_OPENCL_PROTOCOL_H
#define RUNTIME_OPENCL_PROTOCOL_H

#include "runtime/base/terms.h"

/* ---- Strands ---- */

/* The engine's own columns. The program's follow them. */
enum {
    COLUMN_STATUS,  /* a byte */
    COLUMN_ID,      /* 64 bits: as in a Failure. A birth has a Parentage here until the commit */
    COLUMN_COUNTER, /* 32 bits: its children in this super-step or, if not stepped, its updates */
    OWN_COLUMNS,
};

typedef struct {
    int32_t parent;   /* its row. The birth's COLUMN_COUNTER says which child this is */
    int32_t previous; /* the last birth of the same attempt, or NO_ROW */
} Parentage;

enum { NO_ROW = -1, PAST_EVERY_ROW = 0x7fffffff };

/* A work-group takes a square of the grid, so many strands wide. */
enum { TILE_SIDE = 8, TILE_AREA = TILE_SIDE * TILE_SIDE };

/* Reducer r is METHOD_REDUCE + r. */
enum { METHOD_CREATE, METHOD_START, METHOD_UPDATE, METHOD_STABILIZE, METHOD_KILL, METHOD_REDUCE };

/* Entry i of a list of rows is in a buffer if i < `listed`. The others run on from row `fresh`. */
#define LISTED_ROW(list, listed, fresh, i) ((i) < (listed) ? (list)[i] : (fresh) + (i) - (listed))

/* The spatial index has a tree of the stable strands that have left the roster, and one of the
 * rest. */
enum { LAYER_SETTLED, LAYER_ROSTER, LAYERS };

/* ---- Stages ----
 * A tile is a run of samples in their order or, if the code reads windows, a box of the grid. */

enum { BOX_SAMPLES = 512 };

static inline int box_side(int dim, int axis)
{
    const int across = dim == 1 ? BOX_SAMPLES : 32;
    return axis == 0 ? across : axis >= dim ? 1 : dim == 2 ? BOX_SAMPLES / across : 4;
}

/* The first failed check of a tile. It takes the place of a Record. */
typedef struct {
    int64_t sample, a, b;
    int32_t line, fault;
} Flaw;

/* A word, which the items that a tile gives to a sequence follow. */
typedef struct {
    uint32_t tile, length;
} Piece;

static inline uint32_t piece_words(uint32_t length, uint32_t item_size)
{
    return 1 + (length * item_size + 7) / 8;
}

/* A histogram's bin is an integer in words of 32 bits, lowest first. For weights these are the
 * digits of a Tally that a real can reach, and a last word notes those that are not finite. NaN is
 * both. */
enum { LOWEST_FLOAT_BIT = 1074 - 149, BIN_ABOVE = 1, BIN_BELOW = 2 };

static inline int bin_words(bool weighted, int real_bits)
{
    return !weighted ? 2 : real_bits == 32 ? 13 : 69;
}

/* A work-group of a filter makes a square of samples, so wide. */
enum { FILTER_SIDE = 32 };

/* ---- Launches ----
 * Code counts its own work, in additions, so that the host can tell how long a launch will take. */

enum { WORK_OF_ROW = 32, WORK_UNIT = 1024 };

typedef struct {
    int64_t first_id;  /* for `create`: that of row 0 */
    uint64_t identity; /* for a reducer: the element of a row that is not in its set */
    int32_t method;
    int32_t due;               /* the statuses that it runs on */
    int32_t first, count;      /* which entries of the queue */
    int32_t listed, fresh;     /* as for LISTED_ROW */
    int32_t rows, line_length; /* of the store, and of the grid that its rows lie in; 0 if none */
    uint32_t fuel;             /* in WORK_UNITs: once it is spent, rows are only queued again */
    uint32_t stint;            /* the work after which a strand begins no more updates */
    int32_t updates;           /* the most updates that a strand makes in this launch */
    int32_t limit;             /* and in all */
    int32_t max_turns;         /* of a `while` */
    int32_t last_allowed;      /* later rows are only queued again */
    int32_t failed_row;        /* later rows are dropped */
    int32_t active, stable;
    int32_t element_size;
    int32_t point_count[LAYERS], first_leaf[LAYERS];
    uint32_t size[MAX_DIM]; /* of a stage's grid */
    int32_t bins;
    uint32_t capacity, birth_capacity, heap_capacity, log_capacity;
} Launch;

enum { FULL_HEAP = 1, FULL_LOG = 2, FULL_BIRTHS = 4 };

/* What work-items did. Each work-group makes its own, and adds that to the launch's. */
typedef struct {
    int32_t queued, first_queued; /* rows that are not finished: how many, and the lowest */
    int32_t stabilized, died, born;
    int32_t steps;        /* the most updates of any strand */
    int32_t progressed;   /* some attempt was committed */
    int32_t full;         /* the buffers for want of which an attempt was abandoned */
    int32_t outside_line; /* the lowest that probed outside an image */
} Summary;

#define EMPTY_SUMMARY                                                  \
    {                                                                  \
        .first_queued = PAST_EVERY_ROW, .outside_line = PAST_EVERY_ROW \
    }

/* The host writes this before a launch and reads it afterwards. */
typedef struct {
    uint32_t heap_top, log_count, birth_count; /* each may pass its capacity when that is reached */
    int32_t failed_row, nan_row;               /* the lowest */
    uint32_t piece_words;
    uint32_t work, put_off; /* in WORK_UNITs; and the rows that found no fuel */
    Summary summary;
} Control;

/* A printed value, or a failed check. One strand's records are in the order that it made them. */
typedef struct {
    uint64_t a, b;    /* the value's cell, or the check's two numbers */
    int32_t row;      /* NO_ROW if its attempt was abandoned */
    int32_t previous; /* the last record of the same attempt, or NO_ROW */
    int32_t line;     /* of the check; 0 for a value */
    int32_t kind;     /* the ValueType or the Fault */
} Record;

/* ---- Images ----
 * Their headers follow the other cells, so that a kernel serves any size and orientation. */

enum {
    FACT_SIZE,
    FACT_ORIGIN = FACT_SIZE + MAX_DIM,
    FACT_AXES = FACT_ORIGIN + MAX_DIM,
    FACT_TO_INDEX = FACT_AXES + MAX_DIM * MAX_DIM,
    FACT_COUNT = FACT_TO_INDEX + MAX_DIM * (MAX_DIM + 1),
};

/* ---- Strings and sequences ----
 * Each is a handle of 64 bits, and 0 if it is empty. A string's `place` is its number in the
 * host's table, where no text is twice. A sequence's is where its items lie in the heap, in words
 * of 8 bytes, just after a Header. */

typedef struct {
    uint32_t used, capacity; /* in items. The version that sees all those used may claim more */
    uint32_t wanted, moved;  /* zero, except in a collection */
} Header;

enum { HEADER_WORDS = 2, MOST_ITEMS = 0x7fffffff };

#define HANDLE(place, length) ((uint64_t)(place) << 32 | (uint32_t)(length))
#define HANDLE_PLACE(handle) ((uint32_t)((handle) >> 32))
#define HANDLE_LENGTH(handle) ((uint32_t)(handle))

/* With the header. */
static inline uint64_t words_for(uint64_t items, uint64_t item_size)
{
    return HEADER_WORDS + (items * item_size + 7) / 8;
}

/* ---- Trees ----
 * In the spatial index, node n has the children BRANCHES * n + 1 on. All leaves are equally deep.
 */

enum { BRANCHES = 4, LEAF_POINTS = 8 };

/* How many numbers one work-item takes in a prefix sum or a reduction. */
enum { RUN_LENGTH = 32 };

#endif
