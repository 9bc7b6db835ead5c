#include "runtime/command/help.h"

#include "runtime/command/values.h"

#include <string.h>

enum { LINE_WIDTH = 80, USAGE_INDENT = 6, DESCRIPTION_COLUMN = 26 };

static const char *with_values(Command *cmd, const char *name, const Option *option)
{
    return command_format(cmd, "%s%s%s", name, option->value_count ? " " : "", option->values);
}

void help_print_usage(Command *cmd, const OptionTable *table, FILE *out)
{
    int column = fprintf(out, "usage: %s", cmd->name);
    for (const Option *option = table->items; option < table->items + table->count; option++) {
        if (!option_is_listed(option))
            continue;
        const bool required =
            option->purpose == FOR_INPUT && !cmd->program->inputs[option->index].has_default;
        const char *name = option->purpose == FOR_HELP ? option->two_dashes : option_name(option);
        const char *item = with_values(cmd, name, option);
        if (column + (int)strlen(item) + (int)strlen(" []") > LINE_WIDTH)
            column = fprintf(out, "\n%*s", USAGE_INDENT, "") - 1;
        column += fprintf(out, required ? " %s" : " [%s]", item);
    }
    fputc('\n', out);
}

/* The spelling, and blanks up to where the description starts. */
static void print_spelling(Command *cmd, const char *name, const Option *option, FILE *out)
{
    const int column = fprintf(out, "  %s", with_values(cmd, name, option));
    fprintf(out, "%*s", column + 2 < DESCRIPTION_COLUMN ? DESCRIPTION_COLUMN - column : 2, "");
}

static void print_default(const Command *cmd, int index, FILE *out)
{
    const RtInput *input = &cmd->program->inputs[index];
    if (!input->has_default) {
        fputs("required", out);
    } else if (input_is_file(input)) {
        fprintf(out, "default %s", input->default_file ? input->default_file : "as in the source");
    } else {
        fputs("default", out);
        for (int i = 0; i < input->type.width; i++) {
            fputc(' ', out);
            value_print(cmd->program, input->type.item, world_input_item(cmd->world, index, i),
                        out);
        }
    }
}

static void print_input(Command *cmd, const Option *option, FILE *out)
{
    print_spelling(cmd, option_name(option), option, out);
    if (option->description)
        fprintf(out, "%s ", option->description);
    fprintf(out, "(%s; ", cmd->program->inputs[option->index].type.spelling);
    print_default(cmd, option->index, out);
    fputs(")\n", out);
}

static void print_standard(Command *cmd, const Option *option, FILE *out)
{
    const char *name = option->one_dash && option->two_dashes
                           ? command_format(cmd, "%s, %s", option->one_dash, option->two_dashes)
                           : option_name(option);
    print_spelling(cmd, name, option, out);
    fprintf(out, "%s\n", option->description);
    if (option->purpose == FOR_TYPE && cmd->program->output_count > 1)
        fprintf(out, "  %-*sthe same for the output X alone\n", DESCRIPTION_COLUMN - 2,
                "--type-X TYPE");
}

void help_print(Command *cmd, const OptionTable *table, FILE *out)
{
    const int input_count = cmd->program->input_count;
    help_print_usage(cmd, table, out);
    if (input_count)
        fputs("\nInputs:\n", out);
    for (int i = 0; i < input_count; i++)
        print_input(cmd, &table->items[i], out);
    fputs("\nOptions:\n", out);
    for (int i = input_count; i < table->count; i++)
        if (option_is_listed(&table->items[i]))
            print_standard(cmd, &table->items[i], out);
    fputs("\nAn output file's name gives its format:\n"
          "  images and arrays  .nrrd .nhdr .nii .nii.gz .mha .mhd .npy .tif .png\n"
          "  tables             .csv .txt\n"
          "  points             .ply .vtk\n"
          "  tracts             .tck .trk .vtk\n"
          "  triangles          .ply .stl .obj .vtk\n",
          out);
}
