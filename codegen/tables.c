/* codegen/tables.c: the RtProgram of runtime/base/program.h, as C. */
#include "codegen/emit.h"
#include "simple/describe.h"

static const char *quoted(Emitter *e, const char *text)
{
    return quote_text(e->p->arena, text);
}

static const char *int_list(Emitter *e, const int *items, int count)
{
    Words words = {0};
    for (int i = 0; i < count; i++)
        LIST_PUSH(e->p->arena, words, FORMAT(e, "%d", items[i]));
    return count ? join_words(e->p->arena, words) : "0";
}

static const char *int_array(Emitter *e, const int *items, int count)
{
    return count ? FORMAT(e, "(const int[]){%s}", int_list(e, items, count)) : "NULL";
}

const char *type_initializer(Emitter *e, const RtType *type)
{
    return FORMAT(e, "{%s, %s, %d, %s, %d, %s, %d, %s, %s, %d, %s, %d}", quoted(e, type->spelling),
                  type_constant(type->item), type->rank, int_array(e, type->shape, type->rank),
                  type->depth, int_array(e, type->lengths, type->depth), type->width,
                  truth(type->dynamic), truth(type->in_memory), type->image_dim,
                  quoted(e, type->size_name), type->size_value);
}

static void emit_inputs_and_outputs(Emitter *e, const RtProgram *rt)
{
    write_open_table(&e->out, "static const RtInput inputs[]");
    for (const RtInput *in = rt->inputs; in < rt->inputs + rt->input_count; in++)
        write_line(&e->out, "{%s, %s, %s, %s, %s, %d, %d},", quoted(e, in->name),
                   quoted(e, in->description), type_initializer(e, &in->type),
                   truth(in->has_default), quoted(e, in->default_file), in->global, in->given);
    write_close_table(&e->out);

    write_open_table(&e->out, "static const RtOutput outputs[]");
    for (const RtOutput *out = rt->outputs; out < rt->outputs + rt->output_count; out++)
        write_line(&e->out, "{%s, %s, %s},", quoted(e, out->name), type_initializer(e, &out->type),
                   int_array(e, out->slots, type_slots(&out->type)));
    write_close_table(&e->out);
}

static void emit_modules(Emitter *e, const RtProgram *rt)
{
    write_open_table(&e->out, "static const RtModule modules[]");
    for (int i = 0; i < rt->module_count; i++)
        write_line(&e->out, "{%s, %d},", quoted(e, rt->modules[i].path), rt->modules[i].first_line);
    write_close_table(&e->out);
}

static void emit_globals(Emitter *e, const RtProgram *rt)
{
    write_open_table(&e->out, "static const ValueType global_types[]");
    for (int i = 0; i < rt->global_count; i++)
        write_line(&e->out, "%s,", type_constant(rt->global_types[i]));
    write_close_table(&e->out);

    write_open_table(&e->out, "static const RtImageName images[]");
    for (int i = 0; i < rt->image_count; i++)
        write_line(&e->out, "{%s, %d},", quoted(e, rt->images[i].name), rt->images[i].global);
    write_close_table(&e->out);
}

static void emit_strands(Emitter *e, const RtProgram *rt)
{
    write_open_table(&e->out, "static const RtColumn columns[]");
    for (const RtColumn *c = rt->strand.columns; c < rt->strand.columns + rt->strand.column_count;
         c++)
        write_line(&e->out, "{%s, %s, %s},", type_constant(c->type), truth(c->shared),
                   truth(c->changes));
    write_close_table(&e->out);

    write_open_table(&e->out, "static const RtIterator iterators[]");
    for (const RtIterator *it = rt->strand.iterators;
         it < rt->strand.iterators + rt->strand.iterator_count; it++)
        write_line(&e->out, "{%s, %d, %d},", quoted(e, it->name), it->count, it->first);
    write_close_table(&e->out);

    write_open_table(&e->out, "static const RtReducer reducers[]");
    const RtReducer *r = rt->strand.reducers;
    FOR_EACH (f, e->p->functions) {
        if (f->kind != FUNCTION_REDUCER)
            continue;
        write_line(&e->out, "{%d, %d, %s, %s, %s},", r->reduction, r->set, type_constant(r->type),
                   strands_run_on_device(e->p) ? "NULL" : function_name(e, f, true),
                   truth(r->steady));
        r++;
    }
    write_close_table(&e->out);
}

static const char *type_array(Emitter *e, const ValueType *types, int count)
{
    Words words = {0};
    for (int i = 0; i < count; i++)
        LIST_PUSH(e->p->arena, words, type_constant(types[i]));
    return count ? FORMAT(e, "(const ValueType[]){%s}", join_words(e->p->arena, words)) : "NULL";
}

static void emit_stages(Emitter *e, const RtProgram *rt)
{
    write_open_table(&e->out, "static const RtStage stages[]");
    const RtStage *s = rt->stages;
    FOR_EACH (f, e->p->functions) {
        if (f->kind != FUNCTION_STAGE)
            continue;
        write_line(&e->out, "{%d, %d, %d, %d, %s, %d, %d, %s, %s, %s, %d, %s},", s->line, s->dim,
                   s->sink, s->reduction, truth(s->filters), s->item_count, s->captured_count,
                   type_array(e, s->item_types, s->item_count),
                   type_array(e, s->captured_types, s->captured_count),
                   strands_run_on_device(e->p) ? "NULL" : function_name(e, f, true),
                   s->global_count, int_array(e, s->globals, s->global_count));
        s++;
    }
    write_close_table(&e->out);
}

static const char *table_name(const char *member)
{
    const char *dot = strchr(member, '.');
    return dot ? dot + 1 : member;
}

#define TEXT(member) write_line(&e->out, "." #member " = %s,", quoted(e, rt->member))
#define FLAG(member) write_line(&e->out, "." #member " = %s,", truth(rt->member))
#define NUMBER(member) write_line(&e->out, "." #member " = %d,", rt->member)
#define TABLE(member, count) \
    write_line(&e->out, "." #member " = %s, ." #count " = %d,", table_name(#member), rt->count)
#define CODE(member, f) write_line(&e->out, "." #member " = %s,", function_name(e, f, true))

static void emit_description(Emitter *e, const RtProgram *rt)
{
    TEXT(source_path);
    TABLE(modules, module_count);
    FLAG(use_double);
    FLAG(long_int);
    write_line(&e->out, ".lanes = LANES,");
    FLAG(snapshots);
    FLAG(sequential);
    FLAG(one_space);
    FLAG(parallel_spelt_out);
    TABLE(global_types, global_count);
    TABLE(inputs, input_count);
    TABLE(outputs, output_count);
    TABLE(images, image_count);
    TABLE(stages, stage_count);
    TEXT(strand.name);
    FLAG(strand.is_array);
    FLAG(strand.stepped);
    FLAG(strand.prints);
    FLAG(strand.early_effects);
    FLAG(strand.spawns);
    NUMBER(strand.output_count);
    TABLE(strand.columns, strand.column_count);
    TABLE(strand.iterators, strand.iterator_count);
    TABLE(strand.reducers, strand.reducer_count);
    FLAG(strand.radii_vary);
    NUMBER(strand.position_dim);
    write_line(&e->out, ".strand.position_columns = {%s},",
               int_list(e, rt->strand.position_columns, rt->strand.position_dim));
}

static void emit_code(Emitter *e, const Program *p)
{
    CODE(set_defaults, p->defaults);
    CODE(before_load, p->before_load);
    write_line(&e->out, ".initialize = initialize,");
    CODE(refresh, p->refresh);
    CODE(global_start, p->global_start);
    CODE(global_update, p->global_update);
    if (strands_run_on_device(e->p)) {
        write_line(&e->out, ".engine = &rt_opencl_engine, .engine_data = &kernels,");
        return;
    }
    CODE(strand.create, p->strand.create);
    CODE(strand.start, p->strand.start);
    CODE(strand.update, p->strand.update);
    CODE(strand.stabilize, p->strand.stabilize);
    CODE(strand.at_once, p->strand.at_once);
}

void emit_program_table(Emitter *e)
{
    const RtProgram *rt = describe_program(e->p);
    const bool over_mpi = e->p->compiler->settings.target == TARGET_MPI;
    emit_modules(e, rt);
    emit_globals(e, rt);
    emit_inputs_and_outputs(e, rt);
    emit_strands(e, rt);
    emit_stages(e, rt);
    if (over_mpi)
        write_line(&e->out, "extern const RtEngine rt_mpi_engine;\n");
    write_open_table(&e->out, "static const RtProgram program");
    emit_description(e, rt);
    emit_code(e, e->p);
    if (over_mpi)
        write_line(&e->out, ".engine = &rt_mpi_engine,");
    write_close_table(&e->out);
}
