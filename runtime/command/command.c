#include "runtime/command/command.h"

#include "runtime/files/spool.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct Allocation {
    struct Allocation *previous;
    max_align_t bytes[];
};

void *command_alloc(Command *cmd, size_t count, size_t size)
{
    struct Allocation *allocation = calloc(1, sizeof *allocation + count * size);
    if (!allocation)
        exit(command_end(cmd, command_error(cmd, "out of memory")));
    allocation->previous = cmd->allocations;
    cmd->allocations = allocation;
    return allocation->bytes;
}

char *command_format(Command *cmd, const char *format, ...)
{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    char *text = command_alloc(cmd, size, 1);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(args);
    return text;
}

static void say(const Command *cmd, const char *label, const char *format, va_list args)
{
    if (!cmd->leader)
        return;
    fputs(label, stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

bool command_error(Command *cmd, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(cmd, "error: ", format, args);
    va_end(args);
    return false;
}

void command_warning(Command *cmd, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(cmd, "warning: ", format, args);
    va_end(args);
}

void command_verbose(Command *cmd, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (cmd->verbose)
        say(cmd, "", format, args);
    va_end(args);
}

static void show_lines(const char *label, const char *lines)
{
    for (const char *line = lines; line && *line;) {
        const char *end = strchrnul(line, '\n');
        fprintf(stderr, "%s%.*s\n", label, (int)(end - line), line);
        line = *end ? end + 1 : end;
    }
}

bool command_show_report(Command *cmd, FileReport *report)
{
    if (cmd->leader) {
        show_lines("warning: ", report->warning);
        show_lines("note: ", report->note);
    }
    const bool succeeded = !report->error || command_error(cmd, "%s", report->error);
    file_report_clear(report);
    return succeeded;
}

void command_show_messages(Command *cmd)
{
    char *const messages[] = {world_take_warnings(cmd->world), world_take_errors(cmd->world)};
    for (size_t i = 0; i < sizeof messages / sizeof *messages; i++) {
        if (messages[i] && cmd->leader)
            fputs(messages[i], stderr);
        free(messages[i]);
    }
}

int command_end(Command *cmd, bool succeeded)
{
    command_show_messages(cmd);
    world_destroy(cmd->world);
    for (int i = 0; cmd->outputs && i < cmd->program->output_count; i++)
        spool_free(cmd->outputs[i].spool);
    output_discard(&cmd->batch);
    free(cmd->files_read.items);
    while (cmd->allocations) {
        struct Allocation *previous = cmd->allocations->previous;
        free(cmd->allocations);
        cmd->allocations = previous;
    }
    /* If another process failed first, mpirun might kill the leader before it had said why. */
    return succeeded || !cmd->leader ? EXIT_SUCCESS : EXIT_FAILURE;
}
