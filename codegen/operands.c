/* codegen/operands.c: how types, constants and values are spelt in C. */
#include "codegen/emit.h"

#include <inttypes.h>
#include <math.h>

#define SPELT(enumerator) [enumerator] = #enumerator

const char *scalar_type(ValueType type)
{
    switch (type) {
    case TY_BOOL: return "flag";
    case TY_INT: return "integer";
    case TY_REAL: return "real";
    case TY_STRAND: return "strand";
    case TY_IMAGE: return "image";
    case TY_STENCIL: return "Stencil";
    default: return "sequence";
    }
}

/* An image never varies: see simple/ir.h. */
const char *c_type(Emitter *e, ValueType type, bool varying)
{
    return varying && type != TY_IMAGE ? FORMAT(e, "v%s", scalar_type(type)) : scalar_type(type);
}

const char *c_type_of(Emitter *e, const Value *v)
{
    return c_type(e, v->type, v->varying);
}

const char *type_constant(ValueType type)
{
    static const char *const names[] = {SPELT(TY_BOOL),    SPELT(TY_INT),    SPELT(TY_REAL),
                                        SPELT(TY_STRING),  SPELT(TY_STRAND), SPELT(TY_BOOLS),
                                        SPELT(TY_INTS),    SPELT(TY_REALS),  SPELT(TY_STRINGS),
                                        SPELT(TY_STRANDS), SPELT(TY_IMAGE)};
    return names[type];
}

const char *border_constant(Border border)
{
    static const char *const names[] = {SPELT(BORDER_NONE), SPELT(BORDER_CLAMP),
                                        SPELT(BORDER_MIRROR), SPELT(BORDER_WRAP),
                                        SPELT(BORDER_CONSTANT)};
    return names[border];
}

const char *kernel_constant(Kernel kernel)
{
    static const char *const names[] = {SPELT(KERNEL_TENT), SPELT(KERNEL_CTMR),
                                        SPELT(KERNEL_BSPLN3), SPELT(KERNEL_BSPLN5),
                                        SPELT(KERNEL_C4HEXIC)};
    return names[kernel];
}

const char *probe_constant(Emitter *e, const RtProbe *probe)
{
    return FORMAT(e, "(RtProbe){%s, %s, %d, {%d, %d, %d}}", kernel_constant(probe->kernel),
                  border_constant(probe->border), probe->component, probe->order[0],
                  probe->order[1], probe->order[2]);
}

const char *real_literal(Emitter *e, double real)
{
    const bool use_double = e->p->compiler->settings.use_double;
    const char *size = isnan(real) ? "REAL_NAN" : "REAL_INFINITY";
    if (isfinite(real)) {
        size = FORMAT(e, "%.*g", use_double ? 17 : 9, use_double ? fabs(real) : (float)fabs(real));
        size = FORMAT(e, "%s%s%s", size, strpbrk(size, ".e") ? "" : ".0", use_double ? "" : "f");
    }
    return signbit(real) ? FORMAT(e, "(-%s)", size) : size;
}

static const char *integer_literal(Emitter *e, int64_t integer)
{
    const bool long_int = e->p->compiler->settings.long_int;
    if (integer == (long_int ? INT64_MIN : INT32_MIN))
        return "INTEGER_MIN";
    return FORMAT(e, integer < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", integer,
                  long_int ? "L" : "");
}

/* An undefined value is zero, as its union is. */
static const char *literal(Emitter *e, const Value *v)
{
    switch (v->type) {
    case TY_BOOL: return truth(v->flag);
    case TY_INT: return integer_literal(e, v->integer);
    case TY_REAL: return real_literal(e, v->real);
    case TY_STRAND: return "0";
    case TY_STRING:
        if (v->text.length)
            return FORMAT(e, e->kernels ? "text%d" : "&text%d.sequence", v->id);
        return "(sequence)0";
    default: return FORMAT(e, "(%s)0", scalar_type(v->type));
    }
}

const char *operand(Emitter *e, const Value *v)
{
    if (value_is_literal(v))
        return literal(e, v);
    const char *name = variable(e, safe_name(e->p->arena, v->name, v->id));
    return e->by_lane && v->varying ? FORMAT(e, "%s_lane(%s, lane)", c_type_of(e, v), name) : name;
}

const char *arg(Emitter *e, const Inst *inst, int i)
{
    return operand(e, inst_arg(inst, i));
}

const char *operand_as(Emitter *e, const Value *v, bool varying)
{
    if (!varying || v->varying || v->type == TY_IMAGE)
        return operand(e, v);
    return FORMAT(e, "%s_splat(%s)", c_type(e, v->type, true), operand(e, v));
}

const char *operands_as(Emitter *e, const Inst *inst, int from, bool varying)
{
    Words words = {0};
    for (int i = from; i < inst->args.count; i++)
        LIST_PUSH(e->p->arena, words, operand_as(e, inst_arg(inst, i), varying));
    return join_words(e->p->arena, words);
}

const char *position(Emitter *e, const Inst *inst, int first, int dim)
{
    Words axes = {0};
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const Value *x = axis < dim ? inst_arg(inst, first + axis) : ir_real(e->p, 0);
        LIST_PUSH(e->p->arena, axes, operand_as(e, x, e->packets));
    }
    return join_words(e->p->arena, axes);
}

const char *array_operand(Emitter *e, const char *type, const char *items)
{
    if (!e->kernels)
        return FORMAT(e, "(%s[]){%s}", type, items);
    /* To some OpenCL compilers, a compound literal is in no address space. */
    const char *name = FORMAT(e, "array%d", ++e->masks);
    write_line(&e->out, "const %s %s[] = {%s};", type, name, items);
    return name;
}

void emit_definition(Emitter *e, const Value *v, const char *expression)
{
    write_line(&e->out, "const %s %s = %s;", c_type_of(e, v), operand(e, v), expression);
}

void define_results(Emitter *e, const Inst *inst, const char *array)
{
    for (int k = 0; k < inst->results.count; k++)
        emit_definition(e, inst->results.items[k], FORMAT(e, "%s[%d]", array, k));
}

void emit_declaration(Emitter *e, const Value *v)
{
    write_line(&e->out, "%s %s;", c_type_of(e, v), operand(e, v));
}
