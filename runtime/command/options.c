#include "runtime/command/options.h"

#include <string.h>

static const Option standard[] = {
    {FOR_TYPE, "--type", "--output-type", 1, "TYPE", "store the outputs as " STORED_TYPES, -1},
    {FOR_SPACE, "--space", "--world-space", 1, "SPACE",
     "place the images in RAS or LPS, or leave them as-stored", 0},
    {FOR_RANGE, NULL, "--range", 2, "LO HI", "the values that a PNG shows as black and as white",
     0},
    {FOR_LIKE, NULL, "--like", 1, "IMAGE",
     "give the outputs the orientation of this image variable", 0},
    {FOR_SNAPSHOT, "-s", "--snapshot", 1, "N",
     "write a snapshot every N super-steps (default 0: none)", 0},
    {FOR_LIMIT, "-l", "--limit", 1, "N", "run at most N super-steps (default 0: no limit)", 0},
    {FOR_WORKERS, "-n", "--nworkers", 1, "N", "use N threads (default: one for each core)", 0},
    {FOR_DEVICE, NULL, "--device", 1, "DEVICE",
     "the device's number, or part of its name (default: a GPU)", 0},
    {FOR_LIST_DEVICES, NULL, "--list-devices", 0, "", "list the devices", 0},
    {FOR_MAX_TURNS, NULL, "--max-turns", 1, "N",
     "the most turns of a `while` on the device (default 1000000)", 0},
    {FOR_PRINT, "-print", NULL, 1, "FILE", "where printed text goes (default -: standard output)",
     0},
    {FOR_VERBOSE, "-v", "--verbose", 0, "", "report each stage on standard error", 0},
    {FOR_TIMING, "-t", "--timing", 0, "", "print the time that the super-steps took", 0},
    {FOR_HELP, "-h", "--help", 0, "", "show the usage, or this help", 0},
};

enum { STANDARD_COUNT = sizeof standard / sizeof *standard };

bool option_outranks_input(const char *name, bool snapshots, bool parallel_spelt_out)
{
    for (const Option *option = standard; option < standard + STANDARD_COUNT; option++) {
        if (!option->one_dash || strcmp(option->one_dash + 1, name) != 0)
            continue;
        /* The Chicago compiler's default target has no -n, so its users' inputs may be named n. */
        if (option->purpose == FOR_WORKERS)
            return parallel_spelt_out;
        return option->purpose != FOR_SNAPSHOT || snapshots;
    }
    return false;
}

static bool is_present(const Command *cmd, Purpose purpose)
{
    switch (purpose) {
    case FOR_SNAPSHOT: return cmd->program->snapshots;
    case FOR_WORKERS: return !cmd->program->sequential;
    case FOR_DEVICE:
    case FOR_MAX_TURNS:
    case FOR_LIST_DEVICES: return world_has_devices(cmd->world);
    default: return true;
    }
}

static const char *placeholder(Command *cmd, const RtInput *input)
{
    static const char *const names[] = {
        [TY_BOOL] = "BOOL", [TY_INT] = "INT", [TY_REAL] = "REAL", [TY_STRING] = "TEXT"};
    if (input_is_file(input))
        return "FILE";
    if (input->type.width == 0)
        return "";
    const char *name = names[input->type.item], *all = name;
    if (input->type.width > 4)
        return command_format(cmd, "%s... (%d)", name, input->type.width);
    for (int i = 1; i < input->type.width; i++)
        all = command_format(cmd, "%s %s", all, name);
    return all;
}

static bool is_spelt(const Option *option, const char *spelling)
{
    return (option->one_dash && strcmp(option->one_dash, spelling) == 0) ||
           (option->two_dashes && strcmp(option->two_dashes, spelling) == 0);
}

static Option input_option(Command *cmd, int index)
{
    const RtProgram *program = cmd->program;
    const RtInput *input = &program->inputs[index];
    const char *spelling = command_format(cmd, "--%s", input->name);
    const bool outranked =
        option_outranks_input(input->name, program->snapshots, program->parallel_spelt_out);
    return (Option){.purpose = FOR_INPUT,
                    .one_dash = outranked ? NULL : spelling + 1,
                    .two_dashes = spelling,
                    .value_count = input_is_file(input) ? 1 : input->type.width,
                    .values = placeholder(cmd, input),
                    .description = input->description,
                    .index = index};
}

/* Of the spellings that an input also has, it keeps the option's shorter, and loses its longer. */
static void add_standard(const Command *cmd, OptionTable *table, Option option)
{
    for (Option *input = table->items; input < table->items + cmd->program->input_count; input++) {
        if (option.one_dash && is_spelt(input, option.one_dash))
            option.one_dash = NULL;
        if (input->two_dashes && option.two_dashes &&
            strcmp(input->two_dashes, option.two_dashes) == 0)
            input->two_dashes = NULL;
    }
    table->items[table->count++] = option;
}

static void add_output(Command *cmd, OptionTable *table, int index)
{
    const RtOutput *output = &cmd->program->outputs[index];
    const char *name = output->name, *type = output->type.spelling;
    const char *suffix = cmd->program->output_count > 1 ? command_format(cmd, "-%s", name) : "";
    const bool has_stem = output->type.dynamic && !output_is_global(cmd->program, index);
    const char *description =
        has_stem ? command_format(cmd,
                                  "write %s %s to STEM-len.nrrd and STEM-data.nrrd, or to a .csv, "
                                  "tracts or a mesh (default %s)",
                                  type, name, name)
                 : command_format(cmd, "the file for %s %s (default %s.nrrd)", type, name, name);
    add_standard(cmd, table,
                 (Option){FOR_OUTPUT, command_format(cmd, "-o%s", suffix),
                          command_format(cmd, "--output%s", suffix), 1, has_stem ? "STEM" : "FILE",
                          description, index});
    add_standard(cmd, table,
                 (Option){FOR_TYPE, command_format(cmd, "--type-%s", name),
                          command_format(cmd, "--output-type-%s", name), 1, "TYPE", NULL, index});
    if (cmd->program->snapshots)
        add_standard(
            cmd, table,
            (Option){FOR_SNAPSHOT_PREFIX, command_format(cmd, "-sp%s", suffix),
                     command_format(cmd, "--snapshot-prefix%s", suffix), 1, "STEM",
                     command_format(cmd, "how its snapshots' names begin (default %s)", name),
                     index});
}

OptionTable option_table(Command *cmd)
{
    const RtProgram *program = cmd->program;
    const int most = program->input_count + 3 * program->output_count + STANDARD_COUNT;
    OptionTable table = {command_alloc(cmd, (size_t)most, sizeof(Option)), 0};
    for (int i = 0; i < program->input_count; i++)
        table.items[table.count++] = input_option(cmd, i);
    for (int i = 0; i < program->output_count; i++)
        add_output(cmd, &table, i);
    for (int i = 0; i < STANDARD_COUNT; i++)
        if (is_present(cmd, standard[i].purpose))
            add_standard(cmd, &table, standard[i]);
    return table;
}

const Option *option_find(const OptionTable *table, const char *spelling)
{
    for (const Option *option = table->items; option < table->items + table->count; option++)
        if (is_spelt(option, spelling))
            return option;
    return NULL;
}
