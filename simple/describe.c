#include "simple/describe.h"

#include "simple/edit.h"
#include "support/source.h"

static void describe_modules(Program *p, RtProgram *rt)
{
    const Compiler *c = p->compiler;
    RtModule *modules = NEW_ARRAY(p->arena, RtModule, (size_t)c->sources.count);
    FOR_EACH (source, c->sources)
        if (source != &c->source)
            modules[rt->module_count++] = (RtModule){source->path, source->first_line};
    rt->modules = modules;
}

static void describe_globals(Program *p, RtProgram *rt)
{
    ValueType *types = NEW_ARRAY(p->arena, ValueType, (size_t)p->globals.count);
    FOR_EACH (global, p->globals)
        types[global->index] = global->type;
    rt->global_types = types;
    rt->global_count = p->globals.count;

    RtImageName *images = NEW_ARRAY(p->arena, RtImageName, (size_t)p->images.count);
    FOR_EACH (image, p->images)
        images[rt->image_count++] = (RtImageName){image.name, image.global->index};
    rt->images = images;
}

static int index_of(const Global *global)
{
    return global ? global->index : -1;
}

static void describe_inputs(Program *p, RtProgram *rt)
{
    RtInput *inputs = NEW_ARRAY(p->arena, RtInput, (size_t)p->inputs.count);
    FOR_EACH (input, p->inputs)
        inputs[rt->input_count++] = (RtInput){
            .name = input.name,
            .description = input.description,
            .type = input.type,
            .has_default = input.has_default,
            .default_file = input.default_file,
            .global = input.globals.count ? input.globals.items[0]->index : 0,
            .given = index_of(input.given),
        };
    rt->inputs = inputs;
}

static void describe_outputs(Program *p, RtProgram *rt)
{
    RtOutput *outputs = NEW_ARRAY(p->arena, RtOutput, (size_t)p->outputs.count);
    FOR_EACH (output, p->outputs) {
        LIST(int) slots = {0};
        FOR_EACH (var, output.state)
            LIST_PUSH(p->arena, slots, var->index);
        FOR_EACH (global, output.globals)
            LIST_PUSH(p->arena, slots, global->index);
        outputs[rt->output_count++] = (RtOutput){output.name, output.type, slots.items};
        rt->strand.output_count += !output.global;
    }
    rt->outputs = outputs;
}

static void describe_strands(Program *p, RtProgram *rt)
{
    RtColumn *columns = NEW_ARRAY(p->arena, RtColumn, (size_t)p->strand.state.count);
    FOR_EACH (var, p->strand.state)
        columns[rt->strand.column_count++] =
            (RtColumn){var->type, var->shared, state_changes(p, var)};
    rt->strand.columns = columns;

    rt->strand.radii_vary = p->strand.radii_vary;
    FOR_EACH (var, p->strand.position)
        rt->strand.position_columns[rt->strand.position_dim++] = var->index;

    RtIterator *iterators = NEW_ARRAY(p->arena, RtIterator, (size_t)p->strand.iterators.count);
    FOR_EACH (iterator, p->strand.iterators)
        iterators[rt->strand.iterator_count++] =
            (RtIterator){iterator.name, iterator.count->index, index_of(iterator.first)};
    rt->strand.iterators = iterators;
}

static void note_unsteady(Inst *inst, void *unsteady)
{
    *(bool *)unsteady |= inst->op == OP_PRINT || inst->op == OP_COUNT ||
                         (inst->op == OP_GLOBAL && inst->attr.global->changes);
}

/* If it calls a helper, it is taken to call them all. */
static bool is_steady(const Program *p, const Function *reducer)
{
    const bool calls = block_uses(reducer->body, OP_CALL);
    bool unsteady = false;
    FOR_EACH (f, p->functions)
        if (f == reducer || (calls && f->kind == FUNCTION_HELPER))
            block_walk(f->body, note_unsteady, &unsteady);
    return !unsteady;
}

static void describe_reducers(Program *p, RtProgram *rt)
{
    RtReducer *reducers = NEW_ARRAY(p->arena, RtReducer, (size_t)p->functions.count);
    FOR_EACH (f, p->functions)
        if (f->kind == FUNCTION_REDUCER)
            reducers[rt->strand.reducer_count++] = (RtReducer){
                f->reduction, f->set, f->body->yields.items[0]->type, .steady = is_steady(p, f)};
    rt->strand.reducers = reducers;
}

static const ValueType *types_of(Program *p, Value *const *values, int count)
{
    ValueType *types = NEW_ARRAY(p->arena, ValueType, (size_t)count);
    for (int k = 0; k < count; k++)
        types[k] = values[k]->type;
    return types;
}

typedef struct {
    Arena *arena;
    LIST(int) globals;
    Table seen; /* the globals and the helpers */
} Reads;

static bool is_new(Reads *reads, void *thing)
{
    void **place = table_place(reads->arena, &reads->seen, &thing, sizeof thing);
    const bool was_empty = !*place;
    *place = thing;
    return was_empty;
}

static void note_reads(Inst *inst, void *context)
{
    Reads *reads = context;
    if (inst->op == OP_GLOBAL && is_new(reads, inst->attr.global))
        LIST_PUSH(reads->arena, reads->globals, inst->attr.global->index);
    if (inst->op == OP_CALL && is_new(reads, inst->callee))
        block_walk(inst->callee->body, note_reads, reads);
}

static void describe_stages(Program *p, RtProgram *rt)
{
    RtStage *stages = NEW_ARRAY(p->arena, RtStage, (size_t)p->functions.count);
    FOR_EACH (f, p->functions) {
        if (f->kind != FUNCTION_STAGE)
            continue;
        const StageInfo *info = &f->stage->attr.stage;
        const Values items = stage_items(f->stage), *params = &f->body->params;
        Reads reads = {.arena = p->arena};
        block_walk(f->body, note_reads, &reads);
        stages[rt->stage_count++] = (RtStage){
            .line = source_line(p->compiler, f->at),
            .dim = info->dim,
            .sink = info->sink,
            .reduction = info->reduction,
            .filters = !value_is_bool(f->body->yields.items[0], true),
            .item_count = items.count,
            .item_types = types_of(p, items.items, items.count),
            .captured_count = params->count - MAX_DIM,
            .captured_types = types_of(p, params->items + MAX_DIM, params->count - MAX_DIM),
            .global_count = reads.globals.count,
            .globals = reads.globals.items,
        };
    }
    rt->stages = stages;
}

static void describe_effects(const Program *p, RtProgram *rt)
{
    FOR_EACH (f, p->functions) {
        if (f->kind == FUNCTION_HELPER)
            continue;
        const bool prints = f->kind != FUNCTION_GLOBAL && block_uses(f->body, OP_PRINT);
        rt->strand.prints |= prints;
        rt->strand.spawns |= block_uses(f->body, OP_SPAWN);
        if (f == p->strand.create || f == p->strand.start)
            rt->strand.early_effects |= prints || block_uses(f->body, OP_CHECK);
    }
    rt->strand.early_effects |= p->strand.start && p->strand.stabilize;
}

RtProgram *describe_program(Program *p)
{
    const Settings *settings = &p->compiler->settings;
    RtProgram *rt = NEW(p->arena, RtProgram);
    *rt = (RtProgram){
        .source_path = p->compiler->source.path,
        .use_double = settings->use_double,
        .long_int = settings->long_int,
        .strand = {p->strand.name, p->strand.is_array, .stepped = p->strand.stepped},
        .snapshots = settings->snapshot,
        .sequential = settings->target == TARGET_SEQUENTIAL,
        .one_space = p->one_space,
        .parallel_spelt_out = settings->parallel_spelt_out,
    };
    ir_number_slots(p);
    describe_modules(p, rt);
    describe_globals(p, rt);
    describe_inputs(p, rt);
    describe_outputs(p, rt);
    describe_strands(p, rt);
    describe_reducers(p, rt);
    describe_stages(p, rt);
    describe_effects(p, rt);
    return rt;
}

int describe_function_index(const Program *p, const Function *f)
{
    int index = 0;
    for (int i = 0; p->functions.items[i] != f; i++)
        index += p->functions.items[i]->kind == f->kind;
    return index;
}
