/* support/arena.h: memory that lives as long as one compilation, so error paths free nothing. */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaPage ArenaPage;

/* A zeroed Arena is empty and ready. */
typedef struct {
    ArenaPage *pages;
    char *next;
    size_t left;
} Arena;

/* Zeroed, aligned and never NULL: running out of memory ends the compiler with a message. */
void *arena_alloc(Arena *a, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *a, const void *items, size_t count, size_t size);
char *arena_text(Arena *a, const char *text, size_t length);
char *arena_format(Arena *a, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(Arena *a, const char *format, va_list args);
void arena_free(Arena *a);

#define NEW(arena, T) ((T *)arena_alloc(arena, 1, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_alloc(arena, count, sizeof(T)))

#endif
