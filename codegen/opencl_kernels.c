/* codegen/opencl_kernels.c: the methods as attempts (see runtime/opencl/device/worker.cl), and the
 * table that carries their text in the C. */
#include "codegen/opencl.h"
#include "codegen/state.h"
#include "simple/describe.h"

#include <stdlib.h>

static void load_ordinals(Emitter *e, const Function *f)
{
    write_line(&e->out, "uint rest = w->launch.first_id + w->row;");
    for (int k = f->body->params.count - 1; k >= 0; k--) {
        const int count = e->p->strand.iterators.items[k].count->index;
        e->kernels->reads[count] = true;
        emit_definition(e, param(f, k), FORMAT(e, "take_ordinal(&rest, w->globals[%d])", count));
    }
}

static void load_state(Emitter *e, const Function *f)
{
    const StateVars touched = state_touched(e->p, f);
    FOR_EACH (var, touched)
        write_line(&e->out, "%s %s = STATE(%s, %d);", scalar_type(var->type),
                   operand(e, param(f, var->index)), scalar_type(var->type), var->index);
}

/* `values` has one for each state variable. */
static void store_state(Emitter *e, const Function *f, const Values *values)
{
    FOR_EACH (var, e->p->strand.state) {
        if (method_assigns(f, var))
            write_line(&e->out, "STATE(%s, %d) = %s;", scalar_type(var->type), var->index,
                       operand(e, values->items[var->index]));
    }
}

static void set_status(Emitter *e, const Function *f)
{
    const int count = e->p->strand.state.count;
    if (f->kind == FUNCTION_METHOD)
        write_line(&e->out, "set_status(w, %s, %s);", operand(e, yield(f, count)),
                   operand(e, yield(f, count + 1)));
}

static void emit_once(Emitter *e, const Function *f)
{
    emit_block(e, f->body);
    write_open(&e->out, "if (commit(w))");
    set_status(e, f);
    if (f->kind == FUNCTION_REDUCER)
        write_line(&e->out, "ELEMENT(%s) = %s;", c_type_of(e, yield(f, 0)),
                   operand(e, yield(f, 0)));
    else
        store_state(e, f, &f->body->yields);
    write_close(&e->out);
}

/* A strand that meets no other keeps its state in registers from one update to the next. */
static void emit_updates(Emitter *e, const Function *f)
{
    write_open(&e->out, "for (bool again = true; again; again = updates_again(w))");
    emit_block(e, f->body);
    write_line(&e->out, "if (!commit(w))");
    write_line(&e->out, "    break;");
    set_status(e, f);
    emit_next_turn(e, f->body, 0, NULL);
    write_close(&e->out);
    store_state(e, f, &f->body->params);
}

static void emit_attempt(Emitter *e, Function *f)
{
    open_function(e, f, false,
                  FORMAT(e, "INLINE void %s(RtWorker *w)", function_name(e, f, false)));
    if (f->kind == FUNCTION_CREATE)
        load_ordinals(e, f);
    else
        load_state(e, f);
    if (f == e->p->strand.update && !e->p->strand.stepped)
        emit_updates(e, f);
    else
        emit_once(e, f);
    write_close(&e->out);
}

static const char *method_number(Emitter *e, const Function *f)
{
    if (f->kind == FUNCTION_REDUCER)
        return FORMAT(e, "METHOD_REDUCE + %d", describe_function_index(e->p, f));
    return f == e->p->strand.create  ? "METHOD_CREATE"
           : f == e->p->strand.start ? "METHOD_START"
                                     : "METHOD_UPDATE";
}

static bool is_method(const Function *f)
{
    return is_strand_code(f) && f->kind != FUNCTION_STAGE;
}

static void emit_entries(Emitter *e)
{
    write_open(&e->out, "INLINE void run_method(RtWorker *w)");
    write_open(&e->out, "switch (w->launch.method)");
    FOR_EACH (f, e->p->functions) {
        if (is_method(f) && f != e->p->strand.stabilize)
            write_line(&e->out, "case %s: %s(w); break;", method_number(e, f),
                       function_name(e, f, false));
    }
    write_close(&e->out);
    write_close(&e->out);

    write_open(&e->out, "INLINE void run_stabilize(RtWorker *w)");
    if (e->p->strand.stabilize)
        write_line(&e->out, "%s(w);", function_name(e, e->p->strand.stabilize, false));
    write_close(&e->out);
}

static void emit_strands(Emitter *e)
{
    write_line(&e->out, "/* Written by diderotc. Each work-item runs one strand. */\n");
    emit_attempt(e, e->p->strand.update); /* first, as only so many probes are inlined */
    FOR_EACH (f, e->p->functions) {
        if (is_method(f) && f != e->p->strand.update)
            emit_attempt(e, f);
    }
    emit_entries(e);
}

static const char *device_source(const Emitter *host, Kernels *kernels)
{
    Program *p = host->p;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        diag_fatal(p->compiler, NOWHERE, "limit", "out of memory");
    Emitter e = {.out = {.file = file}, .p = p, .early = host->early, .kernels = kernels};
    (kernels->stage ? opencl_emit_stage : emit_strands)(&e);
    const bool all_written = !ferror(file), whole = fclose(file) == 0 && all_written;
    const char *source = whole ? arena_text(p->arena, text, size) : NULL;
    free(text);
    if (!source)
        diag_fatal(p->compiler, NOWHERE, "limit", "out of memory");
    return source;
}

/* ---- In the C ---- */

static const char *array_of(Emitter *e, const char *type, Words items)
{
    return items.count ? FORMAT(e, "(const %s[]){%s}", type, join_words(e->p->arena, items))
                       : "NULL";
}

/* Writes an RtDeviceCode, and gives its source. */
static const char *emit_code(Emitter *host, const Inst *stage, Values *texts)
{
    Arena *arena = host->p->arena;
    Kernels kernels = {stage, NEW_ARRAY(arena, bool, host->p->globals.count), .texts = texts};
    const char *source = device_source(host, &kernels);
    Words globals = {0}, images = {0};
    FOR_EACH (global, host->p->globals)
        if (kernels.reads[global->index])
            LIST_PUSH(arena, globals, FORMAT(host, "%d", global->index));
    FOR_EACH (image, kernels.images)
        LIST_PUSH(arena, images, FORMAT(host, "{%d, %s}", image.cell, truth(image.sampled)));
    write_line(&host->out, "{\n%s,", quote_lines(arena, source));
    write_line(&host->out, "%d, %d, %s, %s, %s},", globals.count, images.count,
               array_of(host, "int", globals), array_of(host, "RtDeviceImage", images),
               truth(kernels.has_windows));
    return source;
}

const char *opencl_emit_kernels(Emitter *host)
{
    Writer *out = &host->out;
    Values texts = {0};
    write_open_table(out, "static const RtDeviceCode device_code[]");
    Words sources = {0};
    FOR_EACH (f, host->p->functions)
        if (f->kind == FUNCTION_STAGE)
            LIST_PUSH(host->p->arena, sources, emit_code(host, f->stage, &texts));
    if (host->p->strand.update)
        LIST_PUSH(host->p->arena, sources, emit_code(host, NULL, &texts));
    write_close_table(out);

    write_open_table(out, "static const RtSequence kernel_texts[]");
    FOR_EACH (v, texts)
        write_line(out, "{%d, %s},", v->text.length,
                   quote_bytes(host->p->arena, v->text.bytes, v->text.length));
    write_close_table(out);

    write_line(out, "static const RtKernels kernels = {device_code, %s, %d, kernel_texts};\n",
               truth(host->p->strand.start), texts.count);
    return join_with(host->p->arena, sources, "");
}
