/* runtime/base/machine.h: what the machine gives this process: a clock, cores and memory. */
#ifndef RUNTIME_BASE_MACHINE_H
#define RUNTIME_BASE_MACHINE_H

#include <stddef.h>
#include <stdint.h>

/* Seconds from a fixed time in the past. */
double seconds_now(void);
double seconds_roughly(void); /* several times as quick, and up to 10 ms behind */

/* The runtime is built for the least CPU of its kind. A function marked so is built for AVX2, with
 * all that it calls. */
#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2"), flatten))
#define CPU_HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#define CPU_HAS_AVX512 __builtin_cpu_supports("avx512f")
#else
#define WITH_AVX2
#define CPU_HAS_AVX2 false
#define CPU_HAS_AVX512 false
#endif

enum { MOST_CORES = 8192 }; /* Linux's limit */

/* What a process may use, by its affinity and by its cgroup and those above it. It holds no
 * pointer, so it can be sent to another process. */
typedef struct {
    uint64_t cores[MOST_CORES / 64]; /* a bit for each that it may run on */
    double quota;                    /* how many it may keep busy; infinite if there is no limit */
    uint64_t quota_group;            /* the same for all processes that share that quota */
    size_t memory;                   /* the most that it could ever be given */
} Allowance;

/* The affinity is as it is now. The cgroups are read only once, as that takes longer than a small
 * run does. */
Allowance own_allowance(void);

/* The same read afresh, with `root` before each path: it is "" but in a test. */
Allowance find_allowance(const char *root);

/* The threads that are worth starting: at least 1. `all` are the allowances of the processes that
 * will work side by side on this machine, `mine` among them. */
int usable_cores(const Allowance *mine, const Allowance *all, int count);

#endif
