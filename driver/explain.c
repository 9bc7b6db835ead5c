#include "driver/explain.h"

#include "support/diag.h"
#include "support/table.h"

#include <stdlib.h>

static const char *const headings[TOPIC_COUNT] = {
    [TOPIC_STATIC] = "Evaluated at compile time",
    [TOPIC_GUESS] = "Guessed at compile time, and tested at start-up",
    [TOPIC_BEFORE_LOAD] = "Run once, before the images load",
    [TOPIC_AFTER_LOAD] = "Run once, after the images load",
    [TOPIC_STAGES] = "Stages",
    [TOPIC_HOISTED] = "Hoisted out of update",
    [TOPIC_CHECKS] = "Checks proved needless",
    [TOPIC_BRANCHES] = "Branches",
    [TOPIC_PROBES] = "Probes that share work",
    [TOPIC_SKIPPING] = "Empty space",
    [TOPIC_SEQUENCES] = "Assignments to elements of sequences",
    [TOPIC_LANES] = "Vectorisation",
};

static int compare_remarks(const void *left, const void *right)
{
    const Remark *a = left, *b = right;
    if (a->topic != b->topic)
        return (int)a->topic - (int)b->topic;
    return a->at.start != b->at.start ? a->at.start - b->at.start : strcmp(a->text, b->text);
}

void explain_print(Compiler *c, FILE *out)
{
    if (!c->remarks.count) {
        fprintf(out, "%s: the optimiser has nothing to report.\n", c->source.path);
        return;
    }
    qsort(c->remarks.items, (size_t)c->remarks.count, sizeof(Remark), compare_remarks);
    Table printed = {0};
    Topic topic = TOPIC_COUNT;
    FOR_EACH (remark, c->remarks) {
        if (remark.topic != topic) {
            fprintf(out, "%s%s:\n", topic == TOPIC_COUNT ? "" : "\n", headings[remark.topic]);
            topic = remark.topic;
            printed = (Table){0};
        }
        char *line = arena_format(&c->arena, "  %s:%d: %s\n", source_at(c, remark.at.start)->path,
                                  source_own_line(c, remark.at), remark.text);
        void **seen = table_place(&c->arena, &printed, line, strlen(line));
        if (!*seen)
            fputs(line, out);
        *seen = line;
    }
}
