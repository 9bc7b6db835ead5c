#include "simple/print.h"

#include "runtime/base/text.h"

#include <inttypes.h>

typedef struct {
    FILE *out;
    Arena *arena;
    bool use_double;
    bool staged; /* lift/ has recorded the stages */
} Printer;

const char *ir_type_name(ValueType type)
{
    static const char *const names[] = {
        [TY_BOOL] = "bool",        [TY_INT] = "int",       [TY_REAL] = "real",
        [TY_STRING] = "string",    [TY_STRAND] = "strand", [TY_BOOLS] = "bool[]",
        [TY_INTS] = "int[]",       [TY_REALS] = "real[]",  [TY_STRINGS] = "string[]",
        [TY_STRANDS] = "strand[]", [TY_IMAGE] = "image",   [TY_STENCIL] = "stencil",
    };
    return names[type];
}

const char *ir_quote(Arena *a, const char *bytes, int length)
{
    enum { WIDEST = sizeof "\\000" };
    char *text = arena_alloc(a, (size_t)length + 1, WIDEST), *end = text;
    *end++ = '"';
    for (int i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)bytes[i];
        if (byte == '"' || byte == '\\' || byte == '\n')
            end += snprintf(end, WIDEST, "\\%c", byte == '\n' ? 'n' : byte);
        else
            end += snprintf(end, WIDEST, byte < ' ' || byte == 0x7f ? "\\%03o" : "%c", byte);
    }
    *end = '"';
    return text;
}

static const char *const stage_names[] = {
    [STAGE_STATIC] = "static",         [STAGE_BEFORE_LOAD] = "before load",
    [STAGE_AFTER_LOAD] = "after load", [STAGE_PER_STEP] = "per step",
    [STAGE_PER_ACTOR] = "per actor",   [STAGE_PER_UPDATE] = "per update",
};

static const char *const reduction_names[] = {
    [REDUCE_ALL] = "all",   [REDUCE_EXISTS] = "exists",   [REDUCE_MAX] = "max",
    [REDUCE_MIN] = "min",   [REDUCE_PRODUCT] = "product", [REDUCE_SUM] = "sum",
    [REDUCE_MEAN] = "mean", [REDUCE_LIST] = "list",
};

static const char *sink_name(const StageInfo *stage)
{
    static const char *const names[] = {[SINK_IMAGE] = "sample",
                                        [SINK_SEQUENCE] = "sequence",
                                        [SINK_HISTOGRAM] = "histogram",
                                        [SINK_OUTPUTS] = "outputs"};
    return stage->sink == SINK_REDUCTION ? reduction_names[stage->reduction] : names[stage->sink];
}

static const char *set_name(StrandSet set)
{
    return set == SET_ACTIVE ? "active" : set == SET_STABLE ? "stable" : "all";
}

/* Never like an int. */
static void print_real(const Printer *pr, double real)
{
    const RealText shortest = shortest_real(real, pr->use_double);
    const char *text = shortest.text;
    fprintf(pr->out, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

static void print_constant(const Printer *pr, const Value *v)
{
    switch (v->type) {
    case TY_BOOL: fputs(v->flag ? "true" : "false", pr->out); break;
    case TY_INT: fprintf(pr->out, "%" PRId64, v->integer); break;
    case TY_REAL: print_real(pr, v->real); break;
    case TY_STRING: fputs(ir_quote(pr->arena, v->text.bytes, v->text.length), pr->out); break;
    default: fputs(type_is_sequence(v->type) ? "empty" : "null", pr->out);
    }
}

static void print_value(const Printer *pr, const Value *v)
{
    if (!v)
        fputs("<missing>", pr->out);
    else if (value_is_constant(v))
        print_constant(pr, v);
    else if (value_is_undefined(v))
        fputs("undefined", pr->out);
    else
        fprintf(pr->out, "%s%%%d", v->name ? v->name : "", v->id);
}

static void print_uses(const Printer *pr, const Values *values)
{
    for (int i = 0; i < values->count; i++) {
        fputs(i ? ", " : " ", pr->out);
        print_value(pr, values->items[i]);
    }
}

static void print_definitions(const Printer *pr, const Values *values)
{
    for (int i = 0; i < values->count; i++) {
        fputs(i ? ", " : "", pr->out);
        print_value(pr, values->items[i]);
        fprintf(pr->out, ": %s", ir_type_name(values->items[i]->type));
    }
}

/* Names need not be unique, so a slot shows its index as well. */
static void print_slot(const Printer *pr, const char *name, int index)
{
    fprintf(pr->out, " %s@%d", name ? name : "", index);
}

static void print_probe(const Printer *pr, const Inst *inst)
{
    static const char *const borders[] = {
        [BORDER_NONE] = "",      [BORDER_CLAMP] = " clamp",       [BORDER_MIRROR] = " mirror",
        [BORDER_WRAP] = " wrap", [BORDER_CONSTANT] = " constant",
    };
    const ProbeInfo *probe = &inst->attr.probe;
    const bool has_kernel = inst->op != OP_VOXEL && inst->op != OP_COMPONENT && inst->op != OP_BLUR;
    fprintf(pr->out, " [%s%s", has_kernel ? kernel_name(probe->leaf.kernel) : "samples",
            borders[probe->leaf.border]);
    if (probe->components > 1)
        fprintf(pr->out, " component %d", probe->leaf.component);
    for (int axis = 0; axis < MAX_DIM; axis++)
        for (int i = 0; i < probe->leaf.order[axis]; i++)
            fprintf(pr->out, " d%c", "xyz"[axis]);
    fputs(probe->interior ? " interior]" : "]", pr->out);
}

static void print_attribute(const Printer *pr, const Inst *inst)
{
    static const char *const faults[] = {[FAULT_DIVISION] = "division",
                                         [FAULT_INDEX] = "index",
                                         [FAULT_BINS] = "bins",
                                         [FAULT_WEIGHTS] = "weights",
                                         [FAULT_NAN] = "nan"};
    switch (inst->op) {
    case OP_GLOBAL:
    case OP_STORE: print_slot(pr, inst->attr.global->name, inst->attr.global->index); break;
    case OP_NEIGHBOUR: print_slot(pr, inst->attr.state->name, inst->attr.state->index); break;
    case OP_LOAD_IMAGE:
    case OP_LOAD_SEQUENCE:
        if (inst->attr.file_type)
            fprintf(pr->out, " [%s]", inst->attr.file_type->spelling);
        break;
    case OP_IMAGE_SIZE:
    case OP_IMAGE_ORIGIN: fprintf(pr->out, " [%d]", inst->attr.entry.row); break;
    case OP_IMAGE_AXIS:
    case OP_IMAGE_TO_INDEX:
        fprintf(pr->out, " [%d,%d]", inst->attr.entry.row, inst->attr.entry.column);
        break;
    case OP_INSIDE:
    case OP_PROBE:
    case OP_STENCIL:
    case OP_PROBE_ANY:
    case OP_FETCH:
    case OP_PACKED:
    case OP_COLUMNS:
    case OP_VOXEL:
    case OP_COMPONENT:
    case OP_BLUR:
    case OP_PREFILTER:
    case OP_BLOCK_MAP: print_probe(pr, inst); break;
    case OP_STAGE: fprintf(pr->out, " [%s]", sink_name(&inst->attr.stage)); break;
    case OP_LOOP:
        fputs(inst->attr.loop.endless ? " [endless]" : "", pr->out);
        fputs(inst->attr.loop.sweeps ? " [sweeps]" : "", pr->out);
        break;
    case OP_REPLACE: fputs(inst->attr.original ? " [in place]" : "", pr->out); break;
    case OP_CHECK: fprintf(pr->out, " [%s]", faults[inst->attr.fault]); break;
    case OP_COUNT: fprintf(pr->out, " [%s]", set_name(inst->attr.set)); break;
    default: break;
    }
}

static void indent(const Printer *pr, int depth)
{
    fprintf(pr->out, "%*s", 2 * depth, "");
}

static void print_inst(const Printer *pr, const Inst *inst, int depth);

/* From its parameters to its closing brace, which is left at `depth`. */
static void print_block(const Printer *pr, const Block *block, int depth)
{
    if (block->params.count) {
        fputs(" (", pr->out);
        print_definitions(pr, &block->params);
        fputc(')', pr->out);
    }
    fputs(" {\n", pr->out);
    for (const Inst *inst = block->first; inst; inst = inst->next)
        print_inst(pr, inst, depth + 1);
    if (block->yields.count) {
        indent(pr, depth + 1);
        fputs("yield", pr->out);
        print_uses(pr, &block->yields);
        fputc('\n', pr->out);
    }
    indent(pr, depth);
    fputc('}', pr->out);
}

static void print_inst(const Printer *pr, const Inst *inst, int depth)
{
    indent(pr, depth);
    print_definitions(pr, &inst->results);
    fprintf(pr->out, "%s%s", inst->results.count ? " = " : "", prim_info[inst->op].name);
    if (inst->callee)
        fprintf(pr->out, " %s", inst->callee->name);
    print_attribute(pr, inst);
    print_uses(pr, &inst->args);
    for (int i = 0; i < 2 && inst->blocks[i]; i++) {
        fputs(i ? " else" : "", pr->out);
        print_block(pr, inst->blocks[i], depth);
    }
    if (pr->staged && inst->results.count)
        fprintf(pr->out, "  // %s", stage_names[inst_result(inst)->stage]);
    fputc('\n', pr->out);
}

static void print_function(const Printer *pr, const Function *f)
{
    static const char *const kinds[] = {
        [FUNCTION_GLOBAL] = "routine",  [FUNCTION_CREATE] = "constructor",
        [FUNCTION_METHOD] = "method",   [FUNCTION_STABILIZE] = "method",
        [FUNCTION_REDUCER] = "reducer", [FUNCTION_HELPER] = "helper",
        [FUNCTION_STAGE] = "stage",
    };
    fprintf(pr->out, "\n%s %s", kinds[f->kind], f->name);
    if (f->kind == FUNCTION_REDUCER)
        fprintf(pr->out, " [%s over %s]", reduction_names[f->reduction], set_name(f->set));
    print_block(pr, f->body, 0);
    fputc('\n', pr->out);
}

static void print_slots(const Printer *pr, const Program *p)
{
    FOR_EACH (global, p->globals) {
        fputs(global->input ? "input" : "global", pr->out);
        print_slot(pr, global->name, global->index);
        fprintf(pr->out, ": %s%s", ir_type_name(global->type), global->changes ? ", changes" : "");
        if (pr->staged)
            fprintf(pr->out, "  // %s", stage_names[global->stage]);
        fputc('\n', pr->out);
    }
    FOR_EACH (var, p->strand.state) {
        fputs(var->output ? "output" : "state", pr->out);
        print_slot(pr, var->name, var->index);
        fprintf(pr->out, ": %s%s\n", ir_type_name(var->type), var->shared ? ", shared" : "");
    }
}

static void notice_stage(Inst *inst, void *staged)
{
    if (inst->results.count && inst_result(inst)->stage != STAGE_STATIC)
        *(bool *)staged = true;
}

void ir_print(const Program *p, FILE *out)
{
    Printer pr = {.out = out, .arena = p->arena, .use_double = p->compiler->settings.use_double};
    FOR_EACH (f, p->functions)
        block_walk(f->body, notice_stage, &pr.staged);
    print_slots(&pr, p);
    FOR_EACH (f, p->functions)
        print_function(&pr, f);
}
