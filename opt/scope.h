/* opt/scope.h: a table whose entries hold until the walk leaves the block that made them. With
 * structured control, that is exactly the code that they dominate. */
#ifndef OPT_SCOPE_H
#define OPT_SCOPE_H

#include "support/list.h"
#include "support/table.h"

typedef struct {
    void **place, *before;
} ScopeChange;

/* Ready once `arena` is set. Read it with table_get. */
typedef struct {
    Arena *arena;
    Table table;
    LIST(ScopeChange) changes;
} Scope;

static inline void scope_set(Scope *s, const void *key, size_t size, void *value)
{
    void **place = table_place(s->arena, &s->table, key, size);
    LIST_PUSH(s->arena, s->changes, (ScopeChange){place, *place});
    *place = value;
}

/* Gives the mark to pass to scope_leave. */
static inline int scope_enter(const Scope *s)
{
    return s->changes.count;
}

static inline void scope_leave(Scope *s, int mark)
{
    while (s->changes.count > mark) {
        const ScopeChange change = s->changes.items[--s->changes.count];
        *change.place = change.before;
    }
}

#endif
