#include "support/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 1 << 18 };

struct ArenaPage {
    ArenaPage *previous;
    max_align_t bytes[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("diderotc: error: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static char *add_page(Arena *a, size_t bytes)
{
    ArenaPage *page = calloc(1, sizeof(ArenaPage) + bytes);
    if (!page)
        out_of_memory();
    page->previous = a->pages;
    a->pages = page;
    return (char *)page->bytes;
}

void *arena_alloc(Arena *a, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)-1 / 2)
        out_of_memory();
    bytes = (bytes + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (bytes > PAGE_BYTES / 4)
        return add_page(a, bytes);
    if (!a->next || bytes > a->left) {
        a->next = add_page(a, PAGE_BYTES);
        a->left = PAGE_BYTES;
    }
    char *start = a->next;
    a->next += bytes;
    a->left -= bytes;
    return start;
}

void *arena_copy(Arena *a, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(a, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_text(Arena *a, const char *text, size_t length)
{
    char *copy = arena_alloc(a, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vformat(Arena *a, const char *format, va_list args)
{
    char *text;
    const int length = vasprintf(&text, format, args);
    if (length < 0)
        out_of_memory();
    char *copy = arena_text(a, text, (size_t)length);
    free(text);
    return copy;
}

char *arena_format(Arena *a, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vformat(a, format, args);
    va_end(args);
    return text;
}

void arena_free(Arena *a)
{
    while (a->pages) {
        ArenaPage *previous = a->pages->previous;
        free(a->pages);
        a->pages = previous;
    }
    *a = (Arena){0};
}
