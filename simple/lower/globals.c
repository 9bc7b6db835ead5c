/* simple/lower/globals.c: inputs, the global initialization, and the Globals that outlive it.
 *
 * Within the initialization a global is a variable like any other. At its end each leaf that is not
 * a literal is stored. Variables that hold the same Value share one Global, so a field and the
 * image that it was made from are seen to use the same image. */
#include "simple/lower/lowering.h"

/* ---- Storage ---- */

static Stored new_stored(Lowering *l, Flat value)
{
    return (Stored){value, NEW_ARRAY(l->arena, Global *, (size_t)value.count)};
}

/* The leaves of a field have the names of the variables that it was made from. */
static Global *new_global(Lowering *l, const Variable *variable, Flat value, int index)
{
    const Value *leaf = value.leaves[index];
    const char *name = leaf_name(l, variable, index);
    if (value.form && leaf->name)
        name = leaf->name;
    else if (value.form && leaf->type != TY_IMAGE)
        name = arena_format(l->arena, "part of %s", name);
    return ir_new_global(l->program, leaf->type, name, variable->at);
}

Stored store_once(Lowering *l, const Variable *variable, Flat value)
{
    const Stored stored = new_stored(l, value);
    for (int i = 0; i < value.count; i++) {
        Value *leaf = value.leaves[i];
        if (value_is_literal(leaf))
            continue;
        void **home = value_place(l->arena, &l->homes, leaf);
        if (!*home) {
            *home = new_global(l, variable, value, i);
            ir_store_global(&l->b, *home, leaf);
        }
        stored.globals[i] = *home;
    }
    return stored;
}

/* Each leaf in a Global of its own, even a literal. */
static Stored store_apart(Lowering *l, const Variable *variable, Flat value)
{
    const Stored stored = new_stored(l, value);
    for (int i = 0; i < value.count; i++)
        stored.globals[i] = new_global(l, variable, value, i);
    store_again(l, stored, value);
    return stored;
}

Stored store_changing(Lowering *l, const Variable *variable, Flat value)
{
    const Stored stored = store_apart(l, variable, value);
    for (int i = 0; i < value.count; i++)
        stored.globals[i]->changes = true;
    return stored;
}

void store_again(Lowering *l, Stored stored, Flat value)
{
    for (int i = 0; i < value.count; i++)
        ir_store_global(&l->b, stored.globals[i], value.leaves[i]);
}

Value *read_global(Lowering *l, Global *global)
{
    void **read = table_place(l->arena, l->reads, &global->index, sizeof global->index);
    if (!*read)
        *read = ir_read_global(&l->b, global);
    return *read;
}

Flat read_stored(Lowering *l, Stored stored)
{
    const Flat value = flat_like(l, stored.value);
    for (int i = 0; i < value.count; i++)
        value.leaves[i] =
            stored.globals[i] ? read_global(l, stored.globals[i]) : stored.value.leaves[i];
    return value;
}

/* ---- The program's global variables ---- */

bool variable_is_global(const Variable *variable)
{
    return variable->kind == VAR_CONSTANT || variable->kind == VAR_INPUT ||
           variable->kind == VAR_GLOBAL;
}

static void for_each_global(Lowering *l, void visit(Lowering *, const Variable *))
{
    const Variables kinds[] = {l->ast->constants, l->ast->inputs, l->ast->globals};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        FOR_EACH (variable, kinds[i])
            visit(l, variable);
}

static void declare_global(Lowering *l, const Variable *variable)
{
    if (variable->used || variable->changes)
        introduce(l, variable, read_stored(l, l->stored[variable->id]));
}

void declare_globals(Lowering *l)
{
    for_each_global(l, declare_global);
}

/* Let the runtime find a grid by its variable's name. That keeps an image to the end of the run, so
 * it is the one that the grid came from, and with no strand to lay on the grid, only an input. */
static void name_image(Lowering *l, const Variable *variable, Flat image)
{
    if (!l->ast->strand.name && variable->kind != VAR_INPUT)
        return;
    const Flat handle = flat_of(l, grid_source(image_handle(l, image)));
    Global *global = store_once(l, variable, handle).globals[0];
    global->pinned = true;
    LIST_PUSH(l->arena, l->program->images, (ImageName){variable->name, global});
}

static void define_output(Lowering *l, const Variable *variable, Flat value)
{
    Output output = {.name = variable->name, .type = output_type(l, variable), .global = true};
    if (variable->type->kind == TYPE_IMAGE)
        value = flat_of(l, image_handle(l, value));
    const Stored stored =
        variable->changes ? l->stored[variable->id] : store_apart(l, variable, value);
    for (int i = 0; i < value.count; i++) {
        stored.globals[i]->pinned = true;
        LIST_PUSH(l->arena, output.globals, stored.globals[i]);
    }
    LIST_PUSH(l->arena, l->outputs, output);
}

static void store_global(Lowering *l, const Variable *variable)
{
    l->b.at = variable->at;
    const Flat value = lookup(l, variable);
    l->stored[variable->id] =
        variable->changes ? store_changing(l, variable, value) : store_once(l, variable, value);
    if (variable->type->kind == TYPE_IMAGE)
        name_image(l, variable, value);
    if (variable->output)
        define_output(l, variable, value);
}

/* ---- Inputs ---- */

static bool comes_from_file(const Type *type)
{
    return type->kind == TYPE_IMAGE || type->kind == TYPE_DYNAMIC;
}

static Global *new_input_global(Lowering *l, ValueType type, const char *name, Span at)
{
    Global *global = ir_new_global(l->program, type, name, at);
    global->input = global->pinned = true;
    return global;
}

static Input define_input(Lowering *l, const Variable *variable)
{
    const Type *type = variable->type;
    Input input = {.name = variable->name,
                   .description = variable->description,
                   .at = variable->at,
                   .type = *runtime_type(l, type),
                   .has_default = variable->init != NULL};
    for (int i = 0; i < leaf_count(type); i++)
        LIST_PUSH(l->arena, input.globals,
                  new_input_global(l, leaf_type(type), leaf_name(l, variable, i), input.at));
    if (comes_from_file(type)) {
        const char *name = arena_format(l->arena, "%s given", variable->name);
        input.given = new_input_global(l, TY_BOOL, name, input.at);
    }
    return input;
}

static void lower_constants(Lowering *l)
{
    FOR_EACH (constant, l->ast->constants)
        lower_declaration(l, constant);
}

static void lower_default(Lowering *l, const Variable *variable, bool idle)
{
    l->b.at = variable->at;
    Input input = define_input(l, variable);
    input.has_default |= idle;
    LIST_PUSH(l->arena, l->program->inputs, input);
    if (!input.has_default || input.given)
        return;
    const Flat value =
        variable->init ? lower_expr(l, variable->init) : flat_zero(l, variable->type);
    store_again(l, (Stored){value, input.globals.items}, value);
}

void lower_defaults(Lowering *l)
{
    lower_constants(l);
    FOR_EACH (variable, l->ast->inputs)
        lower_default(l, variable, false);
    FOR_EACH (variable, l->ast->idle_inputs)
        lower_default(l, variable, true);
}

static Flat read_input(Lowering *l, const Input *input, const Type *type)
{
    const Flat value = flat_new(l, input->globals.count);
    for (int i = 0; i < value.count; i++)
        value.leaves[i] = ir_read_global(&l->b, input->globals.items[i]);
    return type->kind == TYPE_IMAGE ? image_of(l, type, value.leaves[0]) : value;
}

/* The name that a default loads, if it is plain to see. */
static const char *literal_file(const Value *loaded)
{
    if (!value_is(loaded, OP_LOAD_IMAGE) && !value_is(loaded, OP_LOAD_SEQUENCE))
        return NULL;
    const Value *name = inst_arg(loaded->def, 0);
    return value_is_constant(name) ? name->text.bytes : NULL;
}

/* A default file is read only if the user named no other. */
static Flat lower_input(Lowering *l, Input *input, const Variable *variable)
{
    l->b.at = variable->at;
    if (!input->given || !input->has_default)
        return read_input(l, input, variable->type);
    Fork *fork = fork_open(l, ir_read_global(&l->b, input->given));
    const Flat given = read_input(l, input, variable->type);
    fork_switch(l, fork);
    const Flat fallback = lower_expr(l, variable->init);
    input->default_file = literal_file(fallback.leaves[0]);
    return fork_choose(l, fork, given, fallback);
}

void lower_initialization(Lowering *l)
{
    const AstProgram *ast = l->ast;
    lower_constants(l);
    for (int i = 0; i < ast->inputs.count; i++) {
        const Variable *variable = ast->inputs.items[i];
        introduce(l, variable, lower_input(l, &l->program->inputs.items[i], variable));
    }
    FOR_EACH (variable, ast->globals)
        lower_declaration(l, variable);
    lower_body(l, ast->initialize);
    for_each_global(l, store_global);
}
