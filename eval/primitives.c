/* eval/primitives.c: what each primitive means. The switch has no default, so a new row of
 * simple/prims.def draws a warning until it is given a meaning here. */
#include "eval/machine.h"
#include "runtime/image/image.h"
#include "runtime/services.h"

#include <math.h>

/* Single precision is double precision rounded after each step, which for + - * / and sqrt gives
 * the very same number. */
static Datum real(const Machine *m, double x)
{
    return DATUM(real, m->program->compiler->settings.use_double ? x : (float)x);
}

/* Callers compute without a sign, where C lets arithmetic wrap. */
static Datum integer(const Machine *m, uint64_t n)
{
    return DATUM(integer, m->program->compiler->settings.long_int ? (int64_t)n : (int32_t)n);
}

static Datum boolean(bool flag)
{
    return DATUM(flag, flag);
}

static double fused(bool doubles, double x, double y, double z)
{
    return doubles ? fma(x, y, z) : fmaf((float)x, (float)y, (float)z);
}

static uint64_t quotient(int64_t a, int64_t b)
{
    if (b == 0)
        return 0;
    return b == -1 ? -(uint64_t)a : (uint64_t)(a / b);
}

static int64_t saturate(const Machine *m, double x)
{
    const int64_t most = largest_int(m->program);
    const int64_t least = -most - 1;
    if (isnan(x))
        return 0;
    if (x >= (double)most)
        return most;
    return x <= (double)least ? least : (int64_t)x;
}

static bool less(ValueType type, Datum a, Datum b)
{
    return type == TY_INT ? a.integer < b.integer : a.real < b.real;
}

static bool same_text(const RtSequence *a, const RtSequence *b)
{
    const int64_t length = rt_length(a);
    return length == rt_length(b) && (!length || !memcmp(a->items, b->items, (size_t)length));
}

static bool equal(ValueType type, Datum a, Datum b)
{
    switch (type) {
    case TY_BOOL: return a.flag == b.flag;
    case TY_REAL: return a.real == b.real;
    case TY_STRING: return same_text(a.sequence, b.sequence);
    default: return a.integer == b.integer;
    }
}

static Datum pick(Machine *m, const Inst *inst, int64_t index)
{
    const bool exists = index >= 0 && index < inst->args.count - 1;
    return machine_arg(m, inst, exists ? 1 + (int)index : 1);
}

/* The null image, which stands where a path has loaded none, has no samples and no extent. */
static const RtImage *header(Datum image)
{
    static const RtImage null_image;
    return image.image ? image.image : &null_image;
}

static bool inside(Machine *m, const Inst *inst, const RtImage *image)
{
    const int support = kernel_support(inst->attr.probe.leaf.kernel);
    for (int axis = 0; axis < inst->args.count - 1; axis++) {
        const double x = machine_arg(m, inst, 1 + axis).real;
        if (!(support - 1 < x && x < (double)(image->size[axis] - support)))
            return false;
    }
    return true;
}

static int block_byte(const RtSequence *map, int64_t index)
{
    return index >= 0 && index < rt_length(map) ? ((const uint8_t *)map->items)[index] : 0;
}

static bool needs_host(Op op)
{
    return prim_info[op].flags & (READS | EFFECT);
}

/* A choice needs only the operand that it makes, and the host sees unknown operands for itself. */
static bool lacks_operands(Machine *m, const Inst *inst)
{
    if (needs_host(inst->op))
        return false;
    const int needed = inst->op == OP_SELECT || inst->op == OP_PICK ? 1 : inst->args.count;
    for (int i = 0; i < needed; i++)
        if (!machine_arg(m, inst, i).known)
            return true;
    return false;
}

Datum machine_apply(Machine *m, const Inst *inst)
{
    if (lacks_operands(m, inst))
        return DATUM_UNKNOWN;
    const int count = inst->args.count;
    const Datum a = count > 0 ? machine_arg(m, inst, 0) : DATUM_ZERO;
    const Datum b = count > 1 ? machine_arg(m, inst, 1) : DATUM_ZERO;
    const ValueType type = count > 0 ? inst_arg(inst, 0)->type : TY_BOOL;
    const bool ints = type == TY_INT;
    const bool doubles = m->program->compiler->settings.use_double;
    const uint64_t i = (uint64_t)a.integer;
    const uint64_t j = (uint64_t)b.integer;
    const double x = a.real;
    const double y = b.real;
    const int row = inst->attr.entry.row;
    const int column = inst->attr.entry.column;

    switch (inst->op) {
    case OP_ADD: return ints ? integer(m, i + j) : real(m, x + y);
    case OP_SUB: return ints ? integer(m, i - j) : real(m, x - y);
    case OP_MUL: return ints ? integer(m, i * j) : real(m, x * y);
    case OP_NEG: return ints ? integer(m, -i) : real(m, -x);
    case OP_ABS: return ints ? integer(m, a.integer < 0 ? -i : i) : real(m, fabs(x));
    case OP_MIN: return less(type, b, a) ? b : a;
    case OP_MAX: return less(type, a, b) ? b : a;
    case OP_DIV: return real(m, x / y);
    case OP_QUOT: return integer(m, quotient(a.integer, b.integer));
    case OP_REM: return integer(m, i - quotient(a.integer, b.integer) * j);
    case OP_TO_REAL: return real(m, doubles ? (double)a.integer : (float)a.integer);
    case OP_TO_INT:
    case OP_TO_INDEX: return DATUM(integer, saturate(m, x));
    case OP_RANDOM: return real(m, random_real(a.integer, b.integer));
    case OP_FMA: return real(m, fused(doubles, x, y, machine_arg(m, inst, 2).real));

    case OP_FLOOR: return real(m, floor(x));
    case OP_CEIL: return real(m, ceil(x));
    case OP_TRUNC: return real(m, trunc(x));
    case OP_ROUND: return real(m, round(x));
    case OP_SQRT: return real(m, sqrt(x));
    case OP_EXP: return real(m, exp(x));
    case OP_LOG: return real(m, log(x));
    case OP_LOG2: return real(m, log2(x));
    case OP_LOG10: return real(m, log10(x));
    case OP_SIN: return real(m, sin(x));
    case OP_COS: return real(m, cos(x));
    case OP_TAN: return real(m, tan(x));
    case OP_ASIN: return real(m, asin(x));
    case OP_ACOS: return real(m, acos(x));
    case OP_ATAN: return real(m, atan(x));
    case OP_SINH: return real(m, sinh(x));
    case OP_COSH: return real(m, cosh(x));
    case OP_TANH: return real(m, tanh(x));
    case OP_CBRT: return real(m, cbrt(x));
    case OP_ERF: return real(m, erf(x));
    case OP_ERFC: return real(m, erfc(x));
    case OP_ATAN2: return real(m, atan2(x, y));
    case OP_POW: return real(m, pow(x, y));
    case OP_FMOD: return real(m, fmod(x, y));

    case OP_LESS: return boolean(less(type, a, b));
    case OP_LESS_EQUAL: return boolean(less(type, a, b) || equal(type, a, b));
    case OP_EQUAL: return boolean(equal(type, a, b));
    case OP_NOT: return boolean(!a.flag);
    case OP_AND: return boolean(a.flag && b.flag);
    case OP_OR: return boolean(a.flag || b.flag);
    case OP_SELECT: return a.flag ? b : machine_arg(m, inst, 2);
    case OP_PICK: return pick(m, inst, a.integer);

    case OP_LENGTH: return integer(m, (uint64_t)rt_length(a.sequence));
    case OP_ITEM: return machine_item(m, inst);
    case OP_APPEND: return machine_append(m, inst);
    case OP_CONCAT: return machine_concat(m, inst);
    case OP_REPLACE: return machine_replace(m, inst);

    case OP_IMAGE_SIZE: return DATUM(integer, header(a)->size[row]);
    case OP_IMAGE_ORIGIN: return real(m, header(a)->origin[row]);
    case OP_IMAGE_AXIS: return real(m, header(a)->axes[row][column]);
    case OP_IMAGE_TO_INDEX: return real(m, header(a)->to_index[row][column]);
    case OP_INSIDE: return boolean(inside(m, inst, header(a)));
    case OP_BLOCK_BYTE: return DATUM(integer, block_byte(a.sequence, b.integer));

    case OP_CHECK:
        if (a.known && a.flag)
            return DATUM_ZERO;
        break;

    /* The host's business. */
    case OP_GLOBAL:
    case OP_STORE:
    case OP_LOAD_IMAGE:
    case OP_LOAD_SEQUENCE:
    case OP_PROBE:
    case OP_VOXEL:
    case OP_COMPONENT:
    case OP_GRID:
    case OP_BLUR:
    case OP_PREFILTER:
    case OP_STAGE:
    case OP_KEEP_IMAGES:
    case OP_BLOCK_MAP:
    case OP_LEAP:
    case OP_PRINT:
    case OP_COUNT:
    case OP_SPHERE:
    case OP_NEIGHBOUR:
    case OP_SPAWN:
    case OP_REDUCE:
    case OP_STABILIZE_ALL:
    case OP_KILL_ALL:
    /* These two are expanded first, and only the emitter makes the others: no host knows them. */
    case OP_EIGEN:
    case OP_LOOKUP:
    case OP_TILE:
    case OP_VOXEL_PATCH:
    case OP_PROBE_PATCHES:
    case OP_PATCH_ITEM:
    case OP_IN_PLACE:
    case OP_CORNERS:
    case OP_STENCIL:
    case OP_PROBE_ANY:
    case OP_PACKED:
    case OP_UNPACK:
    case OP_COLUMNS:
    case OP_FETCH: break;

    /* These have code to run, which is for machine_run. */
    case OP_IF:
    case OP_LOOP:
    case OP_CALL: return DATUM_UNKNOWN;
    }
    return m->host(m, inst);
}
