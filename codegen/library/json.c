/* codegen/library/json.c: the library's functions as JSON, in the Chicago compiler's form. */
#include "support/json.h"
#include "codegen/library/interface.h"
#include "codegen/writer.h"

#define FORMAT(api, ...) arena_format((api)->arena, __VA_ARGS__)
#define ADD(api, words, ...) LIST_PUSH((api)->arena, words, FORMAT(api, __VA_ARGS__))

static const char *object(const Interface *api, Words members)
{
    return FORMAT(api, "{%s}", join_words(api->arena, members));
}

/* ---- Types ---- */

static const char *diderot_type(const Interface *api, const RtType *type)
{
    Words sizes = {0};
    for (int i = 0; i < type->rank; i++)
        ADD(api, sizes, "%d", type->shape[i]);
    const char *shape = join_words(api->arena, sizes);
    if (type->image_dim)
        return FORMAT(api, "{\"kind\": \"image\", \"dimension\": %d, \"shape\": [%s]}",
                      type->image_dim, shape);

    static const char *const scalars[] = {
        [TY_BOOL] = "\"bool\"", [TY_INT] = "\"int\"", [TY_STRING] = "\"string\""};
    const char *text = type->item == TY_REAL
                           ? FORMAT(api, "{\"kind\": \"tensor\", \"shape\": [%s]}", shape)
                           : scalars[type->item];
    for (int i = type->depth - 1; i >= 0; i--)
        text = FORMAT(api, "{\"kind\": \"seq\", \"elem-ty\": %s, \"size\": %d}", text,
                      type->lengths[i]);
    return type->dynamic ? FORMAT(api, "{\"kind\": \"dynseq\", \"elem-ty\": %s}", text) : text;
}

static const char *c_type(const Interface *api, const CType *type);

/* Old readers look for `attrbs` in the functions under `runtime`. */
static const char *params(const Interface *api, const CParam *list, bool misspelt_too)
{
    Words items = {0};
    for (const CParam *param = list; param->name; param++) {
        const bool is_world = param->type == &c_world;
        ADD(api, items, "{\"name\": \"%s\", \"param-ty\": %s%s%s}", param->name,
            c_type(api, param->type), is_world ? ", \"attrs\": [\"world\"]" : "",
            is_world && misspelt_too ? ", \"attrbs\": [\"world\"]" : "");
    }
    return join_words(api->arena, items);
}

static const char *c_type(const Interface *api, const CType *type)
{
    const char *of = type->of ? c_type(api, type->of) : NULL;
    switch (type->kind) {
    case C_NAMED: break;
    case C_WORLD: return FORMAT(api, "\"%s_world_t\"", api->prefix);
    case C_CONST: return FORMAT(api, "{\"kind\": \"const\", \"arg\": %s}", of);
    case C_POINTER: return FORMAT(api, "{\"kind\": \"*\", \"arg\": %s}", of);
    case C_ARRAY:
        return FORMAT(api, "{\"kind\": \"[]\", \"size\": %d, \"arg\": %s}", type->size, of);
    case C_CALLBACK:
        return FORMAT(api, "{\"kind\": \"*()\", \"return-ty\": %s, \"params\": [%s]}", of,
                      params(api, type->params, false));
    }
    if (strcmp(type->name, "int32_t") == 0)
        return "\"int\"";
    return json_string(api->arena,
                       strcmp(type->name, "int64_t") == 0 ? "long long int" : type->name);
}

/* ---- Functions ---- */

static const char *function(const Interface *api, const CFunction *f, bool misspelt_too)
{
    return FORMAT(api, "{\"return-ty\": %s, \"name\": \"%s_%s\", \"params\": [%s]}",
                  c_type(api, f->result), api->prefix, f->name,
                  params(api, f->params, misspelt_too));
}

static void add_function(const Interface *api, Words *members, const char *key, const CFunction *f)
{
    if (f->name)
        ADD(api, *members, "\"%s\": %s", key, function(api, f, false));
}

static const char *input(const Interface *api, const InputFunctions *f)
{
    Words members = {0};
    ADD(api, members, "\"name\": %s", json_string(api->arena, f->input->name));
    if (f->description)
        ADD(api, members, "\"description\": %s", json_string(api->arena, f->input->description));
    ADD(api, members, "\"type\": %s", diderot_type(api, &f->input->type));
    if (f->set_by_name.name)
        ADD(api, members, "\"set\": [%s, %s]", function(api, &f->set_by_name, false),
            function(api, &f->set, false));
    else
        add_function(api, &members, "set", &f->set);
    ADD(api, members, "\"has-default\": %s", truth(f->input->has_default));
    if (f->input->type.item == TY_STRING && api->computes_file_names)
        ADD(api, members, "\"may-name-file\": true");
    add_function(api, &members, "get", &f->get);
    add_function(api, &members, "get-size", &f->get_size);
    return object(api, members);
}

static const char *output(const Interface *api, const OutputFunctions *f)
{
    Words members = {0};
    ADD(api, members, "\"name\": %s", json_string(api->arena, f->output->name));
    ADD(api, members, "\"type\": %s", diderot_type(api, &f->output->type));
    if (f->is_global)
        ADD(api, members, "\"global\": true");
    add_function(api, &members, "snapshot", &f->snapshot);
    add_function(api, &members, "get", &f->get);
    return object(api, members);
}

static Words runtime(const Interface *api)
{
    Words entries = {0};
    for (const FixedFunction *fixed = fixed_functions; fixed->entry;) {
        const char *entry = fixed->entry;
        Words members = {0};
        ADD(api, members, "\"name\": \"%s\"", entry);
        for (; fixed->entry && strcmp(fixed->entry, entry) == 0; fixed++)
            ADD(api, members, "\"%s\": %s", fixed->role, function(api, &fixed->function, true));
        LIST_PUSH(api->arena, entries, object(api, members));
    }
    return entries;
}

/* ---- The whole, with a line for each key and for each item of its arrays ---- */

static void add_array(const Interface *api, Words *members, const char *key, Words items)
{
    for (int i = 0; i < items.count; i++)
        items.items[i] = FORMAT(api, "\n    %s", items.items[i]);
    ADD(api, *members, "\n  \"%s\": [%s\n  ]", key, join_words(api->arena, items));
}

static void add_string(const Interface *api, Words *members, const char *key, const char *text)
{
    ADD(api, *members, "\n  \"%s\": %s", key, json_string(api->arena, text));
}

const char *library_json(const Interface *api, const LibraryOrigin *origin)
{
    Words members = {0}, inputs = {0}, outputs = {0};
    if (origin) {
        add_string(api, &members, "program", origin->program);
        add_string(api, &members, "source-file", api->source_path);
        add_string(api, &members, "build-cmd", origin->command);
        add_string(api, &members, "version", origin->version);
    }
    add_string(api, &members, "float-size", api->settings->use_double ? "64" : "32");
    add_string(api, &members, "int-size", api->settings->long_int ? "64" : "32");
    add_string(api, &members, "target", api->target);
    FOR_EACH (f, api->inputs)
        LIST_PUSH(api->arena, inputs, input(api, &f));
    FOR_EACH (f, api->outputs)
        LIST_PUSH(api->arena, outputs, output(api, &f));
    add_array(api, &members, "inputs", inputs);
    add_array(api, &members, "runtime", runtime(api));
    add_array(api, &members, "outputs", outputs);
    return FORMAT(api, "{%s\n}\n", join_words(api->arena, members));
}
