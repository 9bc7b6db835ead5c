#include "runtime/command/outputs.h"

#include "runtime/files/spool.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

/* On the stack, as a long run names many snapshots. One too long is cut at a length that every
 * system call refuses. */
typedef struct {
    char data[PATH_MAX + 1];
    char lengths[PATH_MAX + 1]; /* empty unless the output makes two files */
} Paths;

static bool has_lengths(const Command *cmd, int index)
{
    return cmd->program->outputs[index].type.dynamic && !output_is_global(cmd->program, index);
}

static const char *given_name(const Command *cmd, int index, bool snapshot)
{
    return snapshot ? cmd->outputs[index].snapshot_prefix : cmd->outputs[index].path;
}

/* The strands' sequences make two NRRD files, unless the name asks for a format that holds them. */
static bool makes_two_files(const Command *cmd, int index, const char *given)
{
    return has_lengths(cmd, index) && !(given && output_holds_sequences(given));
}

static void name_files(const Command *cmd, int index, bool snapshot, Paths *paths)
{
    const char *given = given_name(cmd, index, snapshot);
    const char *stem = given ? given : cmd->program->outputs[index].name;
    const bool makes_two = makes_two_files(cmd, index, given);
    int length = (int)strlen(stem);
    const char *ending = given && !makes_two && !snapshot ? "" : ".nrrd";
    const char *asked = given && !makes_two && snapshot ? output_extension(given) : NULL;
    if (asked && strcmp(asked, ".nrrd") != 0) {
        length -= (int)strlen(asked);
        ending = stem + length;
    }
    char number[32] = "";
    if (snapshot)
        snprintf(number, sizeof number, "-%04" PRIu64, world_steps(cmd->world));
    snprintf(paths->data, sizeof paths->data, "%.*s%s%s%s", length, stem, makes_two ? "-data" : "",
             number, ending);
    paths->lengths[0] = '\0';
    if (makes_two)
        snprintf(paths->lengths, sizeof paths->lengths, "%s-len%s%s", stem, number, ending);
}

/* ---- Checks before the run ---- */

static bool check_stem(Command *cmd, int index, bool snapshot)
{
    const char *stem = given_name(cmd, index, snapshot), *name = cmd->program->outputs[index].name;
    if (!stem || !makes_two_files(cmd, index, stem))
        return true;
    const char *asked = output_extension(stem);
    const bool is_hopeless =
        strcmp(stem, "-") == 0 ||
        (asked && (strcmp(asked, ".png") == 0 || strncmp(asked, ".nii", 4) == 0));
    const char *cause = command_format(
        cmd,
        "%s: the output %s is a sequence for each strand, which makes STEM-len.nrrd and "
        "STEM-data.nrrd; give a plain STEM, or a .csv, .tck, .trk or .vtk",
        stem, name);
    if (is_hopeless && !snapshot)
        return command_error(cmd, "%s", cause);
    if (asked && strcmp(asked, ".nrrd") != 0)
        command_warning(cmd, "%s", cause);
    return true;
}

/* Reserves the path in `batch`; with none, checks that it is none of the files that were read. */
static bool check_path(Command *cmd, OutputBatch *batch, const char *path)
{
    FileReport report = {0};
    if (batch)
        output_reserve(batch, path, &report);
    else
        output_spoils(path, &cmd->files_read, &report);
    return command_show_report(cmd, &report);
}

/* Whether the user has sent an output to the very name of an image of its sizes, as a script does
 * that filters a file again and again. */
static bool updates_in_place(Command *cmd, int index, const char *path)
{
    WorldOutput shape;
    if (!cmd->outputs[index].path || !world_output_shape(cmd->world, index, &shape))
        return false;
    for (int i = 0; i < cmd->program->image_count; i++) {
        const RtImage *image = world_image(cmd->world, i);
        const int first = image ? shape.data.axis_count - image->dim : -1;
        if (first >= 0 && strcmp(world_image_origin(cmd->world, image), path) == 0 &&
            memcmp(shape.data.size + first, image->size,
                   sizeof *image->size * (size_t)image->dim) == 0)
            return true;
    }
    return false;
}

static bool check_output_paths(Command *cmd, OutputBatch *batch, int index, bool snapshot)
{
    Paths paths;
    name_files(cmd, index, snapshot, &paths);
    if (!batch && updates_in_place(cmd, index, paths.data))
        return true;
    return (!batch || check_stem(cmd, index, snapshot)) &&
           (!*paths.lengths || check_path(cmd, batch, paths.lengths)) &&
           check_path(cmd, batch, paths.data);
}

static bool check_all_paths(Command *cmd, OutputBatch *batch)
{
    for (int i = 0; i < cmd->program->output_count; i++)
        if (!check_output_paths(cmd, batch, i, false) ||
            (cmd->snapshot_period && !check_output_paths(cmd, batch, i, true)))
            return false;
    return check_path(cmd, batch, cmd->print_path);
}

bool outputs_check_paths(Command *cmd)
{
    OutputBatch batch = {0};
    const bool writable = !cmd->leader || check_all_paths(cmd, &batch);
    output_discard(&batch);
    return writable;
}

static bool find_like(Command *cmd)
{
    const RtProgram *program = cmd->program;
    const char *name = cmd->style.like_name, *names = "";
    bool has_tracts = false;
    for (int i = 0; i < program->output_count; i++)
        has_tracts |= cmd->outputs[i].path && output_holds_sequences(cmd->outputs[i].path);
    if (!program->strand.is_array && !has_tracts)
        return command_error(cmd, "--like needs an array of strands, and %s",
                             program->strand.name
                                 ? "these are a collection"
                                 : "this program has none; an image output has its own grid");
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

/* Gives `output` what its file must know of it, and gives the style to write it in. */
static OutputStyle dress(const Command *cmd, int index, const Paths *paths, WorldOutput *output)
{
    output->data.name = cmd->program->outputs[index].name;
    output->data.spool = cmd->outputs[index].spool;
    if (has_lengths(cmd, index) && !*paths->lengths)
        output->data.lengths = &output->lengths;
    const StoredType own = cmd->outputs[index].type, stored = own.is_given ? own : cmd->type;
    OutputStyle style = cmd->style;
    style.reference = world_reference(cmd->world);
    style.has_type = stored.is_given;
    style.type = stored.type;
    if (output->grid) {
        style.like = output->grid;
        style.like_name = NULL;
    }
    return style;
}

static bool check_array(Command *cmd, int index, bool snapshot)
{
    WorldOutput shape;
    if (!world_output_shape(cmd->world, index, &shape))
        return false;
    Paths paths;
    name_files(cmd, index, snapshot, &paths);
    const OutputStyle style = dress(cmd, index, &paths, &shape);
    FileReport report = {0};
    if (*paths.lengths)
        output_check_array(paths.lengths, &shape.lengths, &cmd->style, &report);
    output_check_array(paths.data, &shape.data, &style, &report);
    return command_show_report(cmd, &report);
}

bool outputs_check_arrays(Command *cmd)
{
    if ((cmd->style.like_name && !find_like(cmd)) || (cmd->leader && !check_all_paths(cmd, NULL)))
        return false;
    for (int i = 0; i < cmd->program->output_count; i++)
        if (!check_array(cmd, i, false) || (cmd->snapshot_period && !check_array(cmd, i, true)))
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

/* ---- Writing ---- */

/* Whether each output is asked for just once, has no more values than there are strands now, and is
 * written if any file is. */
static bool can_begin_early(const Command *cmd)
{
    const RtProgram *program = cmd->program;
    for (int i = 0; i < program->output_count; i++)
        if (output_is_global(cmd->program, i) ||
            (cmd->outputs[i].path && output_holds_attributes(cmd->outputs[i].path)))
            return false;
    return world_can_drain(cmd->world) && !cmd->snapshot_period && !program->strand.spawns;
}

void outputs_begin(Command *cmd)
{
    if (!can_begin_early(cmd))
        return;
    for (int i = 0; i < cmd->program->output_count; i++) {
        WorldOutput most;
        if (has_lengths(cmd, i) || !world_output_shape(cmd->world, i, &most))
            continue;
        if (!cmd->program->strand.is_array)
            most.data.size[most.data.axis_count - 1] = world_count(cmd->world, SET_ALL);
        Paths paths;
        name_files(cmd, i, false, &paths);
        const OutputStyle style = dress(cmd, i, &paths, &most);
        cmd->outputs[i].spool = output_begin(&cmd->batch, paths.data, &most.data, &style);
        if (cmd->outputs[i].spool)
            world_set_drain(cmd->world, i, spool_append, cmd->outputs[i].spool);
    }
}

static bool stage_file(Command *cmd, OutputBatch *batch, const char *path, const OutputArray *array,
                       const OutputStyle *style)
{
    command_verbose(cmd, "writing %s", path);
    FileReport report = {0};
    output_draft(batch, path, array, style, &report);
    return command_show_report(cmd, &report);
}

/* The strands' other outputs that have one value for each. */
static bool find_attributes(Command *cmd, int index, bool snapshot, OutputStyle *style)
{
    const RtProgram *program = cmd->program;
    if (!cmd->attributes)
        cmd->attributes = command_alloc(cmd, (size_t)program->output_count, sizeof(OutputArray));
    style->attributes = cmd->attributes;
    for (int i = 0; i < program->strand.output_count; i++) {
        WorldOutput other;
        if (i == index || has_lengths(cmd, i) || program->outputs[i].type.width == 0)
            continue;
        if (!world_output(cmd->world, i, snapshot, &other))
            return false;
        other.data.name = program->outputs[i].name;
        cmd->attributes[style->attribute_count++] = other.data;
    }
    return true;
}

static bool stage_output(Command *cmd, OutputBatch *batch, int index, bool snapshot)
{
    WorldOutput result;
    if (!world_output(cmd->world, index, snapshot, &result))
        return false;
    Paths paths;
    name_files(cmd, index, snapshot, &paths);
    OutputStyle style = dress(cmd, index, &paths, &result);
    if (!output_is_global(cmd->program, index) && output_holds_attributes(paths.data) &&
        !find_attributes(cmd, index, snapshot, &style))
        return false;
    if (!cmd->leader)
        return true;
    if (snapshot && !check_output_paths(cmd, NULL, index, true))
        return false;
    if (*paths.lengths && !stage_file(cmd, batch, paths.lengths, &result.lengths, &cmd->style))
        return false;
    if (!*paths.lengths || result.data.size[result.data.axis_count - 1] > 0)
        return stage_file(cmd, batch, paths.data, &result.data, &style);
    command_warning(cmd, "every sequence of the output %s is empty, so %s is not written",
                    result.data.name, paths.data);
    return true;
}

static bool write_from(Command *cmd, OutputBatch *batch, int first, bool snapshot)
{
    for (int i = first; i < cmd->program->output_count; i++) {
        if (!stage_output(cmd, batch, i, snapshot)) {
            output_discard(batch);
            return false;
        }
    }
    FileReport report = {0};
    output_commit(batch, &report);
    return command_show_report(cmd, &report);
}

bool outputs_write(Command *cmd)
{
    const int of_strands = cmd->program->strand.output_count;
    if (world_count(cmd->world, SET_STABLE) > 0 || of_strands == 0)
        return write_from(cmd, &cmd->batch, 0, false);
    if (cmd->program->output_count > of_strands) {
        command_warning(cmd, "no strand is stable, so only the global outputs are written");
        return write_from(cmd, &cmd->batch, of_strands, false);
    }
    /* Scripts look for these very words. */
    if (cmd->leader)
        fputs("Error: no stable strands at termination, so no output\n", stderr);
    return false;
}

bool outputs_write_snapshot(Command *cmd)
{
    if (world_count(cmd->world, SET_ALL) > 0 || cmd->program->strand.output_count == 0)
        return write_from(cmd, &(OutputBatch){0}, 0, true);
    return command_error(cmd, "no strand is alive for the snapshot after %" PRIu64 " super-steps",
                         world_steps(cmd->world));
}
