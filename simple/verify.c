#include "simple/verify.h"

#include "simple/build.h"
#include "simple/print.h"

typedef struct {
    Program *program;
    Arena scratch;
    const Value **defined; /* by id */
    bool *visible;         /* by id */
    bool *stored;          /* by a global's index */
    Table functions;       /* each of the program's, to itself once it has been checked */
    const Function *function;
    const Inst *inst; /* being checked, or NULL */
    const char *fault;
    jmp_buf stop;
} Verifier;

static const char *value_name(Verifier *v, const Value *value)
{
    if (value_is_literal(value))
        return arena_format(&v->scratch, "a literal %s", ir_type_name(value->type));
    return arena_format(&v->scratch, "%s%%%d", value->name ? value->name : "", value->id);
}

static const char *describe_place(Verifier *v)
{
    if (!v->function)
        return "";
    if (!v->inst)
        return arena_format(&v->scratch, "in %s: ", v->function->name);
    const char *result = v->inst->results.count ? value_name(v, inst_result(v->inst)) : NULL;
    return arena_format(&v->scratch, "in %s, at %s%s%s: ", v->function->name, result ? result : "",
                        result ? " = " : "", prim_info[v->inst->op].name);
}

__attribute__((format(printf, 2, 3))) static _Noreturn void fail(Verifier *v, const char *format,
                                                                 ...)
{
    va_list args;
    va_start(args, format);
    const char *text = arena_vformat(&v->scratch, format, args);
    va_end(args);
    v->fault = arena_format(v->program->arena, "%s%s", describe_place(v), text);
    longjmp(v->stop, 1);
}

/* The message is made only if it is needed. */
#define REQUIRE(v, holds, ...) ((holds) ? (void)0 : fail(v, __VA_ARGS__))

/* ---- Single assignment and scope ---- */

static void define(Verifier *v, const Value *value)
{
    REQUIRE(v, value->id >= 0 && value->id < v->program->value_count, "%s has a bad id",
            value_name(v, value));
    REQUIRE(v, !v->defined[value->id], "%s is defined twice", value_name(v, value));
    v->defined[value->id] = value;
    v->visible[value->id] = true;
}

static void check_uses(Verifier *v, const Values *values)
{
    FOR_EACH (value, *values) {
        REQUIRE(v, value, "a value is missing");
        REQUIRE(v, !value->replacement, "%s has been replaced", value_name(v, value));
        if (value_is_literal(value))
            continue;
        const bool known = value->id >= 0 && value->id < v->program->value_count;
        REQUIRE(v, known && v->defined[value->id] == value && v->visible[value->id],
                "%s is not in scope", value_name(v, value));
    }
}

static void hide(Verifier *v, const Values *values)
{
    FOR_EACH (value, *values)
        v->visible[value->id] = false;
}

/* ---- Types ---- */

static void check_count(Verifier *v, const char *what, const Values *values, int count)
{
    REQUIRE(v, values->count == count, "%d %s, not %d", values->count, what, count);
}

static void check_type(Verifier *v, const Value *value, ValueType type)
{
    REQUIRE(v, value->type == type, "%s is %s, not %s", value_name(v, value),
            ir_type_name(value->type), ir_type_name(type));
}

/* The values from `first` on match `model`, one for one. */
static void check_alike(Verifier *v, const char *what, const Values *values, int first,
                        const Values *model)
{
    check_count(v, what, values, first + model->count);
    for (int i = 0; i < model->count; i++)
        check_type(v, values->items[first + i], model->items[i]->type);
}

static void check_one_result(Verifier *v, const Inst *inst, ValueType type)
{
    check_count(v, "results", &inst->results, 1);
    check_type(v, inst_result(inst), type);
}

/* `bound` is the first value that stood for the signature's capital, N, T or Q. */
static void check_letter(Verifier *v, char letter, const Value *value, const Value **bound)
{
    switch (letter) {
    case 'b': check_type(v, value, TY_BOOL); return;
    case 'i': check_type(v, value, TY_INT); return;
    case 'r': check_type(v, value, TY_REAL); return;
    case 's': check_type(v, value, TY_STRING); return;
    case 'm': check_type(v, value, TY_IMAGE); return;
    case 'a': check_type(v, value, TY_STRAND); return;
    case 'M': check_type(v, value, TY_BOOLS); return;
    case 'E':
        REQUIRE(v, *bound && type_is_sequence((*bound)->type), "only a sequence has items");
        check_type(v, value, type_of_item((*bound)->type));
        return;
    case 'N':
        REQUIRE(v, value->type == TY_INT || value->type == TY_REAL, "%s is not a number",
                value_name(v, value));
        break;
    case 'Q':
        REQUIRE(v, type_is_sequence(value->type) || value->type == TY_STRING,
                "%s is not a sequence", value_name(v, value));
        break;
    default: break;
    }
    if (!*bound)
        *bound = value;
    check_type(v, value, (*bound)->type);
}

/* One side of a signature, which ends at `>` or at the end of the text. */
static void check_side(Verifier *v, const char *what, const char *letters, const Values *values,
                       const Value **bound)
{
    if (*letters == '?')
        return;
    const int length = (int)strcspn(letters, ">");
    const bool repeats = memchr(letters, '*', (size_t)length) != NULL;
    const int fixed = repeats ? length - 2 : length;
    if (!repeats || values->count < fixed)
        check_count(v, what, values, fixed);
    for (int i = 0; i < values->count; i++)
        check_letter(v, letters[i < fixed ? i : fixed], values->items[i], bound);
}

static void check_signature(Verifier *v, const Inst *inst)
{
    const char *signature = prim_info[inst->op].signature;
    const Value *bound = NULL;
    check_side(v, "operands", signature, &inst->args, &bound);
    check_side(v, "results", strchr(signature, '>') + 1, &inst->results, &bound);
}

/* The values start with one for each state variable, and have `extra` bools after them. */
static void check_state(Verifier *v, const char *what, const Values *values, int extra)
{
    const Program *p = v->program;
    check_count(v, what, values, p->strand.state.count + extra);
    for (int i = 0; i < values->count; i++)
        check_type(v, values->items[i],
                   i < p->strand.state.count ? p->strand.state.items[i]->type : TY_BOOL);
}

/* ---- What instructions refer to ---- */

static void check_global(Verifier *v, const Global *global)
{
    const Program *p = v->program;
    REQUIRE(v, global, "a global is missing");
    REQUIRE(v,
            global->index >= 0 && global->index < p->globals.count &&
                p->globals.items[global->index] == global,
            "global %s is not at its index", global->name);
}

static void check_state_var(Verifier *v, const StateVar *var)
{
    const Program *p = v->program;
    REQUIRE(v, var, "a state variable is missing");
    REQUIRE(v,
            var->index >= 0 && var->index < p->strand.state.count &&
                p->strand.state.items[var->index] == var,
            "state variable %s is not at its index", var->name);
}

static const void *function_mark(const Verifier *v, const Function *f)
{
    return table_get(&v->functions, &f, sizeof(Function *));
}

static void check_reference(Verifier *v, const Function *f, FunctionKind kind)
{
    REQUIRE(v, f, "a function is missing");
    REQUIRE(v, function_mark(v, f), "%s is not one of the program's functions", f->name);
    REQUIRE(v, f->kind == kind, "%s is the wrong kind of function", f->name);
    REQUIRE(v, kind != FUNCTION_HELPER || function_mark(v, f) == f,
            "helper %s does not come before its caller", f->name);
}

/* ---- The rules of single primitives ---- */

static void check_loop(Verifier *v, const Inst *loop)
{
    const Block *body = loop->blocks[0];
    check_alike(v, "operands", &loop->args, LOOP_FIRST_INITIAL, &loop->results);
    check_alike(v, "parameters", &body->params, LOOP_FIRST_CARRIED, &loop->results);
    check_alike(v, "yields", &body->yields, LOOP_FIRST_CARRIED, &loop->results);
    check_type(v, inst_arg(loop, 0), TY_INT);
    check_type(v, inst_arg(loop, 1), TY_INT);
    check_type(v, body->params.items[0], TY_INT);
    check_type(v, body->yields.items[0], TY_BOOL);
}

static void check_store(Verifier *v, const Inst *store)
{
    const Program *p = v->program;
    const Global *global = store->attr.global;
    check_global(v, global);
    check_type(v, inst_arg(store, 0), global->type);
    if (global->changes)
        return;
    const Function *f = v->function;
    REQUIRE(v, f == p->defaults || f == p->before_load || f == p->initialize,
            "%s is stored after the initialization, but is not marked as changing", global->name);
    if (global->input)
        return;
    REQUIRE(v, !store->parent->owner, "%s is stored inside an `if` or a loop", global->name);
    REQUIRE(v, !v->stored[global->index], "%s is stored twice", global->name);
    v->stored[global->index] = true;
}

static void check_probe(Verifier *v, const Inst *inst)
{
    const ProbeInfo *probe = &inst->attr.probe;
    REQUIRE(v, probe->dim >= 1 && probe->dim <= MAX_DIM, "the image has %d axes", probe->dim);
    const bool filled = inst->op != OP_INSIDE && probe->leaf.border == BORDER_CONSTANT;
    check_count(v, "operands", &inst->args, 1 + probe->dim + filled);
    if (inst->op == OP_INSIDE)
        return;
    for (int i = 0; inst->op == OP_VOXEL && i < inst->args.count; i++)
        check_type(v, inst_arg(inst, i), i == 0 ? TY_IMAGE : i <= probe->dim ? TY_INT : TY_REAL);
    REQUIRE(v, probe->leaf.component >= 0 && probe->leaf.component < probe->components,
            "the image has no component %d", probe->leaf.component);
    for (int axis = 0; axis < MAX_DIM; axis++)
        REQUIRE(v, axis < probe->dim ? probe->leaf.order[axis] >= 0 : !probe->leaf.order[axis],
                "a bad order of derivative on axis %d", axis);
}

static void check_block_map(Verifier *v, const Inst *inst)
{
    check_reference(v, inst->callee, FUNCTION_HELPER);
    const Block *test = inst->callee->body;
    REQUIRE(v, inst->args.count >= 1, "the image is missing");
    check_type(v, inst_arg(inst, 0), TY_IMAGE);
    const Values captured = {inst->args.items + 1, inst->args.count - 1, 0};
    check_alike(v, "parameters in the test", &test->params, 2, &captured);
    check_type(v, test->params.items[0], TY_REAL);
    check_type(v, test->params.items[1], TY_REAL);
    check_count(v, "yields in the test", &test->yields, 1);
    check_type(v, test->yields.items[0], TY_BOOL);
}

static void check_grid(Verifier *v, const Inst *inst)
{
    const int dim = grid_dim(inst);
    check_count(v, "operands", &inst->args, dim * (dim + 2));
    for (int i = 0; i < inst->args.count; i++)
        check_type(v, inst_arg(inst, i), i < dim ? TY_INT : TY_REAL);
}

static void check_sink(Verifier *v, const Inst *stage, const Values *items)
{
    switch (stage->attr.stage.sink) {
    case SINK_IMAGE:
        FOR_EACH (item, *items)
            check_type(v, item, TY_REAL);
        check_one_result(v, stage, TY_IMAGE);
        break;
    case SINK_SEQUENCE:
        FOR_EACH (item, *items)
            check_one_result(v, stage, type_of_sequence(item->type));
        break;
    case SINK_REDUCTION: check_alike(v, "results", &stage->results, 0, items); break;
    case SINK_OUTPUTS: check_count(v, "results", &stage->results, 0); break;
    case SINK_HISTOGRAM:
        REQUIRE(v, items->count <= 2, "it has more than a bin and a weight");
        for (int k = 0; k < items->count; k++)
            check_type(v, items->items[k], k ? TY_REAL : TY_INT);
        check_one_result(v, stage, items->count == 2 ? TY_REALS : TY_INTS);
        break;
    }
}

static void check_stage(Verifier *v, const Inst *stage)
{
    if (stage->callee)
        check_reference(v, stage->callee, FUNCTION_STAGE);
    const Block *body = stage_body(stage);
    const Values captured = {body->params.items + MAX_DIM, body->params.count - MAX_DIM, 0};
    check_alike(v, "operands", &stage->args, STAGE_FIRST_CAPTURED, &captured);
    for (int axis = 0; axis < MAX_DIM; axis++) {
        check_type(v, inst_arg(stage, axis), TY_INT);
        check_type(v, body->params.items[axis], TY_INT);
    }
    check_type(v, inst_arg(stage, STAGE_TARGET),
               stage->attr.stage.sink == SINK_IMAGE ? TY_IMAGE : TY_INT);
    check_type(v, body->yields.items[0], TY_BOOL);
    const Values items = stage_items(stage);
    REQUIRE(v, items.count > 0, "it has no items");
    FOR_EACH (item, items)
        REQUIRE(v, item->type <= TY_REAL, "%s cannot be an item", value_name(v, item));
    check_sink(v, stage, &items);
}

static void check_own_rule(Verifier *v, const Inst *inst)
{
    switch (inst->op) {
    case OP_IF:
        for (int arm = 0; arm < 2; arm++) {
            check_count(v, "parameters", &inst->blocks[arm]->params, 0);
            check_alike(v, "yields", &inst->blocks[arm]->yields, 0, &inst->results);
        }
        break;
    case OP_LOOP: check_loop(v, inst); break;
    case OP_STAGE: check_stage(v, inst); break;
    case OP_GRID: check_grid(v, inst); break;
    case OP_CALL:
        check_reference(v, inst->callee, FUNCTION_HELPER);
        check_alike(v, "operands", &inst->args, 0, &inst->callee->body->params);
        check_alike(v, "results", &inst->results, 0, &inst->callee->body->yields);
        break;
    case OP_EIGEN:
        REQUIRE(v, inst->args.count == 3 || inst->args.count == 6, "the matrix is not 2x2 or 3x3");
        check_count(v, "results", &inst->results, 2 * inst->args.count);
        break;
    case OP_EQUAL:
        REQUIRE(v, inst_arg(inst, 0)->type <= TY_STRING, "these cannot be compared");
        break;
    case OP_GLOBAL:
        check_global(v, inst->attr.global);
        check_one_result(v, inst, inst->attr.global->type);
        break;
    case OP_STORE: check_store(v, inst); break;
    case OP_LOAD_IMAGE:
    case OP_LOAD_SEQUENCE: REQUIRE(v, inst->attr.file_type, "the file has no type"); break;
    case OP_INSIDE:
    case OP_VOXEL:
    case OP_PROBE: check_probe(v, inst); break;
    case OP_BLOCK_MAP: check_block_map(v, inst); break;
    case OP_PRINT:
        FOR_EACH (arg, inst->args)
            REQUIRE(v, arg->type <= TY_STRING, "%s cannot be printed", value_name(v, arg));
        break;
    case OP_SPHERE:
        check_count(v, "operands", &inst->args, v->program->strand.position.count + 1);
        check_one_result(v, inst, TY_STRANDS);
        break;
    case OP_NEIGHBOUR:
        check_state_var(v, inst->attr.state);
        REQUIRE(v, inst->attr.state->shared, "%s is not shared", inst->attr.state->name);
        check_one_result(v, inst, inst->attr.state->type);
        break;
    case OP_SPAWN: check_state(v, "operands", &inst->args, 0); break;
    case OP_REDUCE:
        check_reference(v, inst->callee, FUNCTION_REDUCER);
        if (inst->callee->reduction == REDUCE_LIST)
            check_one_result(v, inst, type_of_sequence(inst->callee->body->yields.items[0]->type));
        else
            check_alike(v, "results", &inst->results, 0, &inst->callee->body->yields);
        break;
    default: break;
    }
}

static bool chooses_image(const Inst *inst)
{
    if (inst->op != OP_IF && inst->op != OP_LOOP && inst->op != OP_SELECT && inst->op != OP_PICK)
        return false;
    FOR_EACH (result, inst->results)
        if (result->type == TY_IMAGE)
            return true;
    return false;
}

static bool may_stand_in(const Program *p, const Function *f, const Inst *inst)
{
    switch (inst->op) {
    case OP_STORE:
    case OP_LOAD_IMAGE:
    case OP_LOAD_SEQUENCE:
    case OP_STAGE:
    case OP_GRID:
    case OP_BLUR:
    case OP_PREFILTER:
    case OP_KEEP_IMAGES:
    case OP_BLOCK_MAP:
    case OP_REDUCE:
    case OP_STABILIZE_ALL:
    case OP_KILL_ALL: return block_is_global(inst->parent);
    case OP_GLOBAL: return f->kind != FUNCTION_HELPER;
    case OP_SPHERE:
    case OP_SPAWN: return f->kind != FUNCTION_GLOBAL;
    case OP_LEAP: return f == p->strand.update && !p->strand.stepped;
    default:
        return !chooses_image(inst) || f->kind == FUNCTION_HELPER || block_is_global(inst->parent);
    }
}

/* ---- Instructions, blocks and functions ---- */

static void check_block(Verifier *v, const Block *block, const Inst *owner);

static void check_inst(Verifier *v, const Inst *inst)
{
    check_uses(v, &inst->args);
    const bool has_body = inst->op == OP_LOOP || (inst->op == OP_STAGE && !inst->callee);
    const int blocks = inst->op == OP_IF ? 2 : has_body;
    for (int i = 0; i < 2; i++) {
        REQUIRE(v, (inst->blocks[i] != NULL) == (i < blocks), "it must have %d blocks", blocks);
        if (inst->blocks[i])
            check_block(v, inst->blocks[i], inst);
    }
    FOR_EACH (result, inst->results) {
        REQUIRE(v, result->kind == VALUE_RESULT && result->def == inst,
                "%s does not point to its instruction", value_name(v, result));
        define(v, result);
    }
    if (inst->op == OP_STENCIL || inst->op == OP_FETCH || inst->op == OP_PACKED ||
        inst->op == OP_COLUMNS || inst->op == OP_PROBE_ANY || op_is(inst->op, PATCHING))
        return; /* their shapes are private to codegen/ */
    check_signature(v, inst);
    check_own_rule(v, inst);
    REQUIRE(v, may_stand_in(v->program, v->function, inst), "it cannot stand in this function");
}

static void check_block(Verifier *v, const Block *block, const Inst *owner)
{
    REQUIRE(v, block->owner == owner && block->function == v->function,
            "a block does not point to its owner and function");
    FOR_EACH (param, block->params) {
        REQUIRE(v, param->kind == VALUE_PARAM && param->block == block,
                "%s does not point to its block", value_name(v, param));
        define(v, param);
    }
    const Inst *previous = NULL;
    for (const Inst *inst = block->first; inst; previous = inst, inst = inst->next) {
        v->inst = inst;
        REQUIRE(v, inst->parent == block && inst->previous == previous, "its links are broken");
        check_inst(v, inst);
    }
    v->inst = owner;
    REQUIRE(v, block->last == previous, "a block does not point to its last instruction");
    check_uses(v, &block->yields);
    hide(v, &block->params);
    for (const Inst *inst = block->first; inst; inst = inst->next)
        hide(v, &inst->results);
}

static void check_interface(Verifier *v, const Function *f)
{
    const Values *params = &f->body->params;
    const Values *yields = &f->body->yields;
    switch (f->kind) {
    case FUNCTION_GLOBAL:
        check_count(v, "parameters", params, 0);
        check_count(v, "yields", yields, 0);
        break;
    case FUNCTION_CREATE:
        check_count(v, "parameters", params, v->program->strand.iterators.count);
        FOR_EACH (param, *params)
            check_type(v, param, TY_INT);
        check_state(v, "yields", yields, 0);
        break;
    case FUNCTION_METHOD:
    case FUNCTION_STABILIZE:
        check_state(v, "parameters", params, 0);
        check_state(v, "yields", yields, f->kind == FUNCTION_METHOD ? 2 : 0);
        break;
    case FUNCTION_REDUCER:
        check_state(v, "parameters", params, 0);
        check_count(v, "yields", yields, 1);
        break;
    case FUNCTION_STAGE: break; /* its instruction checks it */
    case FUNCTION_HELPER:
        REQUIRE(v, block_effect(f->body) <= f->effect, "it does more than its `effect` admits");
        break;
    }
}

static void mark_function(Verifier *v, Function *f, void *mark)
{
    *table_place(&v->scratch, &v->functions, &f, sizeof(Function *)) = mark;
}

static void check_functions(Verifier *v)
{
    const Program *p = v->program;
    FOR_EACH (f, p->functions)
        mark_function(v, f, v);
    const struct {
        const Function *function;
        FunctionKind kind;
    } roles[] = {
        {p->defaults, FUNCTION_GLOBAL},      {p->before_load, FUNCTION_GLOBAL},
        {p->initialize, FUNCTION_GLOBAL},    {p->refresh, FUNCTION_GLOBAL},
        {p->global_start, FUNCTION_GLOBAL},  {p->global_update, FUNCTION_GLOBAL},
        {p->strand.create, FUNCTION_CREATE}, {p->strand.start, FUNCTION_METHOD},
        {p->strand.update, FUNCTION_METHOD}, {p->strand.stabilize, FUNCTION_STABILIZE},
    };
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (roles[i].function)
            check_reference(v, roles[i].function, roles[i].kind);
    FOR_EACH (f, p->functions) {
        v->function = f;
        REQUIRE(v, function_mark(v, f) != f, "it is listed twice");
        check_block(v, f->body, NULL);
        check_interface(v, f);
        mark_function(v, f, f);
    }
}

/* Everything that the runtime's tables will refer to. */
static void check_slots(Verifier *v)
{
    const Program *p = v->program;
    for (int i = 0; i < p->globals.count; i++)
        REQUIRE(v, p->globals.items[i]->index == i, "global %d has another index", i);
    for (int i = 0; i < p->strand.state.count; i++)
        REQUIRE(v, p->strand.state.items[i]->index == i, "state variable %d has another index", i);
    FOR_EACH (var, p->strand.position)
        check_state_var(v, var);
    FOR_EACH (output, p->outputs) {
        FOR_EACH (var, output.state)
            check_state_var(v, var);
        FOR_EACH (global, output.globals)
            check_global(v, global);
    }
    FOR_EACH (input, p->inputs) {
        for (int i = 0; i < input.globals.count; i++) {
            check_global(v, input.globals.items[i]);
            REQUIRE(v, input.globals.items[i]->index == input.globals.items[0]->index + i,
                    "the globals of input %s are not neighbours", input.name);
        }
        if (input.given)
            check_global(v, input.given);
    }
    FOR_EACH (iterator, p->strand.iterators) {
        check_global(v, iterator.count);
        if (iterator.first)
            check_global(v, iterator.first);
    }
    FOR_EACH (image, p->images)
        check_global(v, image.global);
}

static void check_until_fault(Verifier *v)
{
    if (setjmp(v->stop))
        return;
    check_slots(v);
    check_functions(v);
}

const char *ir_verify(Program *p)
{
    Verifier v = {.program = p};
    v.defined = NEW_ARRAY(&v.scratch, const Value *, (size_t)p->value_count);
    v.visible = NEW_ARRAY(&v.scratch, bool, (size_t)p->value_count);
    v.stored = NEW_ARRAY(&v.scratch, bool, (size_t)p->globals.count);
    check_until_fault(&v);
    arena_free(&v.scratch);
    return v.fault;
}
