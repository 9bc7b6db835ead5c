/* runtime/command/main.c: rt_main, which takes an executable from its command line to its files. */
#include "runtime/base/machine.h"
#include "runtime/command/console.h"
#include "runtime/command/help.h"
#include "runtime/command/outputs.h"
#include "runtime/command/parse.h"
#include "runtime/command/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool flush_stdout(Command *cmd)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           command_error(cmd, "standard output: cannot write it: %s", strerror(errno));
}

static bool set_inputs(Command *cmd)
{
    for (int i = 0; i < cmd->program->input_count; i++) {
        const GivenInput *given = &cmd->inputs[i];
        if (given->cells && !world_set_input(cmd->world, i, given->cells))
            return false;
        if (!given->path)
            continue;
        command_verbose(cmd, "reading %s", given->path);
        if (!world_name_input_file(cmd->world, i, given->path))
            return false;
    }
    return true;
}

/* Runs to the end or the limit, a period at a time. Adds the time spent writing to `writing`. */
static bool run_with_snapshots(Command *cmd, Console *console, double *writing)
{
    RtWorld *world = cmd->world;
    const uint64_t limit = cmd->limit ? (uint64_t)cmd->limit : UINT64_MAX;
    const uint64_t period = (uint64_t)cmd->snapshot_period;
    uint64_t steps;
    do {
        const double began = seconds_now();
        if (!console_settle(console) || !outputs_write_snapshot(cmd))
            return false;
        *writing += seconds_now() - began;
        steps = world_steps(world);
        if (steps == limit || world_count(world, SET_ACTIVE) == 0)
            return true;
        if (!world_run(world, period < limit - steps ? period : limit - steps))
            return false;
    } while (world_steps(world) > steps); /* the global `start` may have ended the program */
    return true;
}

/* Gives the time that the super-steps took through `seconds`. */
static bool run_strands(Command *cmd, Console *console, double *seconds)
{
    RtWorld *world = cmd->world;
    command_verbose(cmd, "initialising the globals");
    if (!world_initialize(world) || !console_settle(console))
        return false;
    command_show_messages(cmd);
    if (!outputs_check_arrays(cmd) || !world_create_strands(world))
        return false;
    outputs_begin(cmd);

    const int64_t strands = world_count(world, SET_ALL);
    if (world_has_devices(world))
        command_verbose(cmd, "running %" PRId64 " strands on an OpenCL device", strands);
    else
        command_verbose(cmd, "running %" PRId64 " strands on %d workers", strands,
                        world_workers(world));
    const double began = seconds_now();
    double writing = 0;
    if ((cmd->snapshot_period && !run_with_snapshots(cmd, console, &writing)) ||
        !world_finish(world, (uint64_t)cmd->limit))
        return false;
    *seconds = seconds_now() - began - writing;
    return true;
}

static bool report_time(Command *cmd, double seconds)
{
    command_verbose(cmd, "done: %" PRIu64 " super-steps in %f s; %" PRId64 " strands are stable",
                    world_steps(cmd->world), seconds, world_count(cmd->world, SET_STABLE));
    if (world_device_name(cmd->world))
        command_verbose(cmd, "the program's code took %f s on the device '%s'",
                        world_device_seconds(cmd->world), world_device_name(cmd->world));
    if (cmd->timing && !cmd->verbose && cmd->leader)
        fprintf(outputs_use_stdout(cmd) ? stderr : stdout, "usr=%f\n", seconds);
    return flush_stdout(cmd);
}

static bool run(Command *cmd)
{
    world_set_workers(cmd->world, (int)cmd->workers);
    if (cmd->max_turns)
        world_set_max_turns(cmd->world, (int32_t)cmd->max_turns);
    if (cmd->device && !world_choose_device(cmd->world, cmd->device))
        return false;
    world_list_files_read(cmd->world, &cmd->files_read);
    Console console;
    if (!outputs_check_paths(cmd) || !set_inputs(cmd) || !console_open(&console, cmd))
        return false;
    double seconds = 0;
    const bool ran = run_strands(cmd, &console, &seconds);
    if (!console_close(&console) || !ran)
        return false;
    command_show_messages(cmd);
    return report_time(cmd, seconds) && outputs_write(cmd);
}

static bool list_devices(Command *cmd)
{
    char *list = world_list_devices(cmd->world);
    if (!list)
        return false;
    fputs(list, stdout);
    free(list);
    return flush_stdout(cmd);
}

static bool obey(Command *cmd, int argc, char **argv)
{
    const OptionTable table = option_table(cmd);
    const bool parsed = command_parse(cmd, &table, argc, argv);
    if (parsed && cmd->goal == GOAL_RUN)
        return run(cmd);
    if (!cmd->leader)
        return parsed;
    if (!parsed || cmd->goal == GOAL_USAGE) {
        help_print_usage(cmd, &table, stderr);
        return parsed;
    }
    if (cmd->goal == GOAL_LIST_DEVICES)
        return list_devices(cmd);
    help_print(cmd, &table, stdout);
    return flush_stdout(cmd);
}

int rt_main(const RtProgram *program, int argc, char **argv)
{
    process_prepare();
    Command cmd = {.program = program, .world = world_create(program)};
    if (!cmd.world) {
        fputs("error: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    cmd.name = argc > 0 ? basename(argv[0]) : program->source_path;
    cmd.leader = world_is_leader(cmd.world);
    return command_end(&cmd, !world_has_failed(cmd.world) && obey(&cmd, argc, argv));
}
