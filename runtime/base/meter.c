#include "runtime/base/meter.h"

#include "runtime/base/machine.h"

#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TICKS_PER_SECOND = 100, MOST_TICKS_A_RUN = 10 * TICKS_PER_SECOND };

static const char variable[] = "DIDEROT_METER";
static const char *running;
static double started;

void meter_reset(const char *path)
{
    unlink(path);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
}

double meter_seconds(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? (double)status.st_size / TICKS_PER_SECOND
               : INFINITY;
}

void meter_hand_over(const char *path)
{
    setenv(variable, path, true);
}

void meter_start(void)
{
    running = getenv(variable);
    started = seconds_now();
}

/* Appending needs no lock against other runs. */
void meter_stop(void)
{
    static const char ticks[MOST_TICKS_A_RUN];
    const int file = running ? open(running, O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return;
    const double count = (seconds_now() - started) * TICKS_PER_SECOND + 0.5;
    const ssize_t written = write(file, ticks, count < sizeof ticks ? (size_t)count : sizeof ticks);
    (void)written;
    close(file);
}
