/* runtime/base/spares.h: the memory of the last results, kept for the next.
 *
 * Fresh pages must be cleared, which takes a third as long as a simple filter does. So a client
 * that calls a program again and again gets the same few blocks. They belong to the process, any
 * thread may use them, and the kernel takes their pages back if it runs short. */
#ifndef RUNTIME_BASE_SPARES_H
#define RUNTIME_BASE_SPARES_H

#include <stddef.h>

/* How a block is freed, which also tells one kind from another. */
typedef void SpareRelease(void *block, size_t size);

/* Keeps a block of whole pages if its size suits, and otherwise frees it. */
void spare_offer(void *block, size_t size, SpareRelease *release);

/* A block of just this size and kind; or NULL, and then if the size is large, none is left. */
void *spare_take(size_t size, SpareRelease *release);

#endif
