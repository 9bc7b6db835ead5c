/* frontend/rules.c: the typing rules that frontend/builtins.def names. */
#include "frontend/overloads.h"

static Shape shape_join(Overload *o, Shape first, Shape second)
{
    if (first.rank + second.rank > LIMIT_RANK) {
        o->too_many_axes = true;
        return first;
    }
    return shape_append(first, second);
}

static const Type *arg(const Overload *o, int i)
{
    return o->args.items[i]->type;
}

static Shape shape(const Overload *o, int i)
{
    return arg(o, i)->shape;
}

static int rank(const Overload *o, int i)
{
    return arg(o, i)->shape.rank;
}

static bool all_of_kind(const Overload *o, int count, TypeKind kind)
{
    FOR_EACH (e, o->args)
        if (e->type->kind != kind)
            return false;
    return o->args.count == count;
}

/* Proposes `count` parameters of one type. */
static bool takes(Overload *o, int count, const Type *type)
{
    for (int i = 0; i < count; i++)
        o->params[i] = type;
    return o->args.count == count;
}

static bool takes_ints(Overload *o, int count)
{
    return all_of_kind(o, count, TYPE_INT) && takes(o, count, &type_int);
}

/* Proposes the arguments as they are, if the first is of this kind. */
static bool takes_kind(Overload *o, int count, TypeKind kind)
{
    if (o->args.count != count)
        return false;
    for (int i = 0; i < count; i++)
        o->params[i] = arg(o, i);
    return arg(o, 0)->kind == kind;
}

/* Proposes `count` tensors or fields, with reals for ints. */
static bool takes_numbers(Overload *o, int count)
{
    if (o->args.count != count)
        return false;
    for (int i = 0; i < count; i++) {
        const Type *t = o->params[i] = arg(o, i)->kind == TYPE_INT ? &type_real : arg(o, i);
        if (t->kind != TYPE_TENSOR && t->kind != TYPE_FIELD)
            return false;
    }
    return true;
}

static bool takes_tensors(Overload *o, int count)
{
    for (int i = 0; i < o->args.count; i++)
        if (arg(o, i)->kind == TYPE_FIELD)
            return false;
    return takes_numbers(o, count);
}

static bool is_square(Shape s, int most)
{
    return s.rank == 2 && s.sizes[0] == s.sizes[1] && s.sizes[0] <= most;
}

static int claimed_continuity(const Type *field)
{
    return field->continuity + field->leeway;
}

static const Type *field_of(Overload *o, int continuity, int claimed, int dim, Shape range)
{
    Type t = {TYPE_FIELD, range, .dim = dim, .continuity = continuity,
              .leeway = claimed - continuity};
    return arena_copy(o->arena, &t, 1, sizeof t);
}

/* A tensor; or, if any argument is a field, a field as smooth as the least smooth of them. */
static const Type *pointwise(Overload *o, Shape range)
{
    int dim = 0, continuity = CONTINUITY_ANY, claimed = CONTINUITY_ANY;
    FOR_EACH (e, o->args) {
        const Type *t = e->type;
        if (t->kind != TYPE_FIELD)
            continue;
        if (dim && t->dim != dim)
            return NULL;
        dim = t->dim;
        continuity = t->continuity < continuity ? t->continuity : continuity;
        claimed = claimed_continuity(t) < claimed ? claimed_continuity(t) : claimed;
    }
    return dim ? field_of(o, continuity, claimed, dim, range) : type_tensor(o->arena, range);
}

/* The same, where older compilers take the result to be as smooth as the left side. */
static const Type *pointwise_from_left(Overload *o, Shape range)
{
    const Type *t = pointwise(o, range);
    if (!t || arg(o, 0)->kind != TYPE_FIELD)
        return t;
    return field_of(o, t->continuity, claimed_continuity(arg(o, 0)), t->dim, range);
}

const Type *overload_stack(Overload *o)
{
    const Type *t = pointwise(o, shape_join(o, (Shape){1, {o->args.count}}, shape(o, 0)));
    return o->too_many_axes ? NULL : t;
}

/* Arithmetic */

static const Type *rule_sum(Overload *o)
{
    if (takes_ints(o, 2))
        return &type_int;
    bool fits = takes_numbers(o, 2) && shape_equal(shape(o, 0), shape(o, 1));
    return fits ? pointwise(o, shape(o, 0)) : NULL;
}

static const Type *rule_product(Overload *o)
{
    if (takes_ints(o, 2))
        return &type_int;
    if (!takes_numbers(o, 2) || (rank(o, 0) > 0 && rank(o, 1) > 0))
        return NULL;
    return pointwise(o, shape(o, rank(o, 0) == 0));
}

static const Type *rule_quotient(Overload *o)
{
    if (takes_ints(o, 2))
        return &type_int;
    return takes_numbers(o, 2) && rank(o, 1) == 0 ? pointwise_from_left(o, shape(o, 0)) : NULL;
}

static const Type *rule_remainder(Overload *o)
{
    return takes_ints(o, 2) ? &type_int : NULL;
}

static const Type *rule_power(Overload *o)
{
    if (!takes_numbers(o, 2) || rank(o, 0) > 0)
        return NULL;
    bool whole = arg(o, 1)->kind == TYPE_INT || arg(o, 0)->kind == TYPE_FIELD;
    o->params[1] = whole ? &type_int : &type_real;
    return o->params[0];
}

static const Type *rule_negation(Overload *o)
{
    return takes_ints(o, 1) || takes_numbers(o, 1) ? o->params[0] : NULL;
}

static const Type *rule_norm(Overload *o)
{
    if (takes_ints(o, 1))
        return &type_int;
    return takes_numbers(o, 1) ? pointwise(o, (Shape){0}) : NULL;
}

static const Type *rule_abs(Overload *o)
{
    return rule_negation(o) && rank(o, 0) == 0 ? o->params[0] : NULL;
}

static const Type *rule_join(Overload *o)
{
    return takes(o, 2, &type_string) ? &type_string : NULL;
}

/* Logic and comparison */

static const Type *rule_not(Overload *o)
{
    return takes(o, 1, &type_bool) ? &type_bool : NULL;
}

static const Type *rule_logic(Overload *o)
{
    return takes(o, 2, &type_bool) ? &type_bool : NULL;
}

static const Type *rule_extremum(Overload *o)
{
    return takes_ints(o, 2) || takes(o, 2, &type_real) ? o->params[0] : NULL;
}

static const Type *rule_order(Overload *o)
{
    return rule_extremum(o) ? &type_bool : NULL;
}

static const Type *rule_equality(Overload *o)
{
    if (all_of_kind(o, 2, TYPE_BOOL) || all_of_kind(o, 2, TYPE_STRING))
        return takes(o, 2, arg(o, 0)) ? &type_bool : NULL;
    return rule_order(o);
}

/* Linear algebra */

/* Sums over the last `axes` axes of the first argument and the first of the second. */
static bool contracts(Overload *o, int axes, Shape *result)
{
    if (!takes_numbers(o, 2) || arg(o, 0)->kind == TYPE_INT || arg(o, 1)->kind == TYPE_INT)
        return false;
    Shape left = shape(o, 0), right = shape(o, 1);
    int kept = left.rank - axes;
    if (kept < 0 || right.rank < axes ||
        !shape_equal(shape_slice(left, kept, left.rank), shape_slice(right, 0, axes)))
        return false;
    *result = shape_join(o, shape_slice(left, 0, kept), shape_slice(right, axes, right.rank));
    return true;
}

static const Type *rule_outer(Overload *o)
{
    Shape result;
    return contracts(o, 0, &result) ? pointwise_from_left(o, result) : NULL;
}

static const Type *rule_dot(Overload *o)
{
    Shape result;
    return contracts(o, 1, &result) ? pointwise_from_left(o, result) : NULL;
}

static const Type *rule_double_dot(Overload *o)
{
    Shape result;
    return contracts(o, 2, &result) ? pointwise(o, result) : NULL;
}

static const Type *rule_modulate(Overload *o)
{
    bool fits = takes_numbers(o, 2) && rank(o, 0) == 1 && shape_equal(shape(o, 0), shape(o, 1));
    return fits ? pointwise(o, shape(o, 0)) : NULL;
}

static const Type *rule_cross(Overload *o)
{
    if (!rule_modulate(o) || shape(o, 0).sizes[0] > 3)
        return NULL;
    return pointwise(o, shape(o, 0).sizes[0] == 3 ? shape(o, 0) : (Shape){0});
}

static const Type *rule_normalize(Overload *o)
{
    return takes_numbers(o, 1) ? o->params[0] : NULL;
}

static const Type *rule_trace(Overload *o)
{
    if (!takes_numbers(o, 1) || rank(o, 0) < 2)
        return NULL;
    int kept = rank(o, 0) - 2;
    if ((kept > 0 && arg(o, 0)->kind != TYPE_FIELD) ||
        !is_square(shape_slice(shape(o, 0), kept, kept + 2), LIMIT_WIDTH))
        return NULL;
    return pointwise(o, shape_slice(shape(o, 0), 0, kept));
}

static const Type *rule_transpose(Overload *o)
{
    if (!takes_numbers(o, 1) || rank(o, 0) != 2)
        return NULL;
    return pointwise(o, (Shape){2, {shape(o, 0).sizes[1], shape(o, 0).sizes[0]}});
}

static const Type *rule_det(Overload *o)
{
    if (!takes_numbers(o, 1))
        return NULL;
    int most = o->recent && arg(o, 0)->kind == TYPE_TENSOR ? LIMIT_WIDTH : 3;
    return is_square(shape(o, 0), most) ? pointwise(o, (Shape){0}) : NULL;
}

static const Type *rule_inv(Overload *o)
{
    bool fits = takes_numbers(o, 1) && (rank(o, 0) == 0 || rule_det(o));
    return fits ? o->params[0] : NULL;
}

static const Type *rule_solve(Overload *o)
{
    bool fits = takes_tensors(o, 2) && is_square(shape(o, 0), LIMIT_WIDTH) &&
                (rank(o, 1) == 1 || rank(o, 1) == 2) &&
                shape(o, 1).sizes[0] == shape(o, 0).sizes[0];
    return fits ? arg(o, 1) : NULL;
}

static const Type *rule_evals(Overload *o)
{
    if (!takes_tensors(o, 1) || !is_square(shape(o, 0), 3))
        return NULL;
    return type_fixed(o->arena, &type_real, shape(o, 0).sizes[0]);
}

static const Type *rule_evecs(Overload *o)
{
    const Type *values = rule_evals(o);
    if (!values)
        return NULL;
    return type_fixed(o->arena, type_tensor(o->arena, shape_of_space(values->length)),
                      values->length);
}

/* Scalar mathematics */

static const Type *rule_lifted(Overload *o)
{
    return takes_numbers(o, 1) && rank(o, 0) == 0 ? o->params[0] : NULL;
}

static const Type *rule_real(Overload *o)
{
    return takes(o, 1, &type_real) ? &type_real : NULL;
}

static const Type *rule_real_test(Overload *o)
{
    return rule_real(o) ? &type_bool : NULL;
}

static const Type *rule_two_reals(Overload *o)
{
    return takes(o, 2, &type_real) ? &type_real : NULL;
}

static const Type *rule_clamp(Overload *o)
{
    if (!takes_tensors(o, 3))
        return NULL;
    o->params[0] = o->params[1] = rank(o, 0) == 0 ? &type_real : o->params[2];
    return o->params[2];
}

static const Type *rule_lerp(Overload *o)
{
    if (!takes_tensors(o, 3) && !takes_tensors(o, 5))
        return NULL;
    const Type *result = o->params[0];
    takes(o, o->args.count, &type_real);
    return o->params[0] = o->params[1] = result;
}

static const Type *rule_to_int(Overload *o)
{
    return takes(o, 1, &type_real) ? &type_int : NULL;
}

static const Type *rule_random(Overload *o)
{
    return takes_ints(o, 2) ? &type_real : NULL;
}

/* Sequences */

static const Type *rule_range(Overload *o)
{
    return takes_ints(o, 2) ? type_dynamic(o->arena, &type_int) : NULL;
}

/* Proposes two dynamic sequences of what these have in common. Either may be NULL. */
static const Type *joins(Overload *o, const Type *first, const Type *second)
{
    const Type *element = first && second ? type_common(o->arena, first, second) : NULL;
    if (!element || type_is_abstract(element) || type_holds_dynamic(element))
        return NULL;
    takes(o, 2, type_settled(o->arena, type_dynamic(o->arena, element)));
    return o->params[0];
}

static const Type *rule_prepend(Overload *o)
{
    const Type *result = joins(o, arg(o, 0), arg(o, 1)->element);
    o->params[0] = result ? result->element : NULL;
    return result;
}

static const Type *rule_append(Overload *o)
{
    const Type *result = joins(o, arg(o, 0)->element, arg(o, 1));
    o->params[1] = result ? result->element : NULL;
    return result;
}

static const Type *rule_concatenate(Overload *o)
{
    return joins(o, arg(o, 0)->element, arg(o, 1)->element);
}

static const Type *rule_length(Overload *o)
{
    if (o->args.count != 1 || !arg(o, 0)->element)
        return NULL;
    o->params[0] = type_settled(o->arena, arg(o, 0));
    return &type_int;
}

static const Type *rule_sort(Overload *o)
{
    if (!rule_length(o))
        return NULL;
    const Type *element = o->params[0]->element;
    return element->kind == TYPE_INT || type_is_real(element) ? o->params[0] : NULL;
}

static const Type *rule_median(Overload *o)
{
    return rule_sort(o) ? &type_real : NULL;
}

static const Type *rule_histogram(Overload *o)
{
    if (!takes(o, 2, &type_int) && o->args.count != 3)
        return NULL;
    o->params[1] = type_dynamic(o->arena, &type_int);
    o->params[2] = type_dynamic(o->arena, &type_real);
    return o->params[o->args.count - 1];
}

/* Images */

static const Type *rule_size(Overload *o)
{
    return takes_kind(o, 1, TYPE_IMAGE) ? type_fixed(o->arena, &type_int, arg(o, 0)->dim) : NULL;
}

static const Type *rule_origin(Overload *o)
{
    return takes_kind(o, 1, TYPE_IMAGE) ? type_tensor(o->arena, shape_of_space(arg(o, 0)->dim))
                                        : NULL;
}

static const Type *rule_axes(Overload *o)
{
    const Type *origin = rule_origin(o);
    return origin ? type_tensor(o->arena, shape_join(o, origin->shape, origin->shape)) : NULL;
}

static const Type *rule_voxel(Overload *o)
{
    if (o->args.count == 0 || arg(o, 0)->kind != TYPE_IMAGE ||
        !takes(o, 1 + arg(o, 0)->dim, &type_int))
        return NULL;
    o->params[0] = arg(o, 0);
    return type_tensor(o->arena, shape(o, 0));
}

static const Type *rule_position(Overload *o)
{
    return rule_voxel(o) ? type_tensor(o->arena, shape_of_space(arg(o, 0)->dim)) : NULL;
}

static const Type *rule_grid(Overload *o)
{
    if (!takes_kind(o, 3, TYPE_FIXED) || arg(o, 0)->length < 1 || arg(o, 0)->length > MAX_DIM)
        return NULL;
    int dim = arg(o, 0)->length;
    Shape space = shape_of_space(dim);
    o->params[0] = type_fixed(o->arena, &type_int, dim);
    o->params[1] = type_tensor(o->arena, space);
    o->params[2] = type_tensor(o->arena, shape_append(space, space));
    return type_image(o->arena, dim, (Shape){0});
}

static const Type *rule_sample(Overload *o)
{
    bool fits = takes_kind(o, 2, TYPE_FIELD) && arg(o, 1)->kind == TYPE_IMAGE &&
                arg(o, 0)->dim == arg(o, 1)->dim;
    return fits ? type_image(o->arena, arg(o, 0)->dim, shape(o, 0)) : NULL;
}

static const Type *rule_blur(Overload *o)
{
    if (!takes_kind(o, 2, TYPE_IMAGE))
        return NULL;
    o->params[1] = &type_real;
    return arg(o, 0);
}

static const Type *rule_prefilter(Overload *o)
{
    return takes_kind(o, 2, TYPE_IMAGE) && arg(o, 1)->kind == TYPE_KERNEL ? arg(o, 0) : NULL;
}

static const Type *rule_border(Overload *o)
{
    return takes_kind(o, 1, TYPE_IMAGE) ? arg(o, 0) : NULL;
}

static const Type *rule_constant_border(Overload *o)
{
    if (!takes_kind(o, 2, TYPE_IMAGE))
        return NULL;
    o->params[1] = type_tensor(o->arena, shape(o, 0));
    return arg(o, 0);
}

static const Type *rule_convolve(Overload *o)
{
    if (!takes_kind(o, 2, TYPE_IMAGE) && !takes_kind(o, 2, TYPE_KERNEL))
        return NULL;
    int kernel_at = arg(o, 0)->kind == TYPE_IMAGE ? 1 : 0;
    const Type *image = arg(o, 1 - kernel_at), *kernel = arg(o, kernel_at);
    if (image->kind != TYPE_IMAGE || kernel->kind != TYPE_KERNEL)
        return NULL;
    return type_field(o->arena, kernel->continuity, image->dim, image->shape);
}

/* Fields */

static const Type *rule_compose(Overload *o)
{
    if (!takes_kind(o, 2, TYPE_FIELD) || arg(o, 1)->kind != TYPE_FIELD)
        return NULL;
    const Type *outer = arg(o, 0), *inner = arg(o, 1);
    if (!shape_equal(inner->shape, shape_of_space(outer->dim)))
        return NULL;
    int least = outer->continuity < inner->continuity ? outer->continuity : inner->continuity;
    return type_field(o->arena, least, inner->dim, outer->shape);
}

static int one_less(int continuity)
{
    return continuity == CONTINUITY_ANY ? continuity : continuity - 1;
}

static const Type *derivative(Overload *o, Shape range)
{
    const Type *f = arg(o, 0);
    return field_of(o, one_less(f->continuity), one_less(claimed_continuity(f)), f->dim, range);
}

static const Type *rule_gradient(Overload *o)
{
    bool fits = takes_kind(o, 1, TYPE_FIELD) && rank(o, 0) == 0;
    return fits ? derivative(o, shape_of_space(arg(o, 0)->dim)) : NULL;
}

static const Type *rule_jacobian(Overload *o)
{
    bool fits = takes_kind(o, 1, TYPE_FIELD) && rank(o, 0) > 0;
    return fits ? derivative(o, shape_join(o, shape(o, 0), shape_of_space(arg(o, 0)->dim))) : NULL;
}

static const Type *rule_divergence(Overload *o)
{
    if (!takes_kind(o, 1, TYPE_FIELD))
        return NULL;
    const Type *f = arg(o, 0);
    int last = f->shape.rank - 1;
    if (last < 0 || f->shape.sizes[last] != f->dim)
        return NULL;
    /* Older compilers do not count this as a derivative. */
    return field_of(o, one_less(f->continuity), claimed_continuity(f), f->dim,
                    shape_slice(f->shape, 0, last));
}

static const Type *rule_curl(Overload *o)
{
    if (!takes_kind(o, 1, TYPE_FIELD) || rank(o, 0) != 1 || shape(o, 0).sizes[0] != arg(o, 0)->dim)
        return NULL;
    return derivative(o, arg(o, 0)->dim == 3 ? shape(o, 0) : (Shape){0});
}

static const Type *rule_inside(Overload *o)
{
    if (!takes_numbers(o, 2) || arg(o, 1)->kind != TYPE_FIELD)
        return NULL;
    o->params[0] = type_tensor(o->arena, shape_of_space(arg(o, 1)->dim));
    return &type_bool;
}

/* Strands */

static const Type *rule_sphere(Overload *o)
{
    if (!takes(o, 2, &type_real))
        return NULL;
    o->params[0] = o->position;
    return type_dynamic(o->arena, o->strand);
}

static const Type *rule_count(Overload *o)
{
    return o->args.count == 0 ? &type_int : NULL;
}

const BuiltinInfo builtin_info[] = {
#define BUILTIN(id, symbol, name, rule, flags) {symbol, name, rule_##rule, flags},
#include "frontend/builtins.def"
#undef BUILTIN
};
const int builtin_count = sizeof builtin_info / sizeof *builtin_info;
