#include "opt/skip/lookup.h"

#include "opt/skip/bounds.h"
#include "opt/skip/skip.h"
#include "runtime/blocks/blocks.h"

/* A map of so few samples costs less than starting the program does. */
enum { FREE_SAMPLES = 1 << 18 };

static Value *image_size(Builder *b, Value *image, int axis)
{
    return ir_image_entry(b, OP_IMAGE_SIZE, image, axis, 0);
}

static Value *real_size(Builder *b, Value *image, int axis)
{
    return IR_OP(b, OP_TO_REAL, image_size(b, image, axis));
}

/* ---- Making the map ---- */

/* test(lo, hi, captured...): whether none of the cases is sure to hold. */
static Function *make_test(Program *p, const Inst *probe, const Cases *cases, Values *captured)
{
    const char *name = arena_format(p->arena, "block_is_live_%d", inst_result(probe)->id);
    Function *test = ir_new_function(p, FUNCTION_HELPER, name, probe->at);
    Function **all = p->functions.items;
    memmove((void *)(all + 1), (void *)all, (size_t)(p->functions.count - 1) * sizeof(Function *));
    all[0] = test;

    Bounds bounds = bounds_new((Terms){.builder = ir_at_end(p, test->body, probe->at)}, probe);
    Value *dead = ir_bool(p, false);
    FOR_EACH (one, *cases) {
        Value *holds = ir_bool(p, true);
        for (int i = 0; i < one.count; i++)
            holds = TERM(&bounds.terms, OP_AND, holds, bounds_prove(&bounds, one.premises[i]));
        dead = TERM(&bounds.terms, OP_OR, dead, holds);
    }
    ir_add_yield(p, test->body, TERM(&bounds.terms, OP_NOT, dead));
    *captured = bounds.captured;
    return test;
}

static bool repeats(const Program *p, const Inst *probe)
{
    for (const Block *block = probe->parent; block->owner; block = block->owner->parent)
        if (block->owner->op == OP_LOOP)
            return true;
    return probe->parent->function == p->strand.update &&
           !value_is_bool(p->strand.update->body->yields.items[p->strand.state.count], true);
}

/* Whether the strands are likely to make enough probes to dwarf the cost of the map, if a strand
 * that probes again and again makes about as many as the image is wide. */
static Value *is_worth_mapping(Builder *b, const Inst *probe, Value *image)
{
    Program *p = b->program;
    Value *probes = repeats(p, probe) ? real_size(b, image, 0) : ir_real(p, 1);
    FOR_EACH (iterator, p->strand.iterators)
        probes = IR_OP(b, OP_MUL, probes, IR_OP(b, OP_TO_REAL, ir_read_global(b, iterator.count)));
    Value *samples = ir_real(p, probe->attr.probe.components);
    for (int axis = 0; axis < probe->attr.probe.dim; axis++)
        samples = IR_OP(b, OP_MUL, samples, real_size(b, image, axis));
    return IR_OP(b, OP_LESS, samples, IR_OP(b, OP_ADD, probes, ir_real(p, FREE_SAMPLES)));
}

static Global *make_map(Program *p, const Inst *probe, const Cases *cases, Border border)
{
    Values captured;
    Function *test = make_test(p, probe, cases, &captured);
    Builder b = ir_at_end(p, p->initialize->body, probe->at);
    ValueMap copies = {0};
    Values args = {0};
    LIST_PUSH(p->arena, args, terms_copy(&b, &copies, inst_arg(probe, 0), NULL));
    FOR_EACH (v, captured)
        LIST_PUSH(p->arena, args, terms_copy(&b, &copies, v, NULL));

    Inst *branch = ir_if(&b, is_worth_mapping(&b, probe, args.items[0]));
    Builder arm = ir_at_end(p, branch->blocks[0], probe->at);
    Value *bytes = ir_apply(&arm, OP_BLOCK_MAP, args.count, args.items);
    bytes->def->callee = test;
    memcpy(&bytes->def->attr, &probe->attr, sizeof probe->attr);
    bytes->def->attr.probe.leaf.border = border;
    bytes->def->attr.probe.interior = false;

    Global *map = ir_new_global(p, TY_BOOLS, "block map", probe->at);
    ir_store_global(&b, map, ir_add_merge(p, branch, bytes, ir_zero(p, TY_BOOLS)));
    return map;
}

Value *lookup_emit(Builder *b, const Inst *probe, const Cases *cases, GuardReach reach)
{
    Program *p = b->program;
    const int dim = probe->attr.probe.dim;
    const bool anywhere = reach == REACH_ANYWHERE;
    Global *map = make_map(p, probe, cases, anywhere ? mapped_border(probe) : BORDER_CLAMP);
    Value *args[2 + MAX_DIM] = {ir_read_global(b, map)};
    for (int i = 0; i <= dim; i++)
        args[1 + i] = inst_arg(probe, i);
    Value *byte = ir_apply(b, OP_LOOKUP, 2 + dim, args);
    byte->name = "emptiness";
    byte->def->attr.probe.dim = dim;
    byte->def->attr.probe.interior = reach == REACH_INSIDE;
    byte->def->attr.probe.leaf.border = anywhere ? mapped_border(probe) : BORDER_NONE;
    return IR_OP(b, OP_EQUAL, byte, ir_int(p, 0));
}

/* ---- Reading it ---- */

/* Positions beyond the image fall in the nearest block, and NaN in the first. */
static Value *block_index(Builder *b, const Inst *lookup)
{
    Program *p = b->program;
    Value *image = inst_arg(lookup, 1);
    Value *index = NULL;
    for (int axis = lookup->attr.probe.dim - 1; axis >= 0; axis--) {
        Value *x = lookup_position(lookup, axis);
        Value *last = IR_OP(b, OP_SUB, image_size(b, image, axis), ir_int(p, 1));
        if (!lookup->attr.probe.interior)
            x = IR_OP(b, OP_MIN, IR_OP(b, OP_MAX, ir_real(p, 0), x), IR_OP(b, OP_TO_REAL, last));
        Value *block = IR_OP(b, OP_TO_INDEX, IR_OP(b, OP_MUL, x, ir_real(p, 1.0 / BLOCK_CELLS)));
        if (index) {
            Value *last_block = IR_OP(b, OP_QUOT, last, ir_int(p, BLOCK_CELLS));
            Value *count = IR_OP(b, OP_ADD, last_block, ir_int(p, 1));
            block = IR_OP(b, OP_ADD, block, IR_OP(b, OP_MUL, index, count));
        }
        index = block;
    }
    return index;
}

/* A position that is not finite lands in a block at the edge, which may be dead. */
static Value *unless_wild(Builder *b, const Inst *lookup, Value *index)
{
    Value *sum = lookup_position(lookup, 0);
    for (int axis = 1; axis < lookup->attr.probe.dim; axis++)
        sum = IR_OP(b, OP_ADD, sum, lookup_position(lookup, axis));
    Value *finite = IR_OP(b, OP_LESS, IR_OP(b, OP_ABS, sum), ir_real(b->program, 1e30));
    return IR_OP(b, OP_SELECT, finite, index, ir_int(b->program, -1));
}

static void expand_lookup(Inst *lookup, void *program)
{
    if (lookup->op != OP_LOOKUP)
        return;
    Program *p = program;
    Builder b = ir_before(p, lookup);
    Value *map = inst_arg(lookup, 0);
    /* All the lanes agree on this test, so an empty map costs next to nothing. */
    Inst *branch = ir_if(&b, IR_OP(&b, OP_LESS, ir_int(p, 0), IR_OP(&b, OP_LENGTH, map)));
    Builder arm = ir_at_end(p, branch->blocks[0], b.at);
    Value *index = block_index(&arm, lookup);
    if (block_edges_may_die(lookup->attr.probe.leaf.border))
        index = unless_wild(&arm, lookup, index);
    Value *byte = ir_add_merge(p, branch, IR_OP(&arm, OP_BLOCK_BYTE, map, index), ir_int(p, 0));
    byte->name = inst_result(lookup)->name;
    ir_replace(inst_result(lookup), byte);
    ir_remove(lookup);
}

void opt_expand_lookups(Program *p)
{
    FOR_EACH (f, p->functions) {
        block_walk(f->body, expand_lookup, p);
        ir_apply_replacements(f->body);
    }
}
