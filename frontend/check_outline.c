/* frontend/check_outline.c: that the program has its parts, in their order. */
#include "frontend/checker.h"

/* Only the first may be repeated. */
typedef enum { DEFINITIONS, INITIALIZE, STRAND, START, UPDATE, CREATION, MISPLACED } Section;

static Section section_of(const Syntax *s)
{
    switch (s->kind) {
    case SYN_INITIALIZE: return INITIALIZE;
    case SYN_STRAND: return STRAND;
    case SYN_START: return START;
    case SYN_UPDATE: return UPDATE;
    case SYN_ARRAY:
    case SYN_COLLECTION: return CREATION;
    case SYN_ON_STABILIZE: return MISPLACED;
    default: return DEFINITIONS;
    }
}

bool check_outline(Checker *k)
{
    bool old = k->program->version == 1;
    Section last = DEFINITIONS;
    FOR_EACH (s, k->program->syntax->parts) {
        Section section = section_of(s);
        if (section == MISPLACED || section < last || (section == last && last != DEFINITIONS) ||
            (section > STRAND && !k->has_strand)) {
            Span at = part(s, section == DEFINITIONS)->at;
            diag_error(k->c, at, "order", "%s",
                       section == STRAND && k->has_strand ? "a program has only one strand"
                                                          : "this cannot stand here");
            diag_note(k->c, at, "a program has, in order: %s",
                      old ? "inputs, globals and functions; the strand; `global`; `initially`"
                          : "constants, inputs, globals and functions; `initialize`; the strand; "
                            "`start`; `update`; `create_array` or `create_collection`");
            return false;
        }
        k->has_strand |= section == STRAND;
        k->has_global_output |= s->kind == SYN_OUTPUT;
        last = section;
    }
    Span end = {k->program->syntax->at.end, k->program->syntax->at.end};
    if (!k->has_strand && k->has_global_output)
        return true;
    if (!k->has_strand && k->program->revision) {
        diag_error(k->c, end, "incomplete", "the program has no output and no strand");
        diag_note(k->c, end, "mark a global: `output real x = 0;`");
    } else if (!k->has_strand) {
        diag_error(k->c, end, "incomplete", "the program has no strand");
    } else if (last != CREATION) {
        diag_error(k->c, end, "incomplete", "the program does not create its strands");
        diag_note(k->c, end, "end it with something like `%s`",
                  old ? "initially [ S(i) | i in 0..9 ];" : "create_array { S(i) | i in 0..9 }");
    }
    return last == CREATION;
}
