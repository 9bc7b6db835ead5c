#include "runtime/base/machine.h"

#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int usable_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    /* The machine has more cores than a cpu_set_t can name. */
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (int)online : 1;
}

static size_t container_limit(void)
{
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    if (!file)
        return SIZE_MAX;
    char line[32];
    size_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return limit > 0 ? limit : SIZE_MAX;
}

size_t memory_limit(void)
{
    struct sysinfo info;
    size_t container = container_limit();
    if (sysinfo(&info) != 0)
        return container;
    size_t machine = ((size_t)info.totalram + info.totalswap) * info.mem_unit;
    return machine < container ? machine : container;
}
