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

static bool imports_come_first(Checker *k, const Syntax *declarations)
{
    bool begun = false;
    FOR_EACH (s, declarations->parts) {
        if (s->kind == SYN_IMPORT && begun) {
            diag_error(k->c, s->at, "order", "an import stands before all other declarations");
            return false;
        }
        begun |= s->kind != SYN_IMPORT;
    }
    return true;
}

static bool check_module_outline(Checker *k, const Syntax *declarations)
{
    FOR_EACH (s, declarations->parts) {
        if (may_stand_in_module(s))
            continue;
        diag_error(k->c, part(s, 0)->at, "order", "this cannot stand in a module");
        diag_note(k->c, part(s, 0)->at,
                  "a module has only imports, constants, inputs, globals and functions");
        return false;
    }
    return true;
}

/* With no function, a file that has no output is more likely an unfinished program; which
 * is no news to one who is editing it. */
static bool looks_like_module(const Checker *k, const Syntax *declarations)
{
    if (k->c->settings.for_editor)
        return is_module_syntax(declarations);
    FOR_EACH (s, declarations->parts)
        if (s->kind == SYN_FUNCTION || s->kind == SYN_FIELD_FUNCTION)
            return is_module_syntax(declarations);
    return false;
}

static bool check_program_outline(Checker *k, const Syntax *declarations)
{
    bool old = k->program->version == 1;
    Section last = DEFINITIONS;
    FOR_EACH (s, declarations->parts) {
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
    Span end = {declarations->at.end, declarations->at.end};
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

bool check_outline(Checker *k)
{
    AstProgram *program = k->program;
    const Module *own = program->modules.items[program->modules.count - 1];
    program->is_module =
        k->c->settings.may_be_module && program->revision && looks_like_module(k, own->syntax);
    bool sound = true;
    FOR_EACH (module, program->modules)
        sound &= imports_come_first(k, module->syntax) &&
                 (module == own && !program->is_module ? check_program_outline(k, module->syntax)
                                                       : check_module_outline(k, module->syntax));
    return sound;
}
