#include "runtime/base/spares.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SLOTS = 2, SMALLEST = 4 << 20, LARGEST = 80 << 20 };

typedef struct {
    void *block;
    size_t size;
    SpareRelease *release;
} Spare;

/* No lock, which a fork could leave held. */
static _Atomic(Spare *) slots[SLOTS];

static void discard(Spare *spare)
{
    if (spare)
        spare->release(spare->block, spare->size);
    free(spare);
}

__attribute__((destructor)) static void discard_all(void)
{
    for (int i = 0; i < SLOTS; i++)
        discard(atomic_exchange(&slots[i], NULL));
}

/* It pushes the others along, and the oldest out. */
static void keep(Spare *spare)
{
    for (int i = 0; spare && i < SLOTS; i++)
        spare = atomic_exchange(&slots[i], spare);
    discard(spare);
}

void spare_offer(void *block, size_t size, SpareRelease *release)
{
    Spare *spare = size >= SMALLEST && size <= LARGEST ? malloc(sizeof *spare) : NULL;
    if (!spare) {
        release(block, size);
        return;
    }
    madvise(block, size, MADV_FREE);
    *spare = (Spare){block, size, release};
    keep(spare);
}

void *spare_take(size_t size, SpareRelease *release)
{
    if (size < SMALLEST)
        return NULL;
    Spare *all[SLOTS];
    void *block = NULL;
    for (int i = 0; i < SLOTS; i++) {
        all[i] = atomic_exchange(&slots[i], NULL);
        if (!block && all[i] && all[i]->size == size && all[i]->release == release) {
            block = all[i]->block;
            free(all[i]);
            all[i] = NULL;
        }
    }
    for (int i = 0; i < SLOTS; i++)
        (block ? keep : discard)(all[i]);
    return block;
}
