/* eval/machine.c: values, and control flow. */
#include "eval/machine.h"

#include "simple/build.h"

Machine machine_new(Program *p, MachineHost *host, void *context)
{
    return (Machine){.program = p,
                     .host = host,
                     .context = context,
                     .strings = NEW(p->arena, Table),
                     .values = NEW_ARRAY(p->arena, Datum, (size_t)p->value_count)};
}

Datum machine_get(Machine *m, const Value *v)
{
    while (v->replacement)
        v = v->replacement;
    if (!value_is_literal(v))
        return m->values[v->id];
    if (value_is_undefined(v))
        return DATUM_ZERO;
    switch (v->type) {
    case TY_BOOL: return DATUM(flag, v->flag);
    case TY_INT: return DATUM(integer, v->integer);
    case TY_REAL: return DATUM(real, v->real);
    case TY_STRING: return DATUM(sequence, machine_string(m, v));
    default: return DATUM_ZERO;
    }
}

Value *datum_constant(Program *p, ValueType type, Datum datum)
{
    if (!datum.known)
        return NULL;
    switch (type) {
    case TY_BOOL: return ir_bool(p, datum.flag);
    case TY_INT: return ir_int(p, datum.integer);
    case TY_REAL: return ir_real(p, datum.real);
    case TY_STRING:
        if (rt_length(datum.sequence) == 0)
            return ir_zero(p, type);
        return ir_string(p, datum.sequence->items, (int)datum.sequence->length);
    default:
        return type_is_sequence(type) && rt_length(datum.sequence) == 0 ? ir_zero(p, type) : NULL;
    }
}

size_t datum_size(const Program *p, ValueType type)
{
    switch (type) {
    case TY_BOOL: return 1;
    case TY_INT: return p->compiler->settings.long_int ? sizeof(int64_t) : sizeof(int32_t);
    case TY_REAL: return p->compiler->settings.use_double ? sizeof(double) : sizeof(float);
    case TY_STRAND: return sizeof(int32_t);
    default: return sizeof(void *);
    }
}

/* An item that is as wide as a Datum has the same bytes; a narrower one is converted. */
Datum datum_load(const Program *p, ValueType type, const void *items, int64_t index)
{
    const size_t size = datum_size(p, type);
    RtCell cell = {.i64 = 0};
    memcpy(&cell, (const char *)items + (size_t)index * size, size);
    if (size == sizeof(float) && type == TY_REAL)
        return DATUM(real, cell.f32);
    if (size == sizeof(int32_t) && (type == TY_INT || type == TY_STRAND))
        return DATUM(integer, cell.i32);
    return DATUM(integer, cell.i64);
}

void datum_store(const Program *p, ValueType type, void *items, int64_t index, Datum datum)
{
    const size_t size = datum_size(p, type);
    RtCell cell = {.i64 = datum.integer};
    if (size == sizeof(float) && type == TY_REAL)
        cell.f32 = (float)datum.real;
    if (size == sizeof(int32_t) && (type == TY_INT || type == TY_STRAND))
        cell.i32 = (int32_t)datum.integer;
    memcpy((char *)items + (size_t)index * size, &cell, size);
}

/* Gives the values of `to` those of `from`, from its `first` on. */
static void assign(Machine *m, const Values *to, const Values *from, int first)
{
    for (int k = 0; k < to->count; k++)
        m->values[to->items[k]->id] = machine_get(m, from->items[first + k]);
}

static void leave_undone(Machine *m, const Inst *inst)
{
    FOR_EACH (result, inst->results)
        m->values[result->id] = DATUM_UNKNOWN;
    m->incomplete = true;
}

static void run_if(Machine *m, const Inst *inst)
{
    const Datum test = machine_arg(m, inst, 0);
    if (!test.known) {
        leave_undone(m, inst);
        return;
    }
    const Block *arm = inst->blocks[test.flag ? 0 : 1];
    machine_run_block(m, arm);
    assign(m, &inst->results, &arm->yields, 0);
}

/* Whether more turns could yet give a known result, or finish the loop's work. */
static bool worth_going_on(Machine *m, const Inst *loop)
{
    FOR_EACH (result, loop->results)
        if (m->values[result->id].known)
            return true;
    return loop->results.count == 0 && !m->incomplete;
}

/* Between turns the carried values wait in the results' places, so that they are all assigned at
 * once. They are read back directly: a pass may have replaced a result by its final value. */
static void run_loop(Machine *m, const Inst *inst)
{
    const Block *body = inst->blocks[0];
    const Datum first = machine_arg(m, inst, 0);
    const Datum last = machine_arg(m, inst, 1);
    if (!first.known || !last.known) {
        leave_undone(m, inst);
        return;
    }
    assign(m, &inst->results, &inst->args, LOOP_FIRST_INITIAL);
    const bool sweeps = m->worker && inst->attr.loop.sweeps;
    RtMark mark = sweeps ? rt_mark(m->worker) : (RtMark){0};
    for (int64_t counter = first.integer; counter <= last.integer && !m->stopped;
         counter += !inst->attr.loop.endless) {
        m->values[body->params.items[0]->id] = DATUM(integer, counter);
        for (int k = 0; k < inst->results.count; k++)
            m->values[loop_param(inst, k)->id] = m->values[inst->results.items[k]->id];
        machine_run_block(m, body);
        assign(m, &inst->results, &body->yields, LOOP_FIRST_CARRIED);
        if (sweeps)
            machine_sweep(m, inst, &mark);
        if (m->worker && __atomic_load_n(&m->worker->alarm, __ATOMIC_RELAXED))
            m->host(m, inst);
        const Datum go_on = machine_get(m, body->yields.items[0]);
        if (counter == last.integer || (go_on.known && !go_on.flag))
            return;
        if (!go_on.known || !worth_going_on(m, inst)) {
            leave_undone(m, inst);
            return;
        }
    }
}

static void run_call(Machine *m, const Inst *inst)
{
    const Block *body = inst->callee->body;
    assign(m, &body->params, &inst->args, 0);
    machine_run_block(m, body);
    assign(m, &inst->results, &body->yields, 0);
}

static void burn(Machine *m, int fuel)
{
    m->fuel -= fuel;
    m->stopped |= m->fuel < 0;
}

static void machine_run(Machine *m, const Inst *inst)
{
    burn(m, 1 + (inst->args.count + inst->results.count) / 4);
    if (inst->op == OP_IF) {
        run_if(m, inst);
    } else if (inst->op == OP_LOOP) {
        run_loop(m, inst);
    } else if (inst->op == OP_CALL) {
        run_call(m, inst);
    } else if (inst->op == OP_STAGE && m->worker) {
        m->host(m, inst);
    } else {
        const Datum datum = machine_apply(m, inst);
        FOR_EACH (result, inst->results)
            m->values[result->id] = datum;
    }
}

void machine_run_block(Machine *m, const Block *block)
{
    burn(m, 1 + block->yields.count / 4);
    for (const Inst *inst = block->first; inst && !m->stopped; inst = inst->next)
        machine_run(m, inst);
}

bool machine_try(Machine *m, const Inst *inst, int64_t *reserve)
{
    const int64_t granted = *reserve < FUEL_FOR_ONE ? *reserve : FUEL_FOR_ONE;
    m->fuel = granted + 1 + inst->args.count; /* a plain instruction runs even with no reserve */
    m->stopped = m->incomplete = false;
    machine_run(m, inst);
    if (m->fuel < granted)
        *reserve -= m->fuel < 0 ? granted : granted - m->fuel;
    if (m->stopped)
        leave_undone(m, inst);
    return !m->incomplete;
}
