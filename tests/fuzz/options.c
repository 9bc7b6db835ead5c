/* A libFuzzer target for both command lines. The input is words with NULs or newlines between. */
#include "driver/options.h"
#include "runtime/command/help.h"
#include "runtime/command/parse.h"

#include <stdlib.h>

static const int three[] = {3};

/* Inputs of each kind, some with names that the standard options also want. */
static const RtInput inputs[] = {
    {"n", NULL, {"int", TY_INT, .width = 1}, true, NULL, 0, -1},
    {"t", NULL, {"bool", TY_BOOL, .width = 1}, true, NULL, 1, -1},
    {"limit", NULL, {"string", TY_STRING, .width = 1}, true, NULL, 2, -1},
    {"eye", "a place", {"vec3", TY_REAL, 1, three, .width = 3}, true, NULL, 3, -1},
    {"img", NULL, {"image(2)[]", TY_REAL, .width = 1, .image_dim = 2}, false, NULL, 6, 7},
};

static const ValueType global_types[] = {TY_INT,  TY_BOOL, TY_STRING, TY_REAL,
                                         TY_REAL, TY_REAL, TY_IMAGE,  TY_BOOL};

static const RtOutput outputs[] = {
    {"a", {"real", TY_REAL, .width = 1}, NULL},
    {"b", {"int[]", TY_INT, .width = 1, .dynamic = true}, NULL},
};

static void set_no_defaults(RtWorker *w)
{
    (void)w;
}

static void parse_as_program(int variant, int argc, char **argv, FILE *sink)
{
    const RtProgram program = {.source_path = "fuzz.diderot",
                               .use_double = variant & 1,
                               .long_int = variant & 2,
                               .snapshots = variant & 4,
                               .parallel_spelt_out = variant & 8,
                               .global_count = sizeof global_types / sizeof *global_types,
                               .input_count = sizeof inputs / sizeof *inputs,
                               .output_count = variant & 16 ? 2 : 1,
                               .global_types = global_types,
                               .inputs = inputs,
                               .outputs = outputs,
                               .set_defaults = set_no_defaults};
    Command cmd = {.program = &program, .world = world_create(&program), .name = argv[0]};
    const OptionTable table = option_table(&cmd);
    if (command_parse(&cmd, &table, argc, argv) && cmd.goal == GOAL_HELP)
        help_print(&cmd, &table, sink);
    command_end(&cmd, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Compiler c = {.messages = fopen("/dev/null", "w")};
    LIST(char *) words = {0};
    LIST_PUSH(&c.arena, words, arena_format(&c.arena, "fuzz"));
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && data[end] && data[end] != '\n')
            end++;
        LIST_PUSH(&c.arena, words, arena_text(&c.arena, (const char *)data + start, end - start));
    }
    const int argc = words.count;
    LIST_PUSH(&c.arena, words, NULL);

    parse_as_program((int)size, argc, words.items, c.messages);
    Options options;
    const bool parsed = options_parse(&c, &options, argc, words.items);
    if (parsed == (c.error_count > 0)) /* every refusal, and nothing else, has a message */
        abort();
    if (parsed)
        options_program_value(&options, "img");
    fclose(c.messages);
    arena_free(&c.arena);
    return 0;
}
