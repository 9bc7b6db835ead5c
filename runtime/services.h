/* runtime/services.h: what the runtime does for running code.
 *
 * `row` is the calling strand's row in the current batch, or RT_NO_ROW in global code. `line` is a
 * line of the source. A value of a run-time type travels in an RtCell. */
#ifndef RUNTIME_SERVICES_H
#define RUNTIME_SERVICES_H

#include "runtime/base/program.h"

enum { RT_NO_ROW = -1 };

/* ---- Printing and failing ---- */

/* Print a bool, int, real or string. Strands' text is held back and released in list order. */
void rt_print(RtWorker *w, int32_t row, ValueType type, RtCell value);

/* In strand code this returns, with `pause` set, and whatever the strand does next is ignored. */
void rt_fail(RtWorker *w, int32_t row, int line, Fault fault, int64_t a, int64_t b);

/* Which of the `lanes` need go no further, as their strands come after a failure or the run has
 * been stopped. `rows` has an entry for each lane. Global code that is doomed does not return. */
uint32_t rt_doomed(RtWorker *w, uint32_t lanes, const int32_t *rows);

/* An image with no border control was probed outside 0..N-1. The lowest line is reported. */
void rt_probed_outside(RtWorker *w, int line);

/* ---- Sequences and strings ----
 * `type` is the sequence's own: TY_STRING or TY_BOOLS to TY_STRANDS. The heap is collected
 * between calls of methods and routines, from the globals and the columns; it sets `pause` when
 * it wants a turn. A sequence in static storage, such as a literal, is an RtStaticSequence. */

typedef struct {
    RtSequence sequence;
    void *heap; /* NULL */
} RtStaticSequence;

static inline int64_t rt_length(const RtSequence *s)
{
    return s ? s->length : 0;
}

/* `s` followed by `count` items. Appending to the newest version takes amortised constant time. */
const RtSequence *rt_append(RtWorker *w, ValueType type, const RtSequence *s, const void *items,
                            int64_t count);

/* A copy of `s` with `count` items replaced from `at` on; `s` itself if they do not all exist. */
const RtSequence *rt_replace(RtWorker *w, ValueType type, const RtSequence *s, int64_t at,
                             const void *items, int64_t count);

/* A sequence whose items the caller fills in. */
RtSequence *rt_allocate(RtWorker *w, ValueType type, int64_t length);

bool rt_same_text(const RtSequence *a, const RtSequence *b);

/* Strand code calls this between updates if no column holds a string or a sequence: all that the
 * method has allocated is garbage, and its memory is reused at once. */
void rt_drop_temporaries(RtWorker *w);

/* A loop that sweeps takes a mark as it begins. After a turn, if a sweep is due, it keeps each
 * string and sequence that it carries, and sweeps: what else it has made since the mark may go. */
typedef struct {
    const void *block; /* the newest when the mark was taken */
    size_t bytes, due; /* the size of the heap then, and the size that calls for a sweep */
    size_t visited;    /* values kept since the last sweep */
} RtMark;

RtMark rt_mark(RtWorker *w);
bool rt_sweep_is_due(RtWorker *w, const RtMark *mark);
void rt_keep(RtWorker *w, RtMark *mark, ValueType type, const RtSequence *s);
void rt_sweep(RtWorker *w, RtMark *mark);

/* ---- Files: global code only ---- */

const RtImage *rt_load_image(RtWorker *w, int line, const RtSequence *name, const RtType *type);
const RtSequence *rt_load_sequence(RtWorker *w, int line, const RtSequence *name,
                                   const RtType *type);

/* ---- Making images: global code only. The world holds each until rt_keep_images. ---- */

/* `cells` are the sizes, the origin, and the matrix of axes by rows. */
const RtImage *rt_grid(RtWorker *w, int line, int dim, const RtCell *cells);

/* A filter's inner loops. These two are for any CPU; see runtime/filters/convolver.h. */
typedef struct RtConvolver RtConvolver;
extern const RtConvolver rt_convolver_float, rt_convolver_double;

/* `fill` has a real for each component under BORDER_CONSTANT. A bad `sigma` stops the run. */
const RtImage *rt_blur(RtWorker *w, int line, const RtImage *image, Border border, double sigma,
                       const RtCell *fill, const RtConvolver *convolver);

/* `border` is BORDER_WRAP or BORDER_MIRROR. */
const RtImage *rt_prefilter(RtWorker *w, int line, const RtImage *image, Border border,
                            Kernel kernel, const RtConvolver *convolver);

/* Runs RtProgram.stages[index]. `operands` are those of OP_STAGE, and then what it captures. */
void rt_run_stage(RtWorker *w, int index, const RtCell *operands, RtCell *results);

/* Lets go of each image that is neither among these, which may be NULL, nor in a global. */
void rt_keep_images(RtWorker *w, const RtCell *live, int count);

/* Comes before the host reads the samples of an image that a device may have made. */
void rt_fetch_image(RtWorker *w, const RtImage *image);

/* ---- A stage's code only ---- */

/* Memory for the worker's own use. It is zero at first, and keeps what is put in it. */
void *rt_tile_buffer(RtWorker *w, int number, size_t size);

/* ---- Other strands ---- */

int64_t rt_count(RtWorker *w, StrandSet set);

/* `new`: one cell for each column. */
void rt_spawn(RtWorker *w, int32_t row, const RtCell *state);

/* `sphere` for each lane whose bit is set in `lanes`. `rows` and `radius` have an entry for each
 * lane, as has centre[axis]; positions and radii are the program's reals. An answer that is
 * not NULL is followed by so many more rows of strands that exist. */
enum { RT_SPARE_NEIGHBOURS = 16 };
void rt_sphere(RtWorker *w, uint32_t lanes, const int32_t *rows, const void *const *centre,
               const void *radius, const RtSequence **found);

/* Global code only. */
RtCell rt_reduce(RtWorker *w, int reducer);
void rt_stabilize_all(RtWorker *w);
void rt_kill_all(RtWorker *w);

/* ---- Empty space: global code only ---- */

/* Whether a probe whose value lies in lo..hi could matter. */
typedef bool RtBlockTest(RtWorker *w, const void *context, double lo, double hi);

/* A byte for each block of the image's cells: see runtime/blocks/. */
const RtSequence *rt_block_map(RtWorker *w, const RtImage *image, const RtProbe *probe,
                               RtBlockTest *test, const void *context);

#endif
