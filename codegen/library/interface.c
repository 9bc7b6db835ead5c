/* codegen/library/interface.c: the functions for each input and output. */
#include "codegen/library/interface.h"

#include "codegen/library/names.h"
#include "simple/describe.h"

static const CType c_nrrd = {C_POINTER, .of = &(const CType){C_NAMED, .name = "Nrrd"}};
static const CType c_nothing = {C_POINTER, .of = &(const CType){C_POINTER, .of = &c_void}};

typedef struct {
    Interface *api;
    Table taken;
} Maker;

static const CType *new_type(Maker *m, CType type)
{
    return arena_copy(m->api->arena, &type, 1, sizeof type);
}

static const CType *item_type(Maker *m, ValueType item, const CType *string)
{
    const Settings *settings = m->api->settings;
    if (item == TY_STRING || item == TY_BOOL)
        return item == TY_BOOL ? &c_bool : string;
    const char *real = settings->use_double ? "double" : "float";
    const char *integer = settings->long_int ? "int64_t" : "int32_t";
    return new_type(m, (CType){C_NAMED, .name = item == TY_REAL ? real : integer});
}

/* A tensor is one flat array, and each fixed sequence is an array round that. */
static const CType *value_type(Maker *m, const RtType *type, const CType *string)
{
    const CType *value = item_type(m, type->item, string);
    int components = 1;
    for (int i = 0; i < type->rank; i++)
        components *= type->shape[i];
    if (type->rank > 0)
        value = new_type(m, (CType){C_ARRAY, .of = value, .size = components});
    for (int i = type->depth - 1; i >= 0; i--)
        value = new_type(m, (CType){C_ARRAY, .of = value, .size = type->lengths[i]});
    return value;
}

static CFunction function(Maker *m, const char *action, const char *name, const CType *result,
                          CParam param, const char *call)
{
    return (CFunction){name_claim(m->api->arena, &m->taken, action, name),
                       result,
                       {{"wrld", &c_world}, param},
                       call};
}

static CFunction setter(Maker *m, const RtInput *in, int index)
{
    Arena *a = m->api->arena;
    if (input_is_file(in))
        return function(m, "input_set", in->name, &c_bool, (CParam){"data", &c_nrrd},
                        arena_format(a, "rt_api_set_nrrd(wrld, %d, data)", index));
    const CType *type = value_type(m, &in->type, &c_string);
    return function(m, "input_set", in->name, &c_bool, (CParam){"v", type},
                    arena_format(a, "rt_api_set_value(wrld, %d, %s)", index,
                                 type->kind == C_ARRAY ? "v" : "&v"));
}

static CFunction getter(Maker *m, const RtInput *in, int index)
{
    const CType *type = value_type(m, &in->type, &c_chars);
    if (input_is_file(in))
        type = &c_nothing;
    else if (type->kind != C_ARRAY)
        type = new_type(m, (CType){C_POINTER, .of = type});
    return function(m, "input_get", in->name, &c_void, (CParam){"v", type},
                    arena_format(m->api->arena, "rt_api_get_value(wrld, %d, v)", index));
}

static void add_direct_functions(Maker *m, InputFunctions *f, int index)
{
    const RtInput *in = f->input;
    if (in->description)
        f->description = name_claim(m->api->arena, &m->taken, "input_desc", in->name);
    f->set = setter(m, in, index);
    if (in->has_default)
        f->get = getter(m, in, index);
}

static void add_qualified_functions(Maker *m, InputFunctions *f, int index)
{
    Arena *a = m->api->arena;
    const RtInput *in = f->input;
    const bool is_string = in->type.item == TY_STRING && in->type.depth == 0;
    if (input_is_file(in))
        f->set_by_name =
            function(m, "input_set_by_name", in->name, &c_bool, (CParam){"s", &c_string},
                     arena_format(a, "rt_api_set_file(wrld, %d, s)", index));
    if (in->has_default && (input_is_file(in) || is_string))
        f->get_size = function(m, "input_get_size", in->name, &c_size, (CParam){0},
                               arena_format(a, "rt_api_get_size(wrld, %d)", index));
}

static CFunction output_function(Maker *m, int index, bool snapshot)
{
    const RtOutput *out = m->api->outputs.items[index].output;
    const bool has_lengths = out->type.dynamic && !m->api->outputs.items[index].is_global;
    const char *call = arena_format(m->api->arena, "rt_api_get_nrrd(wrld, %d, %s, %s, data)", index,
                                    snapshot ? "true" : "false", has_lengths ? "lengths" : "NULL");
    CFunction f = function(m, snapshot ? "snapshot" : "output_get", out->name, &c_bool,
                           (CParam){"lengths", &c_nrrd}, call);
    f.params[1 + has_lengths] = (CParam){"data", &c_nrrd};
    return f;
}

/* The functions of the names that are plain, or of the others. An input `size_x` keeps its getter
 * from one named `x`, whose size would have the same. */
static void add_functions(Maker *m, bool plain)
{
    Interface *api = m->api;
    for (int i = 0; i < api->inputs.count; i++)
        if (name_is_plain(api->inputs.items[i].input->name) == plain)
            add_direct_functions(m, &api->inputs.items[i], i);
    for (int i = 0; i < api->inputs.count; i++)
        if (name_is_plain(api->inputs.items[i].input->name) == plain)
            add_qualified_functions(m, &api->inputs.items[i], i);
    for (int i = 0; i < api->outputs.count; i++) {
        OutputFunctions *f = &api->outputs.items[i];
        if (name_is_plain(f->output->name) != plain)
            continue;
        f->get = output_function(m, i, false);
        if (api->settings->snapshot)
            f->snapshot = output_function(m, i, true);
    }
}

static void note_computed_name(Inst *inst, void *computes)
{
    if (inst->op == OP_LOAD_IMAGE || inst->op == OP_LOAD_SEQUENCE)
        *(bool *)computes |= !value_is_literal(inst_arg(inst, 0));
}

const Interface *library_interface(Program *p)
{
    const RtProgram *rt = describe_program(p);
    const Settings *settings = &p->compiler->settings;
    Interface *api = NEW(p->arena, Interface);
    *api = (Interface){
        .arena = p->arena,
        .settings = settings,
        .prefix = settings->name_space,
        .source_path = rt->source_path,
        .target = rt->sequential ? "DIDEROT_TARGET_SEQUENTIAL" : "DIDEROT_TARGET_PARALLEL",
    };
    FOR_EACH (f, p->functions)
        block_walk(f->body, note_computed_name, &api->computes_file_names);
    for (int i = 0; i < rt->input_count; i++)
        LIST_PUSH(p->arena, api->inputs, (InputFunctions){.input = &rt->inputs[i]});
    for (int i = 0; i < rt->output_count; i++)
        LIST_PUSH(p->arena, api->outputs,
                  ((OutputFunctions){&rt->outputs[i], .is_global = output_is_global(rt, i)}));

    /* A name that C can spell keeps its spelling, so those choose first. */
    Maker m = {.api = api};
    add_functions(&m, true);
    add_functions(&m, false);
    return api;
}
