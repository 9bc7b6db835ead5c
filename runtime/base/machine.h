/* runtime/base/machine.h: what the machine gives this process: a clock, cores and memory. */
#ifndef RUNTIME_BASE_MACHINE_H
#define RUNTIME_BASE_MACHINE_H

#include <stddef.h>

/* Seconds from a fixed time in the past. */
double seconds_now(void);

/* The cores that this process may run on. */
int usable_cores(void);

/* The most memory that this process could ever be given: the machine's, or its container's. */
size_t memory_limit(void);

#endif
