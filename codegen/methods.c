/* codegen/methods.c: the loops that run a method over a batch, a packet at a time. */
#include "codegen/emit.h"
#include "codegen/state.h"

/* If no state can hold a string or a sequence, all that the method made is garbage at its end. */
static void drop_temporaries(Emitter *e, const Function *f)
{
    FOR_EACH (var, e->p->strand.state) {
        if (var->type == TY_STRING || type_is_sequence(var->type))
            return;
    }
    if (block_allocates(f->body))
        write_line(&e->out, "rt_drop_temporaries(w);");
}

static const char *status_after(Emitter *e, const Function *f)
{
    const int count = e->p->strand.state.count;
    return FORMAT(e, "status_after(%s, %s)", operand_as(e, yield(f, count), true),
                  operand_as(e, yield(f, count + 1), true));
}

/* ---- Once for each strand ---- */

static const char *rows_due(Emitter *e, const Function *f)
{
    const char *statuses = f == e->p->strand.start ? "STRAND_NEWBORN" : "STRAND_ACTIVE";
    switch (f->kind) {
    case FUNCTION_CREATE: return "rows_that_exist(batch, first)";
    case FUNCTION_STABILIZE: statuses = "STRAND_STABILIZING"; break;
    case FUNCTION_REDUCER:
        statuses = f->set == SET_ALL      ? "SET_ALL"
                   : f->set == SET_ACTIVE ? "SET_ACTIVE"
                                          : "SET_STABLE";
        break;
    default: break;
    }
    return FORMAT(e, "rows_with_status(batch, first, %s)", statuses);
}

static void load_params(Emitter *e, const Function *f)
{
    if (f->kind == FUNCTION_CREATE) {
        for (int k = 0; k < f->body->params.count; k++)
            emit_definition(
                e, param(f, k),
                FORMAT(e, "CONVERT(vstrand_load(batch->ordinals[%d], first, live), vinteger)", k));
        return;
    }
    const StateVars touched = state_touched(e->p, f);
    FOR_EACH (var, touched)
        emit_definition(e, param(f, var->index),
                        FORMAT(e, "%s_load(batch->columns[%d], first, live)",
                               c_type(e, var->type, true), var->index));
}

static void store(Emitter *e, const char *column, const Value *v)
{
    write_line(&e->out, "%s_store(%s, first, live, %s);", c_type(e, v->type, true), column,
               operand_as(e, v, true));
}

static void store_yields(Emitter *e, const Function *f)
{
    if (f->kind == FUNCTION_REDUCER) {
        store(e, "batch->elements", yield(f, 0));
        return;
    }
    FOR_EACH (var, e->p->strand.state) {
        if (method_assigns(f, var))
            store(e, FORMAT(e, "batch->columns[%d]", var->index), yield(f, var->index));
    }
    if (f->kind == FUNCTION_METHOD)
        write_line(&e->out, "bytes_store(batch->status, first, live, %s);", status_after(e, f));
}

static void emit_once_each(Emitter *e, const Function *f)
{
    write_open(&e->out, "for (int first = 0; first < batch->count; first += LANES)");
    write_line(&e->out, "const vflag live = %s;", rows_due(e, f));
    write_line(&e->out, "if (!vflag_any(live))");
    write_line(&e->out, "    continue;");
    write_line(&e->out, "const vstrand rows = first + LANE_NUMBERS;");
    load_params(e, f);
    emit_block(e, f->body);
    store_yields(e, f);
    drop_temporaries(e, f);
    write_close(&e->out);
}

/* ---- A few packets abreast, if the update is cheap: see runtime/lanes/strands.h ---- */

/* In additions, roughly. */
enum { COST_OF_COSTLY = 6, DEAREST_ABREAST = 100, COST_OF_PARKING = 400 };

static bool are_numbers(const Values *values)
{
    FOR_EACH (v, *values)
        if (v->type != TY_BOOL && v->type != TY_INT && v->type != TY_REAL)
            return false;
    return true;
}

static void add_cost(Inst *inst, void *cost)
{
    const unsigned flags = prim_info[inst->op].flags;
    const bool is_plain = inst->op == OP_IF || inst->op == OP_CHECK || !(flags & (NESTS | EFFECT));
    *(int64_t *)cost += !is_plain || !are_numbers(&inst->args) ? DEAREST_ABREAST
                        : flags & COSTLY                       ? COST_OF_COSTLY
                                                               : 1;
}

static int64_t update_cost(const Function *f)
{
    int64_t cost = are_numbers(&f->body->params) ? COST_OF_COSTLY : COST_OF_PARKING;
    block_walk(f->body, add_cost, &cost);
    return cost;
}

static void open_abreast(Emitter *e)
{
    write_open(&e->out, "UNROLLED for (int k = 0; k < ABREAST; k++)");
}

static void update_abreast(Emitter *e, const Function *f, StateVars touched)
{
    const int count = e->p->strand.state.count;
    open_abreast(e);
    write_line(&e->out, "const vflag live = teams[k].live;");
    write_line(&e->out, "const vstrand rows = teams[k].first + LANE_NUMBERS;");
    FOR_EACH (var, touched)
        emit_definition(e, param(f, var->index), FORMAT(e, "state%d[k]", var->index));
    emit_block(e, f->body);
    FOR_EACH (var, touched) {
        if (method_assigns(f, var))
            write_line(&e->out, "state%d[k] = %s_select(live, %s, state%d[k]);", var->index,
                       c_type(e, var->type, true), operand_as(e, yield(f, var->index), true),
                       var->index);
    }
    write_line(&e->out, "team_end_update(&teams[k], %s, %s);", operand_as(e, yield(f, count), true),
               operand_as(e, yield(f, count + 1), true));
    write_close(&e->out);
}

/* `patience` is how many updates cost as much as parking would. */
static void emit_abreast(Emitter *e, const Function *f, StateVars touched, int patience)
{
    write_open(&e->out, "for (int first = 0; first + ABREAST * LANES <= batch->count; "
                        "first += ABREAST * LANES)");
    write_line(&e->out, "Team teams[ABREAST];");
    FOR_EACH (var, touched)
        write_line(&e->out, "%s state%d[ABREAST];", c_type(e, var->type, true), var->index);
    open_abreast(e);
    write_line(&e->out, "teams[k] = team_take(batch, first + k * LANES);");
    FOR_EACH (var, touched)
        write_line(&e->out,
                   "state%d[k] = %s_load(batch->columns[%d], teams[k].first, vflag_splat(true));",
                   var->index, c_type(e, var->type, true), var->index);
    write_close(&e->out);
    write_open(&e->out, "for (int updates = 0; teams_go_on(teams, updates, %d); updates++)",
               patience);
    update_abreast(e, f, touched);
    e->line = 0; /* the same lines are to come again */
    write_close(&e->out);
    open_abreast(e);
    write_line(&e->out, "team_put_back(&teams[k], batch);");
    FOR_EACH (var, touched) {
        if (method_assigns(f, var))
            write_line(
                &e->out,
                "%s_store(batch->columns[%d], teams[k].first, vflag_splat(true), state%d[k]);",
                c_type(e, var->type, true), var->index, var->index);
    }
    write_close(&e->out);
    write_close(&e->out);
}

/* ---- Again and again, for strands that do not interact: see runtime/lanes/strands.h ---- */

static void take_packet(Emitter *e, const Function *f, StateVars touched)
{
    write_line(&e->out, "const vstrand rows = queue.fresh ? queue.source + LANE_NUMBERS"
                        " : vstrand_load(parked_rows, queue.source, live);");
    write_line(&e->out, "vword budget = vstrand_load(queue.fresh ? (void *)batch->budget"
                        " : parked_budgets, queue.source, live);");
    FOR_EACH (var, touched) {
        const char *type = c_type(e, var->type, true);
        write_line(
            &e->out,
            "%s %s = %s_load(queue.fresh ? batch->columns[%d] : parked%d, queue.source, live);",
            type, operand(e, param(f, var->index)), type, var->index, var->index);
        if (var->in_place)
            write_line(&e->out, "const vsequence taken%d = %s;", param(f, var->index)->id,
                       operand(e, param(f, var->index)));
    }
}

/* A fresh packet's rows lie side by side, and a parked one's anywhere. */
static void retire_lanes(Emitter *e, const Function *f, StateVars touched)
{
    write_line(&e->out, "const vflag kept = stopping & ~died;");
    write_open(&e->out, "if (queue.fresh)");
    write_line(&e->out, "bytes_store(batch->status, queue.source, stopping, status);");
    write_line(&e->out, "vstrand_store(batch->budget, queue.source, stopping, budget);");
    FOR_EACH (var, touched) {
        if (method_assigns(f, var))
            write_line(&e->out, "%s_store(batch->columns[%d], queue.source, kept, %s);",
                       c_type(e, var->type, true), var->index, operand(e, param(f, var->index)));
    }
    write_else(&e->out);
    open_lanes(e, "stopping");
    write_line(&e->out, "batch->status[rows[lane]] = (uint8_t)status[lane];");
    write_line(&e->out, "batch->budget[rows[lane]] = (uint32_t)budget[lane];");
    close_lanes(e);
    open_lanes(e, "kept");
    FOR_EACH (var, touched) {
        if (method_assigns(f, var))
            write_line(&e->out, "((%s *)batch->columns[%d])[rows[lane]] = %s;",
                       scalar_type(var->type), var->index, operand(e, param(f, var->index)));
    }
    close_lanes(e);
    write_close(&e->out);
}

static void park_lanes(Emitter *e, const Function *f, StateVars touched)
{
    write_line(&e->out, "const vword order = lanes_order(vflag_lanes(live));");
    write_line(&e->out, "vstrand_park(parked_rows + queue.parked, order, rows);");
    write_line(&e->out, "vstrand_park(parked_budgets + queue.parked, order, budget);");
    FOR_EACH (var, touched)
        write_line(&e->out, "%s_park(parked%d + queue.parked, order, %s);",
                   c_type(e, var->type, true), var->index, operand(e, param(f, var->index)));
    write_line(&e->out, "queue.parked += __builtin_popcount(vflag_lanes(live));");
}

static void end_update(Emitter *e, const Function *f, StateVars touched)
{
    const int count = e->p->strand.state.count;
    write_line(&e->out, "const vflag stabilized = %s, died = %s;",
               operand_as(e, yield(f, count), true), operand_as(e, yield(f, count + 1), true));
    emit_next_turn(e, f->body, 0, NULL);
    drop_temporaries(e, f);
    write_line(&e->out, "budget -= 1;");
    write_line(&e->out,
               "vflag stopping = live & (stabilized | died | CONVERT(budget == 0, vflag));");
    write_line(&e->out, "if (__builtin_expect(pause_is_wanted(w), 0))");
    write_line(&e->out, "    stopping = live;");
    write_line(&e->out, "else if (!vflag_any(stopping) && updates > 1)");
    write_line(&e->out, "    continue;");
    write_line(&e->out, "const vword status = status_after(stabilized, died);");
    retire_lanes(e, f, touched);
    write_line(&e->out, "live &= ~stopping;");
    write_line(&e->out, "if (!vflag_any(live))");
    write_line(&e->out, "    break;");
    write_open(&e->out, "if (worth_parking(&queue, batch, vflag_lanes(live), updates))");
    park_lanes(e, f, touched);
    write_line(&e->out, "break;");
    write_close(&e->out);
}

static void emit_run_to_end(Emitter *e, const Function *f)
{
    const StateVars touched = state_touched(e->p, f);
    const int64_t cost = update_cost(f);
    if (cost <= DEAREST_ABREAST)
        emit_abreast(e, f, touched, (int)(COST_OF_PARKING / cost));
    write_line(&e->out, "Queue queue = {0};");
    write_line(&e->out,
               "strand parked_rows[PARKING_ROOM] = {0}, parked_budgets[PARKING_ROOM] = {0};");
    FOR_EACH (var, touched)
        write_line(&e->out, "%s parked%d[PARKING_ROOM] = {0};", scalar_type(var->type), var->index);
    write_open(&e->out, "for (vflag live; live = queue_take(&queue, w, batch), vflag_any(live);)");
    take_packet(e, f, touched);
    write_open(&e->out, "for (int64_t updates = 1;; updates++)");
    emit_block(e, f->body);
    end_update(e, f, touched);
    write_close(&e->out);
    write_close(&e->out);
}

void emit_method(Emitter *e, Function *f)
{
    open_function(
        e, f, true,
        FORMAT(e, "static void %s(RtWorker *w, const RtBatch *batch)", function_name(e, f, true)));
    if (f == e->p->strand.update && !e->p->strand.stepped)
        emit_run_to_end(e, f);
    else
        emit_once_each(e, f);
    write_close(&e->out);
}
