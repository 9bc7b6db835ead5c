#include "runtime/command/process.h"

#include "runtime/base/meter.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void say_in_handler(const char *text)
{
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written; /* there is nowhere to report a failure */
}

/* Dying of the signal, rather than exiting, is what stops a shell script that started us. */
static void on_interrupt(int signal_number)
{
    say_in_handler("\ninterrupted\n");
    meter_stop(); /* NOLINT(bugprone-signal-handler): it only makes system calls */
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void on_illegal_instruction(int signal_number)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    (void)signal_number;
    while (atomic_flag_test_and_set(&said)) /* another thread is ending the process */
        pause();
    say_in_handler("error: this program was built for a CPU with instructions that this one "
                   "lacks; compile it again here, or name this CPU with --march\n");
    _exit(EXIT_FAILURE);
}

/* Otherwise the next file opened would take the number, and get what is printed. */
static void plug_closed_files(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

void process_prepare(void)
{
    plug_closed_files();
    meter_start();
    atexit(meter_stop);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGILL, on_illegal_instruction);
    if (signal(SIGINT, SIG_IGN) != SIG_IGN) /* a shell's background jobs ignore it */
        signal(SIGINT, on_interrupt);
}
