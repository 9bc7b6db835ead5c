/* tests/unit/world.c: the world and the CPU engine, on programs written by hand. */
#include "runtime/engine.h"

#include <CUnit/Basic.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* More workers than the machine has cores, so that they overtake each other. */
enum { WORKERS = 7 };

/* A grid of strands, each of which makes `1 + index % period` updates and notes each in a sequence
 * of strings. The one whose index is `failing` divides by zero; those after it never stop. */
enum { ROWS, COLUMNS, PERIOD, FAILING, GLOBAL_COUNT };
enum { INDEX, UPDATES, NOTES, COLUMN_COUNT };

#define INT                       \
    {                             \
        "int", TY_INT, .width = 1 \
    }

static void do_nothing(RtWorker *w)
{
    (void)w;
}

static void create(RtWorker *w, const RtBatch *b)
{
    for (int row = 0; row < b->count; row++) {
        ((int32_t *)b->columns[INDEX])[row] =
            b->ordinals[0][row] * w->globals[COLUMNS].i32 + b->ordinals[1][row];
        ((int32_t *)b->columns[UPDATES])[row] = 0;
        ((const RtSequence **)b->columns[NOTES])[row] = NULL;
    }
}

/* Returns whether the notes so far have survived the collector. */
static bool add_note(RtWorker *w, const RtSequence **notes, int32_t number)
{
    const RtSequence *note = rt_append(w, TY_STRING, NULL, &number, sizeof number);
    *notes = rt_append(w, TY_STRINGS, *notes, &note, 1);
    const RtSequence *earlier = ((const RtSequence *const *)(*notes)->items)[number / 2];
    return (*notes)->length == number + 1 && *(const int32_t *)earlier->items == number / 2;
}

static void update_once(RtWorker *w, const RtBatch *b, int row)
{
    int32_t index = ((int32_t *)b->columns[INDEX])[row];
    int32_t *updates = (int32_t *)b->columns[UPDATES] + row;
    int32_t failing = w->globals[FAILING].i32;
    if (failing >= 0 && index > failing)
        return;
    if (w->program->strand.prints) {
        rt_print(w, row, TY_INT, (RtCell){.i32 = index});
        rt_print(w, row, TY_STRING, (RtCell){.sequence = rt_append(w, TY_STRING, NULL, " ", 1)});
    }
    if (!add_note(w, (const RtSequence **)b->columns[NOTES] + row, *updates))
        rt_fail(w, row, 1, FAULT_INDEX, 0, 0);
    if (index == failing)
        rt_fail(w, row, 12, FAULT_DIVISION, 0, 0);
    if (++*updates > index % w->globals[PERIOD].i32)
        b->status[row] = STRAND_STABILIZING;
}

/* The rows advance together, last first, as the lanes of a packet might. */
static void update(RtWorker *w, const RtBatch *b)
{
    for (bool busy = true; busy;) {
        busy = false;
        for (int row = b->count - 1; row >= 0; row--) {
            bool stepped = w->program->strand.stepped;
            if (b->status[row] != STRAND_ACTIVE || (!stepped && b->budget[row] == 0))
                continue;
            update_once(w, b, row);
            if (!stepped)
                b->budget[row]--;
            busy = !stepped;
        }
        busy &= !__atomic_load_n(&w->pause, __ATOMIC_RELAXED);
    }
}

static void open_with_many_cores(RtWorld *world)
{
    world->cores = world->workers = WORKERS;
    world->engine = &rt_cpu_engine;
    world->engine->open(world);
}

static RtProgram counting_program(void)
{
    static const RtEngine engine = {.open = open_with_many_cores};
    static const ValueType globals[] = {TY_INT, TY_INT, TY_INT, TY_INT};
    static const RtColumn columns[] = {{.type = TY_INT}, {.type = TY_INT}, {.type = TY_STRINGS}};
    static const RtIterator iterators[] = {{"y", ROWS, -1}, {"x", COLUMNS, -1}};
    static const int both[] = {INDEX, UPDATES}, two[] = {2};
    static const RtOutput output = {"out", {"int[2]", TY_INT, .depth = 1, two, .width = 2}, both};
    static const RtInput inputs[] = {{"rows", .type = INT, .global = ROWS},
                                     {"columns", .type = INT, .global = COLUMNS},
                                     {"period", .type = INT, .global = PERIOD},
                                     {"failing", .type = INT, .global = FAILING}};
    return (RtProgram){"p.diderot",
                       .global_count = GLOBAL_COUNT,
                       .input_count = GLOBAL_COUNT,
                       .output_count = 1,
                       .global_types = globals,
                       .inputs = inputs,
                       .outputs = &output,
                       .strand = {"S", .is_array = true, .output_count = 1,
                                  .column_count = COLUMN_COUNT, .iterator_count = 2,
                                  .columns = columns, .iterators = iterators, .create = create,
                                  .update = update},
                       .initialize = do_nothing,
                       .engine = &engine};
}

static RtWorld *begin(const RtProgram *program, int rows, int columns, int period, int failing)
{
    RtWorld *world = world_create(program);
    const int values[] = {rows, columns, period, failing};
    for (int i = 0; i < GLOBAL_COUNT; i++)
        world_set_input(world, i, &(RtCell){.i32 = values[i]});
    world_initialize(world);
    world_create_strands(world);
    return world;
}

/* Whether the output is that of `count` strands after at most `steps` updates. */
static bool has_counted(RtWorld *world, int count, int period, int steps)
{
    WorldOutput out;
    if (!world_output(world, 0, false, &out) || out.data.size[1] * out.data.size[2] != count)
        return false;
    const int32_t *pairs = out.data.data;
    for (int i = 0; i < count; i++, pairs += 2)
        if (pairs[0] != i || pairs[1] != (i % period < steps ? i % period + 1 : steps))
            return false;
    return true;
}

static void expect_errors(RtWorld *world, const char *expected)
{
    char *errors = world_take_errors(world);
    CU_ASSERT_STRING_EQUAL(errors ? errors : "", expected);
    CU_ASSERT(!world_has_errors(world));
    free(errors);
}

static void streams_put_every_strand_in_its_place(void)
{
    const int shapes[][2] = {{0, 5}, {1, 1}, {700, 1}, {1, 700}, {17, 5}, {33, 101}, {16, 2049}};
    RtProgram program = counting_program();
    for (size_t i = 0; i < 2 * sizeof shapes / sizeof *shapes; i++) {
        int rows = shapes[i / 2][0], columns = shapes[i / 2][1];
        RtWorld *world = begin(&program, rows, columns, 5, -1);
        CU_ASSERT(world_finish(world, i % 2 ? 3 : 0));
        CU_ASSERT(has_counted(world, rows * columns, 5, i % 2 ? 3 : 5));
        world_destroy(world);
    }
}

static void a_run_resumes_and_its_heap_survives(void)
{
    for (int stepped = 0; stepped < 2; stepped++) {
        RtProgram program = counting_program();
        program.strand.stepped = stepped;
        RtWorld *world = begin(&program, 9, 100, 900, -1);
        CU_ASSERT(world_run(world, 400) && world_steps(world) == 400);
        CU_ASSERT(world_count(world, SET_STABLE) == 400 && world_count(world, SET_ACTIVE) == 500);
        CU_ASSERT(has_counted(world, 900, 900, 400));
        CU_ASSERT(world_run(world, 100) && world_run(world, 1000) && world_steps(world) == 900);
        CU_ASSERT(has_counted(world, 900, 900, 900));
        world_destroy(world);
    }
}

static bool print_to_file(void *file, const char *text, size_t length)
{
    return text[length] == '\0' && fputs(text, file) >= 0;
}

static void text_comes_in_list_order_up_to_the_first_failure(void)
{
    const int period = 3, failing = 2500;
    RtProgram program = counting_program();
    program.strand.prints = true;
    char *printed, *expected;
    size_t printed_size, expected_size;
    FILE *file = open_memstream(&printed, &printed_size);
    RtWorld *world = begin(&program, 100, 60, period, failing);
    world_set_printer(world, print_to_file, file);
    CU_ASSERT(!world_finish(world, 0));
    fclose(file);
    expect_errors(world, "p.diderot:12: error: division by zero in strand S "
                         "(y = element 41, x = element 40)\n");
    file = open_memstream(&expected, &expected_size);
    for (int i = 0; i <= failing; i++)
        for (int k = 0; k <= (i < failing ? i % period : 0); k++)
            fprintf(file, "%d ", i);
    fclose(file);
    CU_ASSERT_STRING_EQUAL(printed, expected);
    free(printed);
    free(expected);
    world_destroy(world);
}

static void stop_world(void *world, const WorldProgress *progress)
{
    CU_ASSERT(progress->total == 1000 && progress->done <= 1000);
    world_stop(world);
}

static bool refuse_text(void *data, const char *text, size_t length)
{
    (void)data, (void)text, (void)length;
    return false;
}

static void a_run_can_be_stopped(void)
{
    RtProgram program = counting_program();
    program.strand.stepped = true;
    RtWorld *world = begin(&program, 10, 100, 1000, -1);
    world_set_watcher(world, stop_world, world);
    world_set_workers(world, 1);
    CU_ASSERT(!world_run(world, 0));
    CU_ASSERT(!world_run(world, 1));
    expect_errors(world, "error: interrupted\nerror: cannot run: the run has failed\n");
    world_destroy(world);

    program.strand.prints = true;
    world = begin(&program, 10, 100, 1000, -1);
    world_set_printer(world, refuse_text, NULL);
    CU_ASSERT(!world_run(world, 0));
    expect_errors(world, "error: cannot write the printed text\n");
    world_destroy(world);
}

static void calls_out_of_order_are_errors(void)
{
    RtProgram program = counting_program();
    RtWorld *world = world_create(&program);
    for (int i = 0; i < FAILING; i++)
        CU_ASSERT(world_set_input(world, i, &(RtCell){.i32 = 2}));
    CU_ASSERT(!world_run(world, 1) && !world_initialize(world));
    expect_errors(world, "error: cannot run: the globals are not initialised\n"
                         "error: the input failing has no default, and was not set\n");
    CU_ASSERT(world_set_input(world, FAILING, &(RtCell){.i32 = -1}) && world_initialize(world));
    CU_ASSERT(!world_set_input(world, ROWS, &(RtCell){.i32 = 1}));
    expect_errors(world, "error: it is too late to set the input rows\n");
    CU_ASSERT(world_create_strands(world) && world_run(world, 0) && has_counted(world, 4, 2, 2));
    world_destroy(world);
}

static void *run_a_world(void *succeeded)
{
    RtProgram program = counting_program();
    RtWorld *world = begin(&program, 50, 50, 20, -1);
    *(bool *)succeeded = world_finish(world, 0) && has_counted(world, 2500, 20, 20);
    world_destroy(world);
    return NULL;
}

static void worlds_run_at_once_and_after_a_fork(void)
{
    bool first = false, second = false;
    pthread_t thread;
    pthread_create(&thread, NULL, run_a_world, &first);
    run_a_world(&second);
    pthread_join(thread, NULL);
    CU_ASSERT(first && second);

    RtProgram program = counting_program();
    RtWorld *world = begin(&program, 50, 50, 20, -1);
    CU_ASSERT(world_run(world, 5));
    pid_t child = fork();
    bool right = world_run(world, 0) && has_counted(world, 2500, 20, 20);
    world_destroy(world);
    if (child == 0)
        _exit(!right);
    int status = -1;
    waitpid(child, &status, 0);
    CU_ASSERT(right && status == 0);
}

int main(void)
{
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite("world", NULL, NULL);
    CU_ADD_TEST(suite, streams_put_every_strand_in_its_place);
    CU_ADD_TEST(suite, a_run_resumes_and_its_heap_survives);
    CU_ADD_TEST(suite, text_comes_in_list_order_up_to_the_first_failure);
    CU_ADD_TEST(suite, a_run_can_be_stopped);
    CU_ADD_TEST(suite, calls_out_of_order_are_errors);
    CU_ADD_TEST(suite, worlds_run_at_once_and_after_a_fork);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
