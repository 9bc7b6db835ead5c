#include "runtime/command/outputs.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* On the stack, as a long run names many snapshots. One too long is cut at a length that every
 * system call refuses. */
typedef struct {
    char data[PATH_MAX + 1];
    char lengths[PATH_MAX + 1]; /* only for a dynamic sequence */
} Paths;

static void name_files(const Command *cmd, int index, bool snapshot, Paths *paths)
{
    const RtOutput *output = &cmd->program->outputs[index];
    const char *given = snapshot ? cmd->outputs[index].snapshot_prefix : cmd->outputs[index].path;
    const char *stem = given ? given : output->name;
    char ending[32] = ".nrrd";
    if (snapshot)
        snprintf(ending, sizeof ending, "-%04" PRIu64 ".nrrd", world_steps(cmd->world));
    else if (given && !output->type.dynamic)
        ending[0] = '\0';
    snprintf(paths->data, sizeof paths->data, "%s%s%s", stem, output->type.dynamic ? "-data" : "",
             ending);
    snprintf(paths->lengths, sizeof paths->lengths, "%s-len%s", stem, ending);
}

static bool reserve(Command *cmd, OutputBatch *batch, const char *path)
{
    FileReport report = {0};
    output_reserve(batch, path, &report);
    return command_show_report(cmd, &report);
}

static bool reserve_output(Command *cmd, OutputBatch *batch, int index, bool snapshot)
{
    Paths paths;
    name_files(cmd, index, snapshot, &paths);
    return (!cmd->program->outputs[index].type.dynamic || reserve(cmd, batch, paths.lengths)) &&
           reserve(cmd, batch, paths.data);
}

/* A dynamic sequence makes two NRRD files, whatever its stem ends in. */
static bool check_stem(Command *cmd, int index)
{
    const RtOutput *output = &cmd->program->outputs[index];
    const char *stem = cmd->outputs[index].path;
    if (!stem || !output->type.dynamic)
        return true;
    const char *dot = strrchr(stem, '.');
    if (strcmp(stem, "-") != 0 &&
        (!dot || (strcasecmp(dot, ".png") != 0 && strcasecmp(dot, ".nii") != 0)) &&
        !strstr(basename(stem), ".nii.gz"))
        return true;
    return command_error(cmd,
                         "%s: the output %s is a sequence, which makes STEM-len.nrrd and "
                         "STEM-data.nrrd; give a plain STEM",
                         stem, output->name);
}

bool outputs_check_paths(Command *cmd)
{
    if (!cmd->leader)
        return true;
    OutputBatch batch = {0};
    bool writable = true;
    for (int i = 0; writable && i < cmd->program->output_count; i++)
        writable = check_stem(cmd, i) && reserve_output(cmd, &batch, i, false) &&
                   (!cmd->snapshot_period || reserve_output(cmd, &batch, i, true));
    writable = writable && reserve(cmd, &batch, cmd->print_path);
    output_discard(&batch);
    return writable;
}

static bool find_like(Command *cmd)
{
    const RtProgram *program = cmd->program;
    const char *name = cmd->style.like_name, *names = "";
    if (!program->strand.is_array)
        return command_error(cmd, "--like needs an array of strands, and these are a collection");
    for (int i = 0; i < program->image_count; i++) {
        names = command_format(cmd, "%s%s%s", names, i ? ", " : "", program->images[i].name);
        if (strcmp(program->images[i].name, name) != 0)
            continue;
        cmd->style.like = world_image(cmd->world, i);
        return cmd->style.like ||
               command_error(cmd, "--like: the image %s was not loaded in this run", name);
    }
    return command_error(cmd, "--like needs the name of an image variable, not '%s'; %s%s", name,
                         *names ? "this program has " : "this program has none", names);
}

static bool check_array(Command *cmd, int index)
{
    WorldOutput shape;
    if (!world_output_shape(cmd->world, index, &shape))
        return false;
    Paths paths;
    name_files(cmd, index, false, &paths);
    FileReport report = {0};
    if (cmd->program->outputs[index].type.dynamic)
        output_check_array(paths.lengths, &shape.lengths, &cmd->style, &report);
    output_check_array(paths.data, &shape.data, &cmd->style, &report);
    return command_show_report(cmd, &report);
}

bool outputs_check_arrays(Command *cmd)
{
    if (cmd->style.like_name && !find_like(cmd))
        return false;
    for (int i = 0; i < cmd->program->output_count; i++)
        if (!check_array(cmd, i))
            return false;
    return true;
}

bool outputs_use_stdout(const Command *cmd)
{
    for (int i = 0; i < cmd->program->output_count; i++)
        if (cmd->outputs[i].path && strcmp(cmd->outputs[i].path, "-") == 0)
            return true;
    return false;
}

static bool stage_file(Command *cmd, OutputBatch *batch, const char *path, const OutputArray *array)
{
    command_verbose(cmd, "writing %s", path);
    FileReport report = {0};
    output_stage(batch, path, array, &cmd->style, &report);
    return command_show_report(cmd, &report);
}

static bool stage_output(Command *cmd, OutputBatch *batch, int index, bool snapshot)
{
    const RtOutput *output = &cmd->program->outputs[index];
    WorldOutput result;
    if (!world_output(cmd->world, index, snapshot, &result))
        return false;
    if (!cmd->leader)
        return true;
    Paths paths;
    name_files(cmd, index, snapshot, &paths);
    if (!output->type.dynamic)
        return stage_file(cmd, batch, paths.data, &result.data);
    if (!stage_file(cmd, batch, paths.lengths, &result.lengths))
        return false;
    if (result.data.size[result.data.axis_count - 1] > 0)
        return stage_file(cmd, batch, paths.data, &result.data);
    command_warning(cmd, "every sequence of the output %s is empty, so %s is not written",
                    output->name, paths.data);
    return true;
}

static bool write_all(Command *cmd, bool snapshot)
{
    OutputBatch batch = {0};
    for (int i = 0; i < cmd->program->output_count; i++) {
        if (!stage_output(cmd, &batch, i, snapshot)) {
            output_discard(&batch);
            return false;
        }
    }
    FileReport report = {0};
    output_commit(&batch, &report);
    return command_show_report(cmd, &report);
}

bool outputs_write(Command *cmd)
{
    if (world_count(cmd->world, SET_STABLE) > 0)
        return write_all(cmd, false);
    /* Scripts look for these very words. */
    if (cmd->leader)
        fputs("Error: no stable strands at termination, so no output\n", stderr);
    return false;
}

bool outputs_write_snapshot(Command *cmd)
{
    if (world_count(cmd->world, SET_ALL) > 0)
        return write_all(cmd, true);
    return command_error(cmd, "no strand is alive for the snapshot after %" PRIu64 " super-steps",
                         world_steps(cmd->world));
}
