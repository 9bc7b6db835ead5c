#include "runtime/command/parse.h"

#include "runtime/command/nearest.h"
#include "runtime/command/values.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

typedef struct {
    Command *cmd;
    const OptionTable *table;
    char **next, **end;
    const Option *previous;
} Parser;

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static bool refuse_stray(const Parser *p, const char *word)
{
    if (!p->previous)
        return command_error(p->cmd, "'%s' follows no option", word);
    const int count = p->previous->value_count;
    return command_error(p->cmd, "'%s' is one value too many: %s takes %d value%s", word,
                         option_name(p->previous), count, plural(count));
}

static bool refuse_unknown(const Parser *p, const char *word, const char *name)
{
    Command *cmd = p->cmd;
    if (word[0] != '-' || !word[1] || isdigit((unsigned char)word[1]) || word[1] == '.')
        return refuse_stray(p, word);
    if (option_find(p->table, name))
        return command_error(cmd, "unknown option '%s'; did you mean '%s %s'?", word, name,
                             word + strlen(name) + 1);
    if (!cmd->program->snapshots && (strcmp(name, "-s") == 0 || strcmp(name, "--snapshot") == 0))
        return command_error(cmd, "unknown option '%s'; compile with --snapshot to have it", name);

    Nearest nearest = {.wanted = name};
    for (const Option *option = p->table->items; option < p->table->items + p->table->count;
         option++) {
        if (option->one_dash)
            nearest_consider(&nearest, option->one_dash);
        if (option->two_dashes)
            nearest_consider(&nearest, option->two_dashes);
    }
    if (nearest.best)
        return command_error(cmd, "unknown option '%s'; did you mean '%s'?", name, nearest.best);
    return command_error(cmd, "unknown option '%s'", name);
}

static bool take_input(Command *cmd, int index, const char *name, char **values)
{
    const RtInput *input = &cmd->program->inputs[index];
    GivenInput *given = &cmd->inputs[index];
    if (input_is_file(input)) {
        given->path = values[0];
        return true;
    }
    given->cells = command_alloc(cmd, (size_t)input->type.width, sizeof(RtCell));
    for (int i = 0; i < input->type.width; i++)
        if (!value_read(cmd, name, values[i], input->type.item, &given->cells[i]))
            return false;
    return true;
}

static bool take_range(Command *cmd, const char *name, char **values)
{
    OutputStyle *style = &cmd->style;
    if (!value_read_real(cmd, name, values[0], &style->low) ||
        !value_read_real(cmd, name, values[1], &style->high))
        return false;
    style->has_range = true;
    return (isfinite(style->high - style->low) && style->low != style->high) ||
           command_error(cmd, "%s needs two different, finite numbers", name);
}

static bool take_type(Command *cmd, int output, const char *name, const char *value)
{
    StoredType *stored = output < 0 ? &cmd->type : &cmd->outputs[output].type;
    stored->is_given = true;
    return (sample_type_named(value, &stored->type) && stored->type != SAMPLE_I64 &&
            stored->type != SAMPLE_U64) ||
           command_error(cmd, "%s needs " STORED_TYPES ", not '%s'", name, value);
}

/* An output named `type` shares --output-type, and the value tells which is meant. */
static bool take_output(Command *cmd, int output, const char *name, const char *value)
{
    if (strcmp(name, "--output-type") == 0 && sample_type_named(value, &(SampleType){0}))
        return take_type(cmd, -1, name, value);
    cmd->outputs[output].path = value;
    return true;
}

static bool take_space(Command *cmd, const char *name, const char *value)
{
    const ImageSpace space = strcasecmp(value, "RAS") == 0   ? SPACE_RAS
                             : strcasecmp(value, "LPS") == 0 ? SPACE_LPS
                                                             : SPACE_UNNAMED;
    world_set_space(cmd->world, space);
    return space != SPACE_UNNAMED || strcmp(value, "as-stored") == 0 ||
           command_error(cmd, "%s needs RAS, LPS or as-stored, not '%s'", name, value);
}

static bool take_values(Command *cmd, const Option *option, const char *name, char **values)
{
    switch (option->purpose) {
    case FOR_INPUT: return take_input(cmd, option->index, name, values);
    case FOR_OUTPUT: return take_output(cmd, option->index, name, *values);
    case FOR_TYPE: return take_type(cmd, option->index, name, *values);
    case FOR_SPACE: return take_space(cmd, name, *values);
    case FOR_RANGE: return take_range(cmd, name, values);
    case FOR_LIMIT: return value_read_integer(cmd, name, *values, 0, INT64_MAX, &cmd->limit);
    case FOR_WORKERS: return value_read_integer(cmd, name, *values, 0, INT_MAX, &cmd->workers);
    case FOR_MAX_TURNS:
        return value_read_integer(cmd, name, *values, 1, INT32_MAX, &cmd->max_turns);
    case FOR_SNAPSHOT:
        return value_read_integer(cmd, name, *values, 0, INT64_MAX, &cmd->snapshot_period);
    case FOR_SNAPSHOT_PREFIX: cmd->outputs[option->index].snapshot_prefix = *values; break;
    case FOR_LIKE: cmd->style.like_name = *values; break;
    case FOR_DEVICE: cmd->device = *values; break;
    case FOR_PRINT: cmd->print_path = *values; break;
    case FOR_VERBOSE: cmd->verbose = true; break;
    case FOR_TIMING: cmd->timing = true; break;
    case FOR_LIST_DEVICES: cmd->goal = GOAL_LIST_DEVICES; break;
    case FOR_HELP: cmd->goal = name[1] == '-' ? GOAL_HELP : GOAL_USAGE; break;
    }
    return true;
}

/* The values in `--NAME=VALUE`: one, or several with commas or blanks between. Gives how many. */
static int split_attached(Command *cmd, const Option *option, const char *text, char **values)
{
    char *rest = command_format(cmd, "%s", text);
    if (option->value_count <= 1) {
        values[0] = rest;
        return 1;
    }
    int count = 0;
    while (count <= option->value_count && (values[count] = strtok_r(rest, ", ", &rest)))
        count++;
    return count;
}

/* `attached` is what followed an equals sign, or NULL. */
static bool take_option(Parser *p, const Option *option, const char *name, const char *attached)
{
    const int wanted = option->value_count;
    char **values = command_alloc(p->cmd, (size_t)wanted + 1, sizeof *values);
    int count = attached ? split_attached(p->cmd, option, attached, values) : 0;
    if (!attached || count == 1)
        while (count < wanted && p->next < p->end)
            values[count++] = *p->next++;
    if (count != wanted)
        return command_error(p->cmd, "%s takes %d value%s%s%s", name, wanted, plural(wanted),
                             wanted ? ": " : "", option->values);
    p->previous = option;
    return take_values(p->cmd, option, name, values);
}

static void warn_if_ambiguous(const Parser *p, const Option *option, const char *name)
{
    if (option->purpose == FOR_INPUT || name[1] == '-')
        return;
    const Option *input = option_find(p->table, command_format(p->cmd, "-%s", name));
    if (input && input->purpose == FOR_INPUT)
        command_warning(p->cmd, "%s is the standard option; the input %s is set by %s", name,
                        name + 1, input->two_dashes);
}

static bool take_word(Parser *p)
{
    const char *word = *p->next++, *equals = strchrnul(word, '=');
    const char *name = command_format(p->cmd, "%.*s", (int)(equals - word), word);
    const Option *option = option_find(p->table, name);
    if (!option || (*equals && name[1] != '-'))
        return refuse_unknown(p, word, name);
    warn_if_ambiguous(p, option, name);
    return take_option(p, option, name, *equals ? equals + 1 : NULL);
}

static bool check_inputs(Command *cmd, const OptionTable *table)
{
    bool complete = true;
    const char *reads_stdin = NULL;
    for (int i = 0; i < cmd->program->input_count; i++) {
        const RtInput *input = &cmd->program->inputs[i];
        const GivenInput *given = &cmd->inputs[i];
        const char *name = option_name(&table->items[i]);
        if (!given->cells && !given->path && !input->has_default)
            complete =
                command_error(cmd, "the input %s (%s) has no default, so %s %s is required",
                              input->name, input->type.spelling, name, table->items[i].values);
        if (!given->path || strcmp(given->path, "-") != 0)
            continue;
        if (reads_stdin)
            complete =
                command_error(cmd, "%s and %s cannot both read standard input", reads_stdin, name);
        reads_stdin = name;
    }
    return complete;
}

bool command_parse(Command *cmd, const OptionTable *table, int argc, char **argv)
{
    cmd->inputs = command_alloc(cmd, (size_t)cmd->program->input_count, sizeof *cmd->inputs);
    cmd->outputs = command_alloc(cmd, (size_t)cmd->program->output_count, sizeof *cmd->outputs);
    cmd->print_path = "-";
    Parser parser = {cmd, table, argv + 1, argv + argc, NULL};
    while (parser.next < parser.end && cmd->goal == GOAL_RUN)
        if (!take_word(&parser))
            return false;
    return cmd->goal != GOAL_RUN || check_inputs(cmd, table);
}
