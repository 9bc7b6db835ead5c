/* runtime/cpu/order.h: releasing what chunks produce in the order of the list, in bounded memory.
 *
 * A chunk's product is an array of sections. If it is ready before its turn it is parked, unless
 * too much is parked already: then its worker waits. The chunk whose turn it is never waits. */
#ifndef RUNTIME_CPU_ORDER_H
#define RUNTIME_CPU_ORDER_H

#include "runtime/base/bytes.h"

#include <pthread.h>
#include <stdint.h>

enum { ORDER_WINDOW = 1024 };

/* Takes a chunk's sections, and leaves them empty. Calls never overlap, and must not jump. */
typedef void OrderRelease(void *context, int64_t chunk, Bytes *sections);
typedef void OrderPulse(void *context);

typedef struct {
    size_t section_count;
    OrderRelease *release;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    int64_t turn;
    bool abandoned;
    size_t parked_bytes, most_parked_bytes;
    Bytes *parked[ORDER_WINDOW]; /* by chunk, modulo the window */
} Order;

void order_open(Order *order, size_t section_count, OrderRelease *release, void *context);
void order_close(Order *order);

/* Gives chunk 0 the turn. Chunks must start in order, and all that start must be submitted. */
void order_restart(Order *order, int workers);

/* Leaves `sections` empty. `pulse`, unless NULL, is called now and then during a wait. */
void order_submit(Order *order, int64_t chunk, Bytes *sections, OrderPulse *pulse);

/* Wait for the chunk's turn, and release a first part of its product. */
void order_submit_part(Order *order, int64_t chunk, Bytes *sections, OrderPulse *pulse);

/* Some chunk will never be submitted: release nothing more, and let nobody wait. */
void order_abandon(Order *order);

#endif
