#include "runtime/command/console.h"

#include "runtime/base/machine.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 24, QUIET_SECONDS = 1 };

static void erase_bar(Console *console)
{
    if (console->bar_is_shown)
        fputs("\r\033[K", stderr);
    console->bar_is_shown = false;
}

/* A line that wrapped could not be drawn over. */
static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void draw_bar(Console *console, const WorldProgress *progress, double seconds)
{
    const double share = progress->total ? (double)progress->done / (double)progress->total : 0;
    char cells[BAR_CELLS + 1] = "", detail[64] = "", line[128];
    for (int i = 0; i < BAR_CELLS; i++)
        cells[i] = i < (int)(share * BAR_CELLS) ? '#' : '.';
    if (progress->in_stage)
        snprintf(detail, sizeof detail, " of a stage");
    else if (console->cmd->program->strand.stepped)
        snprintf(detail, sizeof detail, " stable, step %" PRIu64, progress->steps);
    snprintf(line, sizeof line, "[%s] %3d%%%s, %.0f s", cells, (int)(100 * share), detail, seconds);
    fprintf(stderr, "\r%.*s\033[K", terminal_columns() - 1, line);
    console->bar_is_shown = true;
}

static void flush_text(Console *console)
{
    if (fflush(console->text) != 0 && !console->failure)
        console->failure = errno;
}

static void watch(void *data, const WorldProgress *progress)
{
    Console *console = data;
    const double seconds = seconds_now() - console->began;
    pthread_mutex_lock(&console->lock);
    flush_text(console); /* so that a slow run shows its text, and an interrupt loses little */
    if (console->wants_bar && seconds > QUIET_SECONDS && !console->in_mid_line)
        draw_bar(console, progress, seconds);
    pthread_mutex_unlock(&console->lock);
}

static bool print(void *data, const char *text, size_t length)
{
    Console *console = data;
    pthread_mutex_lock(&console->lock);
    if (console->shares_terminal && length) {
        erase_bar(console);
        console->in_mid_line = text[length - 1] != '\n';
    }
    if (fwrite(text, 1, length, console->text) != length && !console->failure)
        console->failure = errno;
    const bool written = !console->failure;
    pthread_mutex_unlock(&console->lock);
    return written;
}

/* A new file is written as the run goes, so that it can be watched, and tells why a run failed.
 * One that replaces another waits for the outputs. */
static FILE *open_text(Command *cmd)
{
    FILE *text = fopen(cmd->print_path, "wxe");
    if (text)
        return text;
    FileReport report = {0};
    text = output_open(&cmd->batch, cmd->print_path, &report);
    command_show_report(cmd, &report);
    return text;
}

bool console_open(Console *console, Command *cmd)
{
    *console = (Console){.cmd = cmd, .lock = PTHREAD_MUTEX_INITIALIZER, .began = seconds_now()};
    if (!cmd->leader)
        return true;
    console->text = strcmp(cmd->print_path, "-") == 0 ? stdout : open_text(cmd);
    if (!console->text)
        return false;
    console->wants_bar = isatty(STDERR_FILENO);
    console->shares_terminal = console->wants_bar && isatty(fileno(console->text));
    world_set_printer(cmd->world, print, console);
    world_set_watcher(cmd->world, watch, console);
    return true;
}

bool console_settle(Console *console)
{
    erase_bar(console);
    if (console->text)
        flush_text(console);
    return !console->failure;
}

bool console_close(Console *console)
{
    Command *cmd = console->cmd;
    const bool is_stdout = console->text == stdout;
    world_set_printer(cmd->world, NULL, NULL);
    world_set_watcher(cmd->world, NULL, NULL);
    console_settle(console);
    if (console->text && !is_stdout && fclose(console->text) != 0 && !console->failure)
        console->failure = errno;
    return !console->failure || command_error(cmd, "%s: cannot write the printed text: %s",
                                              is_stdout ? "standard output" : cmd->print_path,
                                              strerror(console->failure));
}
