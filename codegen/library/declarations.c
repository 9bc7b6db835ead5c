/* codegen/library/declarations.c: the library's functions in C: the header and the wrappers. */
#include "codegen/library/interface.h"
#include "codegen/writer.h"

typedef struct {
    const Interface *api;
    Words lines;
    bool defines; /* the wrappers are being written, not the header */
} Declarer;

static PRINTF_LIKE(2) void add_line(Declarer *d, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    LIST_PUSH(d->api->arena, d->lines, arena_vformat(d->api->arena, format, args));
    va_end(args);
}

static const char *all_lines(const Declarer *d)
{
    return arena_format(d->api->arena, "%s\n", join_with(d->api->arena, d->lines, "\n"));
}

static const char *declare(const Interface *api, const CType *type, const char *name);

static const char *declare_params(const Interface *api, const CParam *params)
{
    Words words = {0};
    for (const CParam *param = params; param->name; param++)
        LIST_PUSH(api->arena, words, declare(api, param->type, param->name));
    return words.count ? join_words(api->arena, words) : "void";
}

static const char *declare(const Interface *api, const CType *type, const char *name)
{
    Arena *a = api->arena;
    switch (type->kind) {
    case C_NAMED: break;
    case C_WORLD: return arena_format(a, "%s_world_t %s", api->prefix, name);
    case C_CONST: return arena_format(a, "const %s", declare(api, type->of, name));
    case C_POINTER: return declare(api, type->of, arena_format(a, "*%s", name));
    case C_ARRAY: return declare(api, type->of, arena_format(a, "%s[%d]", name, type->size));
    case C_CALLBACK:
        return declare(api, type->of,
                       arena_format(a, "(*%s)(%s)", name, declare_params(api, type->params)));
    }
    return arena_format(a, "%s %s", type->name, name);
}

static void add_function(Declarer *d, const CFunction *f)
{
    if (!f->name)
        return;
    const Interface *api = d->api;
    const char *head = declare(api, f->result,
                               arena_format(api->arena, "%s_%s(%s)", api->prefix, f->name,
                                            declare_params(api, f->params)));
    if (d->defines)
        add_line(d, "RT_EXPORT %s { %s%s; }", head, f->result == &c_void ? "" : "return ", f->call);
    else
        add_line(d, "%s;", head);
}

static void add_group(Declarer *d, Group group, const char *heading)
{
    add_line(d, "\n/* %s */", heading);
    for (const FixedFunction *fixed = fixed_functions; fixed->function.name; fixed++)
        if (fixed->group == group)
            add_function(d, &fixed->function);
}

static void add_input(Declarer *d, const InputFunctions *f)
{
    const Interface *api = d->api;
    add_line(d, "\n/* input %s %s */", f->input->type.spelling, f->input->name);
    if (f->description && d->defines)
        add_line(d, "RT_EXPORT const char *%s_%s = %s;", api->prefix, f->description,
                 quote_text(api->arena, f->input->description));
    else if (f->description)
        add_line(d, "extern const char *%s_%s;", api->prefix, f->description);
    add_function(d, &f->set_by_name);
    add_function(d, &f->set);
    add_function(d, &f->get);
    add_function(d, &f->get_size);
}

static void add_functions(Declarer *d)
{
    const Interface *api = d->api;
    add_group(d, GROUP_STANDARD, "Worlds");
    if (api->settings->target != TARGET_SEQUENTIAL)
        add_group(d, GROUP_PARALLEL, "Threads");
    FOR_EACH (f, api->inputs)
        add_input(d, &f);
    FOR_EACH (f, api->outputs) {
        add_line(d, "\n/* output %s %s */", f.output->type.spelling, f.output->name);
        add_function(d, &f.get);
        add_function(d, &f.snapshot);
    }
    add_group(d, GROUP_EXTRA, "Additions to the Chicago compiler's API");
}

const char *library_header(const Interface *api)
{
    const Settings *settings = api->settings;
    Declarer d = {api, {0}, false};
    add_line(&d,
             "/* Written by diderotc. Call new_world, init_world, the setters, create_strands,\n"
             " * run and the getters, and shutdown. A bool result is true on failure. */");
    add_line(&d, "#ifndef %s_DIDEROT_H\n#define %s_DIDEROT_H\n", api->prefix, api->prefix);
    add_line(&d, "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"
                 "#include <teem/nrrd.h>\n");
    add_line(&d, "#define DIDEROT_%s_PRECISION 1", settings->use_double ? "DOUBLE" : "SINGLE");
    add_line(&d, "#define DIDEROT_%s 1", settings->long_int ? "LONGINT" : "INT");
    add_line(&d, "#define %s 1\n", api->target);
    add_line(&d, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    add_line(&d, "typedef struct %s_struct_world %s_world_t;", api->prefix, api->prefix);
    add_functions(&d);
    add_line(&d, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif");
    return all_lines(&d);
}

const char *library_wrappers(const Interface *api)
{
    Declarer d = {api, {0}, true};
    add_line(&d, "#include \"runtime/library/api.h\"\n");
    add_line(&d, "typedef RtApi %s_world_t;\ntypedef void Nrrd;\n", api->prefix);
    add_line(&d, "static const char description[] =\n%s;",
             quote_lines(api->arena, library_json(api, NULL)));
    add_functions(&d);
    return all_lines(&d);
}
