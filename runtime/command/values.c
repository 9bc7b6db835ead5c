#include "runtime/command/values.h"

#include "runtime/base/text.h"
#include "runtime/services.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_for_junk(Command *cmd, const char *option, const char *word, const char *end)
{
    if (end[strspn(end, " \t\r\n")])
        command_warning(cmd, "%s: ignoring '%s' after the number %.*s%s", option, end,
                        (int)(end - word), word,
                        *end == ',' ? "; the decimal mark is a point, and blanks part values" : "");
}

bool value_read_integer(Command *cmd, const char *option, const char *word, int64_t least,
                        int64_t most, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(word, &end, 10);
    if (end == word)
        return command_error(cmd, "%s needs an integer, not '%s'", option, word);
    if (errno == ERANGE || *value < least || *value > most)
        return command_error(cmd, "%s needs an integer from %" PRId64 " to %" PRId64 ", not %s",
                             option, least, most, word);
    check_for_junk(cmd, option, word, end);
    return true;
}

bool value_read_real(Command *cmd, const char *option, const char *word, double *value)
{
    if (strcasecmp(word + (*word == '-' || *word == '+'), "pi") == 0) {
        *value = *word == '-' ? -M_PI : M_PI;
        return true;
    }
    char *end;
    *value = strtod(word, &end);
    if (end == word)
        return command_error(cmd, "%s needs a real number, not '%s'", option, word);
    check_for_junk(cmd, option, word, end);
    return true;
}

static bool read_bool(Command *cmd, const char *option, const char *word, bool *value)
{
    static const char *const spellings[][2] = {
        {"false", "true"}, {"f", "t"},    {"no", "yes"}, {"n", "y"},
        {"nope", "yea"},   {"off", "on"}, {"0", "1"},
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        *value = strcasecmp(word, spellings[i][true]) == 0;
        if (*value || strcasecmp(word, spellings[i][false]) == 0)
            return true;
    }
    return command_error(cmd, "%s needs true or false, not '%s'", option, word);
}

static bool read_int(Command *cmd, const char *option, const char *word, RtCell *cell)
{
    if (cmd->program->long_int)
        return value_read_integer(cmd, option, word, INT64_MIN, INT64_MAX, &cell->i64);
    int64_t value;
    const bool read = value_read_integer(cmd, option, word, INT32_MIN, INT32_MAX, &value);
    cell->i32 = (int32_t)value;
    return read;
}

static bool read_real(Command *cmd, const char *option, const char *word, RtCell *cell)
{
    if (cmd->program->use_double)
        return value_read_real(cmd, option, word, &cell->f64);
    double value;
    if (!value_read_real(cmd, option, word, &value))
        return false;
    cell->f32 = (float)value;
    if (isinf(cell->f32) && !isinf(value))
        command_warning(cmd, "%s: %s is infinite in single precision; compile with --double",
                        option, word);
    return true;
}

bool value_read(Command *cmd, const char *option, const char *word, ValueType type, RtCell *cell)
{
    if (type == TY_BOOL)
        return read_bool(cmd, option, word, &cell->flag);
    if (type == TY_INT)
        return read_int(cmd, option, word, cell);
    if (type == TY_REAL)
        return read_real(cmd, option, word, cell);
    RtSequence *text = command_alloc(cmd, 1, sizeof *text);
    *text = (RtSequence){(int64_t)strlen(word), command_format(cmd, "%s", word)};
    cell->sequence = text;
    return true;
}

void value_print(const RtProgram *program, ValueType type, RtCell cell, FILE *out)
{
    if (type == TY_BOOL)
        fputs(cell.flag ? "true" : "false", out);
    else if (type == TY_INT)
        fprintf(out, "%" PRId64, cell_int(program, cell));
    else if (type == TY_REAL)
        fputs(shortest_real(cell_real(program, cell), program->use_double).text, out);
    else
        fprintf(out, "\"%.*s\"", (int)rt_length(cell.sequence),
                rt_length(cell.sequence) ? (const char *)cell.sequence->items : "");
}
