/* support/list.h: growable arrays in an arena. A zeroed list is empty. */
#ifndef SUPPORT_LIST_H
#define SUPPORT_LIST_H

#include "support/arena.h"

#include <string.h>

#define LIST(T)              \
    struct {                 \
        T *items;            \
        int count, capacity; \
    }

static inline void *list_make_room(Arena *a, void *items, int count, int *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 2;
    void *larger = arena_alloc(a, (size_t)*capacity, size);
    return items ? memcpy(larger, items, (size_t)count * size) : larger;
}

/* The item is evaluated first, so computing it may itself push onto the list. */
#define LIST_PUSH(arena, list, ...)                                                        \
    do {                                                                                   \
        __typeof__(*(list).items) pushed_ = (__VA_ARGS__);                                 \
        (list).items = list_make_room(arena, (list).items, (list).count, &(list).capacity, \
                                      sizeof(__typeof__(pushed_)));                        \
        (list).items[(list).count++] = pushed_;                                            \
    } while (0)

#define LIST_REMOVE(list, index)                              \
    memmove(&(list).items[index], &(list).items[(index) + 1], \
            (size_t)(--(list).count - (index)) * sizeof(__typeof__(*(list).items)))

/* Binds `item` to a copy of each element in turn. `break` and `continue` work as usual. */
#define FOR_EACH(item, list)                                                              \
    for (int item##_at = 0, item##_open = 0; !item##_open && item##_at < (list).count;    \
         item##_at++)                                                                     \
        for (__typeof__(*(list).items) item = (item##_open = 1, (list).items[item##_at]); \
             item##_open; item##_open = 0)

#endif
