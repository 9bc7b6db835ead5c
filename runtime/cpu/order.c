#include "runtime/cpu/order.h"

#include "runtime/base/pool.h"

#include <stdlib.h>

enum { PARKED_BYTES_A_WORKER = 1 << 20, SPARE_PARKED_BYTES = 2 << 20 };

void order_open(Order *order, size_t section_count, OrderRelease *release, void *context)
{
    *order = (Order){.section_count = section_count, .release = release, .context = context};
    pthread_mutex_init(&order->lock, NULL);
    pthread_cond_init(&order->moved, NULL);
}

static size_t size_of(const Order *order, const Bytes *sections)
{
    size_t size = 0;
    for (size_t i = 0; i < order->section_count; i++)
        size += sections[i].size;
    return size;
}

void order_restart(Order *order, int workers)
{
    order->most_parked_bytes = SPARE_PARKED_BYTES + (size_t)workers * PARKED_BYTES_A_WORKER;
    order->turn = 0;
}

void order_close(Order *order)
{
    for (int i = 0; i < ORDER_WINDOW; i++)
        bytes_free_all(order->parked[i], order->section_count);
    pthread_cond_destroy(&order->moved);
    pthread_mutex_destroy(&order->lock);
}

/* Parks a copy, since the worker's own sections are larger, and it will want them again. */
static bool park(Order *order, int64_t chunk, const Bytes *sections)
{
    size_t size = size_of(order, sections);
    if (chunk - order->turn >= ORDER_WINDOW ||
        order->parked_bytes + size > order->most_parked_bytes)
        return false;
    Bytes *copy = calloc(order->section_count, sizeof *copy);
    for (size_t i = 0; copy && i < order->section_count; i++) {
        if (sections[i].size > 0 && !bytes_append(&copy[i], sections[i].data, sections[i].size)) {
            bytes_free_all(copy, order->section_count);
            return false;
        }
    }
    order->parked[chunk % ORDER_WINDOW] = copy;
    order->parked_bytes += copy ? size : 0;
    return copy != NULL;
}

static void pass_turn(Order *order)
{
    for (Bytes *next; (next = order->parked[++order->turn % ORDER_WINDOW]);) {
        order->parked[order->turn % ORDER_WINDOW] = NULL;
        order->parked_bytes -= size_of(order, next);
        order->release(order->context, order->turn, next);
        bytes_free_all(next, order->section_count);
    }
    pthread_cond_broadcast(&order->moved);
}

static void submit(Order *order, int64_t chunk, Bytes *sections, bool whole, OrderPulse *pulse)
{
    pthread_mutex_lock(&order->lock);
    while (!order->abandoned && chunk != order->turn && !(whole && park(order, chunk, sections))) {
        wait_briefly(&order->moved, &order->lock);
        if (pulse) {
            pthread_mutex_unlock(&order->lock);
            pulse(order->context);
            pthread_mutex_lock(&order->lock);
        }
    }
    if (!order->abandoned && chunk == order->turn) {
        order->release(order->context, chunk, sections);
        if (whole)
            pass_turn(order);
    }
    pthread_mutex_unlock(&order->lock);
    for (size_t i = 0; i < order->section_count; i++)
        sections[i].size = 0;
}

void order_submit(Order *order, int64_t chunk, Bytes *sections, OrderPulse *pulse)
{
    submit(order, chunk, sections, true, pulse);
}

void order_submit_part(Order *order, int64_t chunk, Bytes *sections, OrderPulse *pulse)
{
    submit(order, chunk, sections, false, pulse);
}

void order_abandon(Order *order)
{
    pthread_mutex_lock(&order->lock);
    order->abandoned = true;
    pthread_cond_broadcast(&order->moved);
    pthread_mutex_unlock(&order->lock);
}
