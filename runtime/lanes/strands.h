/* runtime/lanes/strands.h: moving strands between a batch's columns and a packet's lanes. */
#ifndef RUNTIME_LANES_STRANDS_H
#define RUNTIME_LANES_STRANDS_H

#include "runtime/lanes/packets.h"

#define STORE_UNALIGNED(address, ...)                        \
    do {                                                     \
        const __auto_type stored_ = __VA_ARGS__;             \
        __builtin_memcpy(address, &stored_, sizeof stored_); \
    } while (0)

/* ---- The rows from `first` on, one to each lane ---- */

#define DEFINE_COLUMN(T)                                                   \
    INLINE v##T v##T##_load(const void *column, int first, vflag live)     \
    {                                                                      \
        (void)live;                                                        \
        return UNALIGNED(v##T, (const T *)column + first);                 \
    }                                                                      \
    INLINE void v##T##_store(void *column, int first, vflag live, v##T x)  \
    {                                                                      \
        const v##T old = v##T##_load(column, first, live);                 \
        STORE_UNALIGNED((T *)column + first, v##T##_select(live, x, old)); \
    }

DEFINE_COLUMN(real)
DEFINE_COLUMN(integer)
DEFINE_COLUMN(strand)

#define LANE_BYTE(lane) bytes[lane]

INLINE vword bytes_load(const void *column, int first)
{
    const uint8_t *bytes = (const uint8_t *)column + first;
    return (vword){EACH_LANE(LANE_BYTE)};
}

/* gcc would convert a lane at a time, unless it has AVX-512. */
INLINE vbyte low_bytes(vword x)
{
#if X86_BITS == 256 && LANES == 8
    const vword picks = {0x0c080400, 0, 0, 0, 0x0c080400};
    const vword halves = (vword)__builtin_ia32_pshufb256((Bytes32)x, (Bytes32)picks);
    const vword joined = vword_permute(halves, (vword){0, 4});
    return UNALIGNED(vbyte, &joined);
#else
    return CONVERT(x, vbyte);
#endif
}

INLINE void bytes_store(void *column, int first, vflag live, vword x)
{
    const vword merged = vstrand_select(live, x, bytes_load(column, first));
    STORE_UNALIGNED((uint8_t *)column + first, low_bytes(merged));
}

INLINE vflag vflag_load(const void *column, int first, vflag live)
{
    return live & CONVERT(bytes_load(column, first) != 0, vflag);
}

INLINE void vflag_store(void *column, int first, vflag live, vflag x)
{
    bytes_store(column, first, live, CONVERT(x, vword) & 1);
}

static inline vsequence vsequence_load(const void *column, int first, vflag live)
{
    return vsequence_from((const sequence *)column + first, vflag_lanes(live));
}

static inline void vsequence_store(void *column, int first, vflag live, vsequence x)
{
    FOR_LANES (lane, vflag_lanes(live))
        ((sequence *)column)[first + lane] = x.whole[lane];
}

INLINE vflag rows_that_exist(const RtBatch *batch, int first)
{
    return CONVERT(first + LANE_NUMBERS < batch->count, vflag);
}

INLINE vflag rows_with_status(const RtBatch *batch, int first, int statuses)
{
    return CONVERT((bytes_load(batch->status, first) & statuses) != 0, vflag);
}

INLINE vword status_after(vflag stabilized, vflag died)
{
    const vword alive =
        vstrand_select(stabilized, vstrand_splat(STRAND_STABILIZING), vstrand_splat(STRAND_ACTIVE));
    return vstrand_select(died, vstrand_splat(STRAND_DEAD), alive);
}

OUT_OF_LINE __attribute__((cold)) void packet_fail(RtWorker *w, vstrand rows, vflag failed,
                                                   int line, Fault fault, vinteger a, vinteger b)
{
    FOR_LANES (lane, vflag_lanes(failed))
        rt_fail(w, rows[lane], line, fault, a[lane], b[lane]);
}

/* ---- Leaving a loop after a failure, or when the run is stopped ---- */

INLINE bool is_alarmed(const RtWorker *w)
{
    return __builtin_expect(__atomic_load_n(&w->alarm, __ATOMIC_RELAXED) != 0, 0);
}

OUT_OF_LINE __attribute__((cold)) vflag lanes_not_doomed(RtWorker *w, vstrand rows, vflag live)
{
    return live & ~vflag_from_lanes(rt_doomed(w, vflag_lanes(live), (const int32_t *)&rows));
}

#define drop_the_doomed(w, rows, live) (is_alarmed(w) ? lanes_not_doomed(w, rows, live) : (live))
#define all_are_doomed(w, rows, live) (is_alarmed(w) && !vflag_any(lanes_not_doomed(w, rows, live)))
#define is_doomed(w) (is_alarmed(w) && rt_doomed(w, 0, NULL)) /* in global code */

/* ---- Neighbours ---- */

static const strand spare_rows[RT_SPARE_NEIGHBOURS];

#define LANE_LENGTH(lane) (integer) answers[lane]->length

/* Written out, since gcc would make vsequence_from of slow gathers. */
INLINE vsequence neighbours_within(RtWorker *w, vstrand rows, vflag live, const vreal *centre,
                                   int dim)
{
    static const RtSequence nobody = {0, (void *)spare_rows};
    const void *axes[MAX_DIM] = {centre, centre + (dim > 1), centre + (dim > 2 ? 2 : 0)};
    sequence found[RT_MAX_LANES] = {0}, answers[LANES];
    rt_sphere(w, vflag_lanes(live), (const int32_t *)&rows, axes, &centre[dim], found);
    vsequence v;
    _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++)
    {
        answers[lane] = found[lane] ? found[lane] : &nobody;
        v.items[lane] = answers[lane]->items;
        v.whole[lane] = found[lane];
    }
    v.length = (vinteger){EACH_LANE(LANE_LENGTH)};
    return v;
}

/* Where each lane reads its neighbours for a few turns of a loop. One that runs out on the way goes
 * on into spare rows, so no turn needs a test for each lane. */
typedef struct {
    size_t first; /* turn */
    const strand *rows[LANES];
} Turns;

#define NO_TURNS ((Turns){.first = 1})
#define LANE_NEIGHBOUR(lane) turns->rows[lane][turn]

/* vstrand_item for what neighbours_within gave, and one index for all. */
INLINE vstrand neighbour_in_turn(const vsequence *s, Turns *turns, integer i)
{
    const size_t turn = (size_t)i % RT_SPARE_NEIGHBOURS, first = (size_t)i - turn;
    if (__builtin_expect(first != turns->first, 0)) {
        turns->first = first;
        _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++) turns->rows[lane] =
            first < (size_t)s->length[lane] ? (const strand *)s->items[lane] + first : spare_rows;
    }
    return (vstrand){EACH_LANE(LANE_NEIGHBOUR)};
}

/* One coordinate of a `pos` of two or three. The C compiler shares the loads among them all. */
#define LANE_POSITION(lane) sizeof *batch->positions *(size_t)others[lane]

INLINE vreal neighbour_position(const RtBatch *batch, int column, int axis, vstrand others)
{
#if REAL_BITS == 32
    (void)column;
    return (vreal)words_4((const char *)batch->positions, (size_t[]){EACH_LANE(LANE_POSITION)})
        .word[axis];
#else
    (void)axis;
    return vreal_gather(batch->shared[column], CONVERT(others, vinteger), vflag_splat(true));
#endif
}

/* ---- Packets abreast ----
 * A cheap update is one short chain of operations, and the CPU would mostly wait. So such strands
 * first run a few packets at a time, in their rows: a lane that stops keeps its state and stands
 * idle. Those that outlast the rest are left to the queue below. */

enum {
    ABREAST = VECTOR_BITS == 512 ? 4 : 2, /* as the registers allow */
    MOST_UPDATES_ABREAST = 1024,
};

typedef struct {
    int first;
    vflag taken, live, dead;
    vword budget;
} Team;

INLINE Team team_take(const RtBatch *batch, int first)
{
    const vflag active = rows_with_status(batch, first, STRAND_ACTIVE);
    const vword budget = vstrand_load(batch->budget, first, active);
    const vflag taken = active & CONVERT(budget > MOST_UPDATES_ABREAST, vflag);
    return (Team){first, taken, taken, vflag_splat(false), budget};
}

/* At first while any lane is live, and then while most are. */
INLINE bool teams_go_on(const Team *teams, int updates, int patience)
{
    uint64_t lanes = 0;
    UNROLLED for (int k = 0; k < ABREAST; k++) lanes = lanes << LANES | vflag_lanes(teams[k].live);
    if (updates < patience)
        return lanes != 0;
    return updates < MOST_UPDATES_ABREAST && __builtin_popcountll(lanes) > ABREAST * LANES / 2;
}

INLINE void team_end_update(Team *team, vflag stabilized, vflag died)
{
    team->budget += CONVERT(team->live, vword);
    team->dead |= team->live & died;
    team->live &= ~(stabilized | died);
}

INLINE void team_put_back(const Team *team, const RtBatch *batch)
{
    bytes_store(batch->status, team->first, team->taken, status_after(~team->live, team->dead));
    vstrand_store(batch->budget, team->first, vflag_splat(true), team->budget);
}

/* ---- Parking ----
 * Strands that do not interact stay in registers from one update to the next. When too few of a
 * packet are left, the survivors are parked on a stack, and leave it as a full packet. Topping a
 * packet up with fresh strands instead would put neighbouring rays out of step. */

enum { PARKING_ROOM = 3 * LANES };

#define LANE_IN_TURN(lane) x[order[lane]]
#define DEFINE_PARK(T)                                                        \
    INLINE void v##T##_park(T *top, vword order, v##T x)                      \
    {                                                                         \
        if (sizeof(T) == sizeof(int32_t))                                     \
            STORE_UNALIGNED(top, vword_permute(UNALIGNED(vword, &x), order)); \
        else                                                                  \
            STORE_UNALIGNED(top, (v##T){EACH_LANE(LANE_IN_TURN)});            \
    }

DEFINE_PARK(real)
DEFINE_PARK(integer)
DEFINE_PARK(strand)

INLINE void vflag_park(flag *top, vword order, vflag x)
{
    STORE_UNALIGNED(top, low_bytes(vword_permute(CONVERT(x, vword) & 1, order)));
}

static inline void vsequence_park(sequence *top, vword order, vsequence x)
{
    for (int lane = 0; lane < LANES; lane++)
        top[lane] = x.whole[order[lane]];
}

/* Which strands of a batch have yet to run. The stack of their state is the caller's. */
typedef struct {
    int next;   /* the first row not yet taken */
    int parked; /* the height of the stack */
    int source; /* where the current packet came from: a row, or a place on the stack */
    bool fresh;
} Queue;

INLINE bool pause_is_wanted(const RtWorker *w)
{
    return __atomic_load_n(&w->pause, __ATOMIC_RELAXED) != 0;
}

/* Choose the next packet and give its live lanes; none when the batch is done. */
INLINE vflag queue_take(Queue *q, const RtWorker *w, const RtBatch *batch)
{
    while (q->parked < LANES && q->next < batch->count && !(q->next && pause_is_wanted(w))) {
        const vflag active = rows_with_status(batch, q->next, STRAND_ACTIVE);
        const vword budget = vstrand_load(batch->budget, q->next, active);
        const vflag live = active & CONVERT(budget > 0, vflag);
        q->source = q->next;
        q->next += LANES;
        q->fresh = true;
        if (vflag_any(live))
            return live;
    }
    const int taken = q->parked < LANES ? q->parked : LANES;
    q->source = q->parked -= taken;
    q->fresh = false;
    return CONVERT(LANE_NUMBERS < taken, vflag);
}

/* Young strands are cheap to mix. Those that have come a long way together are likely to be
 * neighbours that take the same branches, so they stay together until half have gone. */
INLINE bool worth_parking(const Queue *q, const RtBatch *batch, Lanes live, int64_t updates)
{
    const int idle = LANES - __builtin_popcount(live);
    return (q->parked > 0 || q->next < batch->count) &&
           idle >= (updates < 32 ? (LANES + 7) / 8 : LANES / 2);
}

/* OP_LEAP. The update that is under way needs one of each lane's budget for itself. */
INLINE integer packet_leap(vword *budget, vflag live, vinteger wanted)
{
    if (__builtin_expect(!vflag_all(live, vinteger_less(0, wanted)), 1))
        return 0;
    const vinteger most = vinteger_min(wanted, CONVERT(*budget - 1, vinteger));
    const vinteger limits = vinteger_select(live, most, vinteger_splat(INTEGER_MAX));
    integer granted = INTEGER_MAX;
    for (int lane = 0; lane < LANES; lane++)
        granted = integer_min(granted, limits[lane]);
    *budget -= (int32_t)granted & CONVERT(live, vword);
    return granted;
}

#endif
