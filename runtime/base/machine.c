#include "runtime/base/machine.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <time.h>

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double seconds_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double seconds_roughly(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

/* ---- The limits of one cgroup ---- */

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number after `skipped` others. Infinite for `max`, for -1, and if there is no such file. */
static double read_limit(const char *folder, const char *name, int skipped)
{
    char line[64] = "", *word = line;
    FILE *file = open_in(folder, name);
    if (!file)
        return INFINITY;
    const bool read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    long long number = 0;
    for (int i = 0; read && i <= skipped; i++)
        number = strtoll(word, &word, 10);
    return number > 0 ? (double)number : INFINITY;
}

static void limit_memory(Allowance *allowance, double bytes)
{
    if (bytes < (double)allowance->memory)
        allowance->memory = (size_t)bytes;
}

static void limit_time(Allowance *allowance, const char *folder, double quota, double period)
{
    struct stat status;
    if (isfinite(period) && quota / period < allowance->quota && stat(folder, &status) == 0) {
        allowance->quota = quota / period;
        allowance->quota_group = status.st_ino;
    }
}

typedef void ReadLimits(Allowance *allowance, const char *folder);

static void read_unified(Allowance *allowance, const char *folder)
{
    limit_memory(allowance, read_limit(folder, "memory.max", 0));
    limit_time(allowance, folder, read_limit(folder, "cpu.max", 0),
               read_limit(folder, "cpu.max", 1));
}

static void read_v1_memory(Allowance *allowance, const char *folder)
{
    limit_memory(allowance, read_limit(folder, "memory.limit_in_bytes", 0));
}

static void read_v1_cpu(Allowance *allowance, const char *folder)
{
    limit_time(allowance, folder, read_limit(folder, "cpu.cfs_quota_us", 0),
               read_limit(folder, "cpu.cfs_period_us", 0));
}

/* ---- Finding the process's cgroups ---- */

/* A machine may have both versions at once. The second has no controller in its name. */
static const struct {
    const char *file_system, *controller;
    ReadLimits *read;
} hierarchies[] = {
    {"cgroup2", "", read_unified},
    {"cgroup", "memory", read_v1_memory},
    {"cgroup", "cpu", read_v1_cpu},
};

enum { HIERARCHIES = sizeof hierarchies / sizeof *hierarchies };

static bool is_listed(const char *word, const char *list)
{
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        if (!list[length])
            return false;
    }
}

/* From lines of `ID:CONTROLLERS:PATH`. The caller frees them. */
static void find_groups(const char *root, char *groups[HIERARCHIES])
{
    FILE *file = open_in(root, "proc/self/cgroup");
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        for (int i = 0; path && i < HIERARCHIES; i++)
            if (!groups[i] && is_listed(hierarchies[i].controller, controllers))
                groups[i] = strdup(path);
    }
    free(line);
    if (file)
        fclose(file);
}

typedef struct {
    const char *top; /* the part of the hierarchy that is mounted */
    const char *place, *file_system, *options;
} Mount;

/* The kernel writes a space or a backslash in a path in octal. */
static const char *unescaped(char *path)
{
    for (char *at = path; at && (at = strchr(at, '\\')) && strlen(at) >= 4; at++) {
        *at = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
    return path;
}

/* From `ID PARENT DEVICE TOP PLACE ... - FILE_SYSTEM SOURCE OPTIONS`. */
static bool parse_mount(char *line, Mount *mount)
{
    char *tail = strstr(line, " - ");
    for (int i = 0; i < 3; i++)
        strsep(&line, " ");
    mount->top = unescaped(strsep(&line, " "));
    mount->place = unescaped(strsep(&line, " "));
    tail = tail ? tail + strlen(" - ") : NULL;
    mount->file_system = strsep(&tail, " ");
    strsep(&tail, " ");
    mount->options = strsep(&tail, "\n");
    return mount->place && mount->options;
}

/* Every cgroup from the process's own up to the top of the mount can limit it. */
static void climb(Allowance *allowance, const char *root, const Mount *mount, const char *group,
                  ReadLimits *read)
{
    const size_t hidden = strcmp(mount->top, "/") == 0 ? 0 : strlen(mount->top);
    if (strncmp(group, mount->top, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return;
    char *folder;
    const char *below = strcmp(group + hidden, "/") == 0 ? "" : group + hidden;
    if (asprintf(&folder, "%s%s%s", root, mount->place, below) < 0)
        return;
    char *own_part = folder + strlen(root) + strlen(mount->place);
    read(allowance, folder);
    for (char *slash; (slash = strrchr(own_part, '/'));) {
        *slash = '\0';
        read(allowance, folder);
    }
    free(folder);
}

static void obey_cgroups(Allowance *allowance, const char *root)
{
    char *groups[HIERARCHIES] = {0}, *line = NULL;
    find_groups(root, groups);
    FILE *file = open_in(root, "proc/self/mountinfo");
    for (size_t room = 0; file && getline(&line, &room, file) > 0;) {
        Mount mount;
        if (!parse_mount(line, &mount))
            continue;
        for (int i = 0; i < HIERARCHIES; i++) {
            const char *controller = hierarchies[i].controller;
            if (groups[i] && strcmp(mount.file_system, hierarchies[i].file_system) == 0 &&
                (!*controller || is_listed(controller, mount.options)))
                climb(allowance, root, &mount, groups[i], hierarchies[i].read);
        }
    }
    free(line);
    if (file)
        fclose(file);
    for (int i = 0; i < HIERARCHIES; i++)
        free(groups[i]);
}

/* ---- Allowances ---- */

Allowance find_allowance(const char *root)
{
    Allowance allowance = {.quota = INFINITY, .memory = SIZE_MAX};
    sched_getaffinity(0, sizeof allowance.cores, (cpu_set_t *)allowance.cores);
    struct sysinfo info;
    if (sysinfo(&info) == 0)
        allowance.memory = ((size_t)info.totalram + info.totalswap) * info.mem_unit;
    obey_cgroups(&allowance, root);
    return allowance;
}

static Allowance at_first;

static void find_own_allowance(void)
{
    at_first = find_allowance("");
}

Allowance own_allowance(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_allowance);
    Allowance allowance = at_first;
    sched_getaffinity(0, sizeof allowance.cores, (cpu_set_t *)allowance.cores);
    return allowance;
}

/* Each core, and the quota, is shared equally among those that may use it. Part of a quota is worth
 * a thread, but part of a core is not, as another process has its own thread there. */
int usable_cores(const Allowance *mine, const Allowance *all, int count)
{
    double cores = 0;
    for (int word = 0; word < MOST_CORES / 64; word++) {
        for (uint64_t rest = mine->cores[word]; rest; rest &= rest - 1) {
            int users = 0;
            for (int i = 0; i < count; i++)
                users += all[i].cores[word] >> __builtin_ctzll(rest) & 1;
            cores += 1.0 / users;
        }
    }
    int sharers = 0;
    for (int i = 0; i < count; i++)
        sharers += all[i].quota_group == mine->quota_group;
    return (int)fmax(1, fmin(floor(cores + 1e-6), ceil(mine->quota / sharers)));
}
