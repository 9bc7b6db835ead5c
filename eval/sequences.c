/* eval/sequences.c: strings and sequences. A running program keeps them in the runtime's heap. At
 * compile time they are copied whole into the arena, and fuel bounds how much is copied. */
#include "eval/machine.h"
#include "runtime/services.h"

static size_t size_of_items(const Machine *m, ValueType sequence)
{
    return sequence == TY_STRING ? 1 : datum_size(m->program, type_of_item(sequence));
}

static RtSequence *allocate_static(Machine *m, ValueType type, int64_t length)
{
    Arena *arena = m->program->arena;
    RtStaticSequence *s = NEW(arena, RtStaticSequence);
    const size_t bytes = (size_t)length * size_of_items(m, type) + RT_SEQUENCE_SLACK;
    s->sequence = (RtSequence){length, arena_alloc(arena, bytes, 1)};
    return &s->sequence;
}

const RtSequence *machine_string(Machine *m, const Value *constant)
{
    RtSequence *s = value_entry(m->strings, constant);
    if (!s) {
        s = allocate_static(m, TY_STRING, constant->text.length);
        memcpy(s->items, constant->text.bytes, (size_t)constant->text.length);
        *value_place(m->program->arena, m->strings, constant) = s;
    }
    return s;
}

/* A sequence of `length` items that begins with those of `s`; NULL when the fuel is spent. */
static RtSequence *copy(Machine *m, ValueType type, const RtSequence *s, int64_t length)
{
    if (!m->worker) {
        m->fuel -= length;
        m->stopped |= m->fuel < 0;
        if (m->stopped)
            return NULL;
    }
    RtSequence *made =
        m->worker ? rt_allocate(m->worker, type, length) : allocate_static(m, type, length);
    if (rt_length(s) > 0)
        memcpy(made->items, s->items, (size_t)s->length * size_of_items(m, type));
    return made;
}

static Datum extend(Machine *m, ValueType type, const RtSequence *s, const void *items,
                    int64_t count)
{
    if (count == 0)
        return DATUM(sequence, s);
    if (m->worker)
        return DATUM(sequence, rt_append(m->worker, type, s, items, count));
    RtSequence *made = copy(m, type, s, rt_length(s) + count);
    if (!made)
        return DATUM_UNKNOWN;
    const size_t size = size_of_items(m, type);
    memcpy((char *)made->items + (size_t)rt_length(s) * size, items, (size_t)count * size);
    return DATUM(sequence, made);
}

/* Writes `count` operands, from `first` on, to `items` from `at` on. */
static void store_operands(Machine *m, const Inst *inst, int first, int count, void *items,
                           int64_t at)
{
    for (int k = 0; k < count; k++)
        datum_store(m->program, inst_arg(inst, first + k)->type, items, at + k,
                    machine_arg(m, inst, first + k));
}

Datum machine_item(Machine *m, const Inst *inst)
{
    const RtSequence *s = machine_arg(m, inst, 0).sequence;
    const int64_t index = machine_arg(m, inst, 1).integer;
    if (index < 0 || index >= rt_length(s))
        return DATUM_ZERO;
    return datum_load(m->program, inst_result(inst)->type, s->items, index);
}

Datum machine_append(Machine *m, const Inst *inst)
{
    enum { AT_ONCE = 256 };
    RtCell items[AT_ONCE];
    Datum s = machine_arg(m, inst, 0);
    for (int first = 1; first < inst->args.count && s.known; first += AT_ONCE) {
        const int left = inst->args.count - first;
        const int count = left < AT_ONCE ? left : AT_ONCE;
        store_operands(m, inst, first, count, items, 0);
        s = extend(m, inst_result(inst)->type, s.sequence, items, count);
    }
    return s;
}

Datum machine_concat(Machine *m, const Inst *inst)
{
    const Datum head = machine_arg(m, inst, 0);
    const RtSequence *tail = machine_arg(m, inst, 1).sequence;
    return tail ? extend(m, inst_result(inst)->type, head.sequence, tail->items, tail->length)
                : head;
}

Datum machine_replace(Machine *m, const Inst *inst)
{
    const RtSequence *s = machine_arg(m, inst, 0).sequence;
    const int64_t at = machine_arg(m, inst, 1).integer;
    const int count = inst->args.count - 2;
    if (count == 0 || at < 0 || at > rt_length(s) - count)
        return DATUM(sequence, s);
    if (m->worker && inst->attr.original) {
        const RtSequence *original = machine_get(m, inst->attr.original).sequence;
        if (!original || original->items != s->items) {
            store_operands(m, inst, 2, count, s->items, at);
            return DATUM(sequence, s);
        }
    }
    RtSequence *made = copy(m, inst_result(inst)->type, s, s->length);
    if (!made)
        return DATUM_UNKNOWN;
    store_operands(m, inst, 2, count, made->items, at);
    return DATUM(sequence, made);
}

void machine_sweep(Machine *m, const Inst *loop, RtMark *mark)
{
    if (m->stopped || !rt_sweep_is_due(m->worker, mark))
        return;
    FOR_EACH (carried, loop->results)
        if (type_is_on_heap(carried->type))
            rt_keep(m->worker, mark, carried->type, m->values[carried->id].sequence);
    rt_sweep(m->worker, mark);
}
