#include "driver/parts.h"

#include <stdlib.h>

/* A part must take longer than it does to start a C compiler and read the headers again. */
enum { LEAST_LINES = 400, MOST_PARTS = 8 };

static const char storage[] = "static ", opening[] = "\n{\n", closing[] = "\n}\n";

typedef struct {
    const char *head, *body, *end; /* where `storage` and `opening` begin, and `closing` ends */
    int lines, part;
} Definition;

typedef LIST(Definition) Definitions;

static const char *find(const char *from, const char *end, const char *wanted)
{
    return memmem(from, (size_t)(end - from), wanted, strlen(wanted));
}

static Definitions static_functions(Arena *a, Bytes text)
{
    Definitions all = {0};
    const char *const end = text.data + text.size;
    for (const char *at = text.data, *body; (body = find(at, end, opening));) {
        Definition d = {.head = body, .body = body};
        while (d.head > at && d.head[-1] != '\n')
            d.head--;
        at = d.end = find(body, end, closing) + strlen(closing);
        for (const char *c = d.body; c < d.end; c++)
            d.lines += *c == '\n';
        if (strncmp(d.head, storage, strlen(storage)) == 0)
            LIST_PUSH(a, all, d);
    }
    return all;
}

static int longest_first(const void *left, const void *right)
{
    const Definition *a = left, *b = right;
    return a->lines != b->lines ? b->lines - a->lines : a->head < b->head ? -1 : 1;
}

static int in_order(const void *left, const void *right)
{
    return ((const Definition *)left)->head < ((const Definition *)right)->head ? -1 : 1;
}

/* No part can be shorter than the longest function, so there is no use in many that are. */
static int parts_worth_making(Definitions sorted, int cores)
{
    int others = 0;
    for (int i = 1; i < sorted.count; i++)
        others += sorted.items[i].lines;
    if (others < LEAST_LINES)
        return 1;
    const int each = sorted.items[0].lines > LEAST_LINES ? sorted.items[0].lines : LEAST_LINES;
    const int wanted = 1 + (others + each - LEAST_LINES) / each;
    const int most = cores < MOST_PARTS ? cores : MOST_PARTS;
    return wanted < most ? wanted : most;
}

/* Each function goes to the part that is shortest so far. Gives how many there are. */
static int deal(Definitions all, int cores)
{
    if (!all.count)
        return 1;
    qsort(all.items, (size_t)all.count, sizeof *all.items, longest_first);
    const int count = parts_worth_making(all, cores);
    int lines[MOST_PARTS] = {0};
    for (Definition *d = all.items; d < all.items + all.count; d++) {
        for (int part = 1; part < count; part++)
            d->part = lines[part] < lines[d->part] ? part : d->part;
        lines[d->part] += d->lines;
    }
    qsort(all.items, (size_t)all.count, sizeof *all.items, in_order);
    return count;
}

static char *append(char *to, const char *from, const char *end)
{
    return mempcpy(to, from, (size_t)(end - from));
}

static Bytes text_of_part(Arena *a, Bytes text, Definitions all, int part)
{
    static const char later[] = "#define LATER_PART\n"; /* see runtime/lanes/prelude.h */
    char *const start = arena_alloc(a, text.size + sizeof later, 1);
    char *to = stpcpy(start, part ? later : "");
    const char *from = text.data;
    FOR_EACH (d, all) {
        to = append(to, from, d.head);
        to = append(to, d.head + strlen(storage), d.part == part ? d.end : d.body);
        to = stpcpy(to, d.part == part ? "" : ";\n");
        from = d.end;
    }
    if (part == 0)
        to = append(to, from, text.data + text.size);
    return (Bytes){start, (size_t)(to - start)};
}

Parts cut_into_parts(Arena *a, Bytes c_text, int cores)
{
    const Definitions all = static_functions(a, c_text);
    const int count = deal(all, cores);
    Parts parts = {0};
    for (int part = 0; part < count; part++)
        LIST_PUSH(a, parts, count == 1 ? c_text : text_of_part(a, c_text, all, part));
    return parts;
}
