/* runtime/mpi/engine.c: the engine that shares the strands among the processes of an mpirun. */
#include "runtime/engine.h"

#include "runtime/cpu/stage.h"
#include "runtime/mpi/node.h"

#include <stdlib.h>
#include <string.h>

enum { STEPS_BETWEEN_MOVES = 16 };

static const double SECONDS_BETWEEN_POLLS = 0.002;

/* ---- Opening and closing ---- */

static void close_engine(RtWorld *world)
{
    Node *node = world->engine_state;
    if (!node)
        return;
    Bytes *arrays[] = {&node->spans,  &node->byte_spans, &node->merged,  &node->cursors,
                       &node->rows,   &node->cuts,       &node->samples, &node->owners,
                       &node->groups, &node->bands};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        bytes_free(arrays[i]);
    bytes_free_all(node->backup, (size_t)node->cpu.store.width);
    if (node->cpu.world)
        cpu_close(&node->cpu);
    cluster_leave(&node->cluster);
    free(node);
    world->engine_state = NULL;
}

static void run_alone(RtWorld *world)
{
    close_engine(world);
    world->engine = &rt_cpu_engine;
    world->engine->open(world);
}

static void share_cores(Node *node)
{
    RtWorld *world = node->cluster.world;
    const Allowance mine = own_allowance();
    int count;
    const Allowance *all = cluster_gather_locally(&node->cluster, &mine, sizeof mine, &count);
    world->cores = world->workers = usable_cores(&mine, all, count);
}

/* Our own code is the same on any CPU that can run it, but the C library's is not. */
static void compare_cpus(Node *node)
{
#ifdef __x86_64__
    const bool fuses = __builtin_cpu_supports("fma") && __builtin_cpu_supports("avx2");
#else
    const bool fuses = true;
#endif
    const bool *all = cluster_gather(&node->cluster, &fuses, sizeof fuses);
    if (memchr(all, !fuses, (size_t)node->cluster.size) && !getenv("GLIBC_TUNABLES"))
        world_warn(node->cluster.world, 0,
                   "only some of these CPUs have FMA, so the C library's functions may differ in "
                   "the last bit; set GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4 in every process");
}

static void open_engine(RtWorld *world)
{
    if (!cluster_is_launched()) {
        run_alone(world);
        return;
    }
    Node *node = world->engine_state = worker_calloc(&world->host, 1, sizeof *node);
    cluster_join(&node->cluster, world);
    if (node->cluster.size == 1) {
        run_alone(world);
        return;
    }
    share_cores(node);
    compare_cpus(node);
    world->leader = node->cluster.rank == 0;
    cpu_open(&node->cpu, world);
    node->cpu.rank = node->cluster.rank;
    node->cpu.processes = node->cluster.size;
    node->backup = worker_calloc(&world->host, (size_t)node->cpu.store.width, sizeof(Bytes));
}

/* ---- Passes that might never end ----
 * An error in one process must stop the later strands of all. */

static void poll_for_errors(Cpu *cpu)
{
    Node *node = (Node *)cpu;
    if (seconds_now() < node->next_poll)
        return;
    node->next_poll = seconds_now() + SECONDS_BETWEEN_POLLS;
    cpu_note_mishap(cpu, cluster_poll_vote(&node->cluster, cpu_doom(cpu)),
                    &(Failure){.strand = -1});
}

static void begin_listening(Node *node)
{
    cluster_begin_vote(&node->cluster);
    node->cpu.listen = poll_for_errors;
}

static void end_listening(Node *node)
{
    node->cpu.listen = NULL;
    cluster_end_vote(&node->cluster, cpu_doom(&node->cpu));
}

/* ---- Agreeing on how a pass went ---- */

typedef struct {
    Outcome outcome;
    int64_t births;
    int outside_line;
    bool printed, missed_neighbours;
} Report;

/* A process that only heard of an error does not know which strand had it. */
static void keep_earlier(Mishap *first, const Mishap *other)
{
    if (other->moment < first->moment && other->failure.strand >= 0)
        *first = *other;
}

static Report combine_reports(Node *node, bool missed_neighbours)
{
    Cpu *cpu = &node->cpu;
    world_check_halt(cpu->world);
    Report mine = {cpu->outcome, cpu_count_births(cpu), cpu->world->outside_line,
                   cpu->kept[SECTION_TEXT].size > 0, missed_neighbours};
    const Report *reports = cluster_gather(&node->cluster, &mine, sizeof mine);
    Report all = {.outcome = {.error.moment = NEVER, .nan.moment = NEVER}};
    for (const Report *r = reports; r < reports + cpu->processes; r++) {
        keep_earlier(&all.outcome.error, &r->outcome.error);
        keep_earlier(&all.outcome.nan, &r->outcome.nan);
        all.outcome.active += r->outcome.active;
        all.outcome.stable += r->outcome.stable;
        if (r->outcome.steps > all.outcome.steps)
            all.outcome.steps = r->outcome.steps;
        all.births += r->births;
        if (r->outside_line > 0 && (all.outside_line == 0 || r->outside_line < all.outside_line))
            all.outside_line = r->outside_line;
        all.printed |= r->printed;
        all.missed_neighbours |= r->missed_neighbours;
    }
    return all;
}

/* Makes the outcome the whole cluster's, delivers the text, and checks for failure. */
static void adopt_report(Node *node, const Report *report)
{
    node->cpu.outcome = report->outcome;
    node->cpu.world->outside_line = report->outside_line;
    if (report->printed)
        gather_text(node);
    cpu_check_outcome(&node->cpu);
}

static void agree(Node *node)
{
    Report report = combine_reports(node, false);
    adopt_report(node, &report);
}

/* Runs `step`, whose strands may look for neighbours, until it has had all that it needed. */
static Report run_with_borders(Node *node, void (*step)(Cpu *cpu, uint64_t limit))
{
    RtWorld *world = node->cpu.world;
    int outside_line = world->outside_line;
    border_begin_step(node);
    for (int attempts = 1;; attempts++) {
        border_publish(node);
        step(&node->cpu, 0);
        Report report = combine_reports(node, !border_was_enough(node));
        if (!report.missed_neighbours)
            return report;
        border_undo_step(node, attempts);
        world->outside_line = outside_line;
    }
}

/* ---- The entries ---- */

static void create(RtWorld *world)
{
    Node *node = world->engine_state;
    cpu_create(&node->cpu);
    agree(node);
    cpu_take_counts(&node->cpu);
}

static uint64_t stream(RtWorld *world, uint64_t limit)
{
    Node *node = world->engine_state;
    Pass pass = cpu_plan_stream(&node->cpu, limit);
    begin_listening(node);
    cpu_run_pass(&node->cpu, &pass);
    end_listening(node);
    agree(node);
    cpu_take_counts(&node->cpu);
    bytes_swap(&node->spans, &node->cpu.kept[SECTION_STRAND_SPANS]);
    for (int i = 0; i < world->program->strand.output_count; i++)
        gather_output(node, i);
    return node->cpu.outcome.steps;
}

/* The last `count` rows hold their parents' ids. Each takes its place among everyone's births. */
static void number_births(Node *node, int32_t count)
{
    Cluster *cluster = &node->cluster;
    Worker *host = &cluster->world->host;
    int64_t *ids = store_ids(&node->cpu.store) + node->cpu.store.count - count;
    for (int p = 0; p < cluster->size; p++)
        worker_append(host, &cluster->outgoing[p], ids, sizeof *ids * (size_t)count);
    cluster_exchange(cluster);
    const int64_t *parents = cluster->incoming[cluster->rank].data;
    for (int32_t i = 0; i < count; i++)
        ids[i] = node->cpu.next_id + i;
    for (int p = 0; p < cluster->size; p++) {
        const int64_t *theirs = cluster->incoming[p].data;
        size_t total = cluster->incoming[p].size / sizeof *theirs, before = 0;
        for (int32_t i = 0; p != cluster->rank && i < count; i++) {
            while (before < total && theirs[before] < parents[i])
                before++;
            ids[i] += (int64_t)before;
        }
    }
}

/* It goes through every strand, so it waits for as many updates. */
static bool is_time_to_rebalance(Node *node)
{
    const RtWorld *world = node->cpu.world;
    node->updates += world->active;
    if (!(node->cpu.space || world->program->strand.spawns) ||
        world->steps % STEPS_BETWEEN_MOVES != 0 || node->updates < world_count(world, SET_ALL))
        return false;
    node->updates = 0;
    return true;
}

static Report run_steps(Node *node, uint64_t limit)
{
    Cpu *cpu = &node->cpu;
    const RtProgram *program = cpu->world->program;
    if (is_time_to_rebalance(node))
        rebalance(node);
    if (cpu->space)
        return run_with_borders(node, cpu_step);
    if (!program->strand.stepped)
        begin_listening(node);
    cpu_step(cpu, limit);
    if (!program->strand.stepped)
        end_listening(node);
    return combine_reports(node, false);
}

static uint64_t advance(RtWorld *world, uint64_t limit)
{
    Node *node = world->engine_state;
    Report report = run_steps(node, limit);
    adopt_report(node, &report);
    int32_t own_births = cpu_append_births(&node->cpu);
    if (report.births > 0)
        number_births(node, own_births);
    cpu_end_step(&node->cpu, report.births, own_births);
    return report.outcome.steps;
}

static RtCell reduce_in_order(Node *node, const RtReducer *reducer)
{
    RtWorld *world = node->cpu.world;
    Bytes *elements = &node->cpu.kept[SECTION_FACTORS];
    const size_t size = value_size(world->program, reducer->type);
    span_stored_strands(node, reducer->set);
    gather_values(node, elements, size);
    const size_t all = *(const size_t *)cluster_gather(&node->cluster, &elements->size, sizeof all);
    cluster_share(&node->cluster, worker_resize(&world->host, elements, all), 0,
                  node->cluster.rank == 0 ? all : 0, true);
    return tally_in_order(&world->host.public, reducer, elements->data, (int64_t)(all / size));
}

static RtCell reduce(RtWorld *world, const RtReducer *reducer)
{
    Node *node = world->engine_state;
    Tally tally;
    cpu_tally(&node->cpu, reducer, &tally);
    agree(node);
    if (reducer_needs_order(reducer))
        return reduce_in_order(node, reducer);
    const Tally *tallies = cluster_gather(&node->cluster, &tally, sizeof tally);
    tally_clear(&tally, world->program, reducer);
    for (int p = 0; p < node->cluster.size; p++)
        tally_merge(&tally, reducer, &tallies[p]);
    return tally_result(&tally, world->program, reducer);
}

static void stabilize_step(Cpu *cpu, uint64_t limit)
{
    (void)limit;
    cpu_stabilize_all(cpu);
}

static void stabilize_all(RtWorld *world)
{
    Node *node = world->engine_state;
    if (node->cpu.space && world->program->strand.stabilize) {
        Report report = run_with_borders(node, stabilize_step);
        adopt_report(node, &report);
    } else {
        cpu_stabilize_all(&node->cpu);
        agree(node);
    }
    cpu_take_counts(&node->cpu);
}

static void share(Cpu *cpu, void *data, size_t from, size_t to)
{
    cluster_share(&((Node *)cpu)->cluster, data, from, to,
                  cpu->world->stage.stage->sink != SINK_OUTPUTS);
}

static void run_stage(RtWorld *world, const StageRun *run)
{
    Node *node = world->engine_state;
    begin_listening(node);
    cpu_work_on_stage(&node->cpu, run);
    end_listening(node);
    agree(node);
    cpu_finish_stage(&node->cpu, run, share);
}

static void gather(RtWorld *world, int output, StrandSet set)
{
    Node *node = world->engine_state;
    cpu_gather(&node->cpu, output, set);
    world_check_halt(world);
    span_stored_strands(node, set);
    gather_output(node, output);
}

const RtEngine rt_mpi_engine = {
    .open = open_engine,
    .close = close_engine,
    .interrupt = cpu_interrupt,
    .rest = cpu_rest,
    .create = create,
    .advance = advance,
    .stream = stream,
    .reduce = reduce,
    .stabilize_all = stabilize_all,
    .kill_all = cpu_kill_all,
    .run_stage = run_stage,
    .gather = gather,
    .trace = cpu_trace,
};
