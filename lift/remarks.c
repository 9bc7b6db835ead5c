#include "lift/remarks.h"

#include "runtime/services.h"
#include "simple/print.h"

#include <inttypes.h>

enum { SHOWN_ITEMS = 9, SHOWN_BYTES = 80 };

const char *variable_name(Program *p, const char *name)
{
    if (!name || strchr(name, ' '))
        return NULL;
    return arena_text(p->arena, name, strcspn(name, "["));
}

/* A long one is cut where a character starts. */
static const char *string_text(Program *p, const RtSequence *s)
{
    const int64_t length = rt_length(s);
    const char *bytes = length ? s->items : "";
    int shown = length < SHOWN_BYTES ? (int)length : SHOWN_BYTES;
    while (shown < length && (bytes[shown] & 0xC0) == 0x80)
        shown++;
    const char *text = ir_quote(p->arena, bytes, shown);
    return shown == length ? text
                           : arena_format(p->arena, "%.*s...\"", (int)strlen(text) - 1, text);
}

static const char *sequence_text(Program *p, ValueType item, const RtSequence *s)
{
    const char *text = "";
    for (int64_t i = 0; i < rt_length(s) && i < SHOWN_ITEMS; i++)
        text = arena_format(p->arena, "%s%s%s", text, i ? ", " : "",
                            datum_text(p, item, datum_load(p, item, s->items, i)));
    return arena_format(p->arena, "{%s%s}", text, rt_length(s) > SHOWN_ITEMS ? ", ..." : "");
}

const char *datum_text(Program *p, ValueType type, Datum datum)
{
    switch (type) {
    case TY_BOOL: return datum.flag ? "true" : "false";
    case TY_INT: return arena_format(p->arena, "%" PRId64, datum.integer);
    case TY_REAL: return arena_format(p->arena, "%g", datum.real);
    case TY_STRING: return string_text(p, datum.sequence);
    default:
        return type_is_sequence(type) ? sequence_text(p, type_of_item(type), datum.sequence)
                                      : "nothing";
    }
}

/* Work that the programmer seldom wrote, or that a pass added to `update` as a whole. */
static bool is_housekeeping(const Program *p, const Inst *inst)
{
    const Op op = inst->op;
    return op_is(op, GEOMETRY) || op == OP_TO_REAL || op == OP_LENGTH ||
           (p->strand.update && inst->at.start == p->strand.update->at.start);
}

void remark_moved(Program *p, const Value *v, bool final, const char *when)
{
    Compiler *c = p->compiler;
    const Inst *inst = v->def;
    const char *name = variable_name(p, v->name);
    if (name && strcmp(name, v->name) == 0)
        diag_remark(c, TOPIC_HOISTED, inst->at, "`%s` is computed %s", name, when);
    else if (name) /* one component: the others may stay behind */
        diag_remark(c, TOPIC_HOISTED, inst->at, "the invariant part of `%s` is computed %s", name,
                    when);
    else if (final && !is_housekeeping(p, inst))
        diag_remark(c, TOPIC_HOISTED, inst->at, "the invariant part of `%s` is computed %s",
                    source_excerpt(c, inst->at), when);
}
