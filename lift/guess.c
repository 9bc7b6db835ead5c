/* lift/guess.c: guess each probe's sample type.
 *
 * Walking back from the image loads finds the static variables: all that decides which file is
 * loaded. That slice is then evaluated with each input at its default and each image reduced to its
 * header. Both arms of every `if` are visited, so that a probe has a guess on whichever path it
 * lies. Being wrong costs only speed, so where nothing is known any header will do. */
#include "lift/guess.h"

#include "lift/remarks.h"
#include "runtime/formats/read.h"
#include "runtime/services.h"
#include "simple/edit.h"

enum { MOST_HEADERS = 256 };

typedef struct {
    Program *program;
    Machine machine;
    int64_t fuel;
    int unlikely;             /* how many of the arms around would not be taken */
    bool *steers;             /* by id: it is in the slice */
    bool *global_steers;      /* by index */
    Datum *globals;           /* by index */
    const RtImage **received; /* by id: an image that some call passes to this parameter */
    RtImage computed;         /* the header of every image that the program makes */
    Table headers;            /* from a declared type and a path to a header, without samples */
} Guesser;

/* ---- The slice ---- */

static void mark(Value **use, void *context)
{
    Guesser *g = context;
    g->steers[(*use)->id] = true;
}

static bool in_slice(const Guesser *g, const Value *v)
{
    return g->steers[v->id] || v->type == TY_IMAGE;
}

static bool gives_to_slice(const Guesser *g, const Inst *inst)
{
    FOR_EACH (result, inst->results)
        if (in_slice(g, result))
            return true;
    return inst->op == OP_STORE && g->global_steers[inst->attr.global->index];
}

/* Walks backwards, so each use is met before its definition. Says whether it found anything. */
static bool slice_block(Guesser *g, Block *block)
{
    bool found = false;
    for (Inst *inst = block->last; inst; inst = inst->previous) {
        bool steers = gives_to_slice(g, inst);
        if (inst->op == OP_IF) {
            for (int arm = 0; arm < 2; arm++) {
                for (int k = 0; k < inst->results.count; k++)
                    if (in_slice(g, inst->results.items[k]))
                        mark(&inst->blocks[arm]->yields.items[k], g);
                steers |= slice_block(g, inst->blocks[arm]);
            }
            if (steers)
                mark(&inst->args.items[0], g);
        } else if (steers && inst_makes_image(inst) && inst->op != OP_LOAD_IMAGE) {
            steers = false; /* its samples are reals, whatever it is made from */
        } else if (steers || (inst->op == OP_LOOP && block_uses(inst->blocks[0], OP_LOAD_IMAGE))) {
            steers = true;
            ir_visit_uses(inst, mark, g);
            if (inst->op == OP_LOOP)
                slice_block(g, inst->blocks[0]);
            if (inst->op == OP_GLOBAL)
                g->global_steers[inst->attr.global->index] = true;
        }
        found |= steers;
    }
    return found;
}

/* ---- Headers ---- */

/* Gives a header with no axes if the file cannot be read or does not fit. */
static RtImage *read_header(Guesser *g, const char *path, const RtType *type)
{
    Compiler *c = g->program->compiler;
    RtImage *header = NEW(&c->arena, RtImage);
    FileReport report = {0};
    LIST_PUSH(&c->arena, c->headers_read, path);
    if (!image_read_header(path, type, c->settings.use_double, header, &report))
        header->dim = 0;
    file_report_clear(&report);
    return header;
}

static Datum load_header(Guesser *g, Span at, Datum name, const RtType *type)
{
    Program *p = g->program;
    if (!name.known || rt_length(name.sequence) == 0 || g->headers.count == MOST_HEADERS)
        return DATUM_UNKNOWN;
    const char *path = arena_text(p->arena, name.sequence->items, (size_t)name.sequence->length);
    const char *key = arena_format(p->arena, "%d %d %s", type->image_dim, type->width, path);
    void **place = table_place(p->arena, &g->headers, key, strlen(key));
    if (!*place)
        *place = read_header(g, path, type);
    const RtImage *header = *place;
    const char *shown = datum_text(p, TY_STRING, name);
    if (header->dim == 0) {
        diag_remark(p->compiler, TOPIC_GUESS, at,
                    "%s is not there or does not fit, so it gives no guess", shown);
        return DATUM_UNKNOWN;
    }
    diag_remark(p->compiler, TOPIC_GUESS, at, "the samples are %s, as in the header of %s",
                sample_type_name(header->type), shown);
    return DATUM(image, header);
}

static Datum host(Machine *m, const Inst *inst)
{
    Guesser *g = m->context;
    switch (inst->op) {
    case OP_GLOBAL: return g->globals[inst->attr.global->index];
    case OP_STORE:
        if (!g->unlikely || !g->globals[inst->attr.global->index].known)
            g->globals[inst->attr.global->index] = machine_arg(m, inst, 0);
        return DATUM_UNKNOWN;
    case OP_LOAD_IMAGE:
        return load_header(g, inst->at, machine_arg(m, inst, 0), inst->attr.file_type);
    default: return inst_makes_image(inst) ? DATUM(image, &g->computed) : DATUM_UNKNOWN;
    }
}

/* ---- Following images to their probes ---- */

static const RtImage *header_of(Guesser *g, const Value *v)
{
    const Datum datum = machine_get(&g->machine, v);
    return v->type == TY_IMAGE && datum.known ? datum.image : NULL;
}

static void fall_back(Guesser *g, const Value *v, const RtImage *header)
{
    if (v->type == TY_IMAGE && header && !header_of(g, v))
        g->machine.values[v->id] = DATUM(image, header);
}

static void forget(Guesser *g, const Values *values)
{
    FOR_EACH (v, *values)
        g->machine.values[v->id] = DATUM_UNKNOWN;
}

/* Whether the test says that the user has named a file, so the default is of no account. */
static bool overrides_default(Guesser *g, const Value *test)
{
    if (value_is(test, OP_GLOBAL))
        FOR_EACH (input, g->program->inputs)
            if (input.given == test->def->attr.global)
                return g->globals[input.given->index].flag;
    return false;
}

static void follow_block(Guesser *g, Block *block);

static void follow_if(Guesser *g, Inst *inst)
{
    const Datum test = machine_arg(&g->machine, inst, 0);
    Block *likely = inst->blocks[test.known && !test.flag];
    Block *unlikely = inst->blocks[likely == inst->blocks[0]];
    g->unlikely++;
    if (!overrides_default(g, inst_arg(inst, 0)))
        follow_block(g, unlikely);
    g->unlikely--;
    follow_block(g, likely);
    for (int k = 0; k < inst->results.count; k++) {
        const Value *result = inst->results.items[k];
        g->machine.values[result->id] =
            test.known ? machine_get(&g->machine, likely->yields.items[k]) : DATUM_UNKNOWN;
        fall_back(g, result, header_of(g, likely->yields.items[k]));
        fall_back(g, result, header_of(g, unlikely->yields.items[k]));
    }
}

static void follow_loop(Guesser *g, Inst *inst)
{
    Block *body = inst->blocks[0];
    forget(g, &body->params);
    for (int k = 0; k < inst->results.count; k++)
        fall_back(g, loop_param(inst, k),
                  image_is_computed(loop_next(inst, k)) ? &g->computed
                                                        : header_of(g, loop_initial(inst, k)));
    follow_block(g, body);
    for (int k = 0; k < inst->results.count; k++)
        fall_back(g, inst->results.items[k], header_of(g, loop_next(inst, k)));
}

static void follow_inst(Guesser *g, Inst *inst)
{
    if (gives_to_slice(g, inst))
        machine_try(&g->machine, inst, &g->fuel);
    else
        forget(g, &inst->results);
    if (inst->op == OP_LOOP)
        follow_loop(g, inst);
    if (inst->op == OP_STAGE) {
        forget(g, &inst->blocks[0]->params);
        follow_block(g, inst->blocks[0]);
    }
    for (int i = 0; i < inst->args.count; i++) {
        const RtImage *header = header_of(g, inst_arg(inst, i));
        if (!header)
            continue;
        if (inst->op == OP_PROBE)
            inst->attr.probe.guess = header->type;
        else if (inst->op == OP_CALL && !g->received[inst->callee->body->params.items[i]->id])
            g->received[inst->callee->body->params.items[i]->id] = header;
        FOR_EACH (result, inst->results)
            fall_back(g, result, header);
    }
}

static void follow_block(Guesser *g, Block *block)
{
    FOR_EACH_INST (inst, block) {
        if (inst->op == OP_IF)
            follow_if(g, inst);
        else
            follow_inst(g, inst);
    }
}

static void follow_function(Guesser *g, Function *f)
{
    forget(g, &f->body->params);
    FOR_EACH (param, f->body->params)
        fall_back(g, param, g->received[param->id]);
    follow_block(g, f->body);
}

/* What the command line of --run gives an input is a better guess than its default. */
static void expect(Guesser *g, const Input *input, const char *given)
{
    const Global *global = input->globals.items[0];
    RtStaticSequence *text = NEW(g->program->arena, RtStaticSequence);
    text->sequence = (RtSequence){(int64_t)strlen(given), (char *)given};
    const Datum name = DATUM(sequence, &text->sequence);
    if (global->type == TY_IMAGE) {
        g->globals[global->index] = load_header(g, input->at, name, &input->type);
        g->globals[input->given->index] = DATUM(flag, true);
    } else if (global->type == TY_STRING && input->globals.count == 1) {
        g->globals[global->index] = name;
    }
}

/* So is a sample type named by --guess. */
static void assume(Guesser *g, const Input *input, const char *type)
{
    RtImage *header = NEW(g->program->arena, RtImage);
    *header = (RtImage){input->type.image_dim, input->type.width, .size = {1, 1, 1}};
    sample_type_named(type, &header->type);
    diag_remark(g->program->compiler, TOPIC_GUESS, input->at, "the samples are %s, as --guess says",
                type);
    g->globals[input->globals.items[0]->index] = DATUM(image, header);
    g->globals[input->given->index] = DATUM(flag, true);
}

static void guess_inputs(Guesser *g)
{
    Program *p = g->program;
    if (p->defaults)
        follow_function(g, p->defaults);
    FOR_EACH (input, p->inputs) {
        if (input.given)
            g->globals[input.given->index] = DATUM(flag, false);
        FOR_EACH (expected, p->compiler->settings.expected)
            if (input.globals.count > 0 && strcmp(expected.name, input.name) == 0)
                expect(g, &input, expected.value);
        FOR_EACH (guess, p->compiler->settings.guesses)
            if (input.type.image_dim && input.given && strcmp(guess.name, input.name) == 0)
                assume(g, &input, guess.value);
    }
}

static void explain_inputs(Guesser *g)
{
    FOR_EACH (input, g->program->inputs)
        FOR_EACH (global, input.globals)
            if (global->type != TY_IMAGE && g->global_steers[global->index] &&
                g->globals[global->index].known)
                diag_remark(g->program->compiler, TOPIC_GUESS, input.at,
                            "`%s` helps to choose a file, and is taken to be %s", global->name,
                            datum_text(g->program, global->type, g->globals[global->index]));
}

void guess_sample_types(Program *p)
{
    const size_t values = (size_t)p->value_count;
    const size_t globals = (size_t)p->globals.count;
    Guesser g = {.program = p,
                 .machine = machine_new(p, host, &g),
                 .fuel = FUEL_FOR_ALL,
                 .computed.type = real_samples(p->compiler->settings.use_double),
                 .steers = NEW_ARRAY(p->arena, bool, values),
                 .global_steers = NEW_ARRAY(p->arena, bool, globals),
                 .globals = NEW_ARRAY(p->arena, Datum, globals),
                 .received = NEW_ARRAY(p->arena, const RtImage *, values)};
    FOR_EACH (global, p->globals)
        g.global_steers[global->index] = global->type == TY_IMAGE;

    slice_block(&g, p->initialize->body);
    if (p->defaults)
        slice_block(&g, p->defaults->body);
    guess_inputs(&g);
    follow_function(&g, p->initialize);
    explain_inputs(&g);

    /* Backwards, so that a helper is followed after all its callers. */
    for (int i = p->functions.count - 1; i >= 0; i--) {
        Function *f = p->functions.items[i];
        if (f != p->defaults && f != p->initialize)
            follow_function(&g, f);
    }
}
