/* simple/lower/images.c: images, their border controls and filters, and reading their samples.
 *
 * An image or a kernel that is chosen at run time stays a choice, outermost, so that each probe
 * has one image, one border control and one kernel. */
#include "simple/lower/lowering.h"

Flat image_like(Lowering *l, const Form *like, Value *image, Border border, Flat fill)
{
    const Form head = {
        .kind = FORM_IMAGE, .border = border, .dim = like->dim, .components = like->components};
    const Flat parts[] = {flat_of(l, image), fill};
    return form_make(l, head, border == BORDER_CONSTANT ? 2 : 1, parts);
}

Flat image_of(Lowering *l, const Type *type, Value *image)
{
    const Form like = {.dim = type->dim, .components = shape_count(type->shape)};
    return image_like(l, &like, image, BORDER_NONE, (Flat){0});
}

Flat image_with_border(Lowering *l, Flat image, Border border, Flat fill)
{
    if (!is_choice(image))
        return image_like(l, image.form, first_leaf(l, image), border, fill);
    lowering_enter(l);
    const Flat if_true = image_with_border(l, form_part(l, image, 1), border, fill);
    const Flat if_false = image_with_border(l, form_part(l, image, 2), border, fill);
    lowering_leave(l);
    return form_choice(l, first_leaf(l, image), if_true, if_false);
}

Flat image_convolve(Lowering *l, Flat image, Flat kernel)
{
    if (!is_choice(image) && !is_choice(kernel)) {
        const Form head = {.kind = FORM_CONVOLUTION,
                           .kernel = kernel.form->kernel,
                           .nearest = kernel.form->nearest};
        return form_make(l, head, 1, &image);
    }
    const Flat choice = is_choice(image) ? image : kernel;
    Flat arms[2];
    lowering_enter(l);
    for (int arm = 0; arm < 2; arm++) {
        const Flat part = form_part(l, choice, 1 + arm);
        arms[arm] =
            is_choice(image) ? image_convolve(l, part, kernel) : image_convolve(l, image, part);
    }
    lowering_leave(l);
    return form_choice(l, first_leaf(l, choice), arms[0], arms[1]);
}

Value *image_handle(Lowering *l, Flat image)
{
    if (!is_choice(image))
        return first_leaf(l, image);
    const Flat if_true = flat_of(l, image_handle(l, form_part(l, image, 1)));
    const Flat if_false = flat_of(l, image_handle(l, form_part(l, image, 2)));
    return flat_select(l, first_leaf(l, image), if_true, if_false).leaves[0];
}

/* ---- Grids ---- */

static Flat header_entries(Lowering *l, Grid grid, Op op)
{
    const int columns = op == OP_IMAGE_AXIS ? grid.dim : 1;
    const Flat result = flat_new(l, grid.dim * columns);
    for (int i = 0; i < result.count; i++)
        result.leaves[i] = ir_image_entry(&l->b, op, grid.image, i / columns, i % columns);
    return result;
}

Flat grid_sizes(Lowering *l, Grid grid)
{
    return header_entries(l, grid, OP_IMAGE_SIZE);
}

Value *grid_source(Value *image)
{
    while (value_is(image, OP_BLUR) || value_is(image, OP_PREFILTER) || value_is(image, OP_STAGE))
        image = inst_arg(image->def, value_is(image, OP_STAGE) ? STAGE_TARGET : 0);
    return image;
}

/* The place in Lowering.samples for a position on the grid of this image. */
static void **sample_place(Lowering *l, Value *image, Flat position)
{
    Key key = {0};
    key_add(l, &key, grid_source(image));
    key_add_flat(l, &key, position);
    return key_place(l, &l->samples, &key);
}

Flat grid_position(Lowering *l, Grid grid, Flat indices)
{
    const Flat reals = flat_new(l, grid.dim);
    for (int axis = 0; axis < grid.dim; axis++)
        reals.leaves[axis] = EMIT(l, TO_REAL, indices.leaves[axis]);
    const Flat along = contract(l, header_entries(l, grid, OP_IMAGE_AXIS), reals, grid.dim);
    const Flat position = zip(l, OP_ADD, along, header_entries(l, grid, OP_IMAGE_ORIGIN));
    *sample_place(l, grid.image, position) = arena_copy(l->arena, &indices, 1, sizeof indices);
    return position;
}

/* ---- Reading samples ---- */

static Flat index_space_position(Lowering *l, Value *image, Flat position)
{
    const Flat at = flat_like(l, position);
    for (int axis = 0; axis < position.count; axis++) {
        Value *x = ir_image_entry(&l->b, OP_IMAGE_TO_INDEX, image, axis, MAX_DIM);
        for (int k = 0; k < position.count; k++) {
            Value *scale = ir_image_entry(&l->b, OP_IMAGE_TO_INDEX, image, axis, k);
            x = EMIT(l, FMA, scale, position.leaves[k], x);
        }
        at.leaves[axis] = x;
    }
    return at;
}

/* The operands are the image and then `rest`. */
static Value *emit_on_image(Lowering *l, Op op, Flat image, Kernel kernel, Flat rest)
{
    const Flat args = flat_join(l, 2, (Flat[]){form_part(l, image, 0), rest});
    Value *v = ir_apply(&l->b, op, args.count, args.leaves);
    ProbeInfo *probe = &v->def->attr.probe;
    probe->leaf.kernel = kernel;
    probe->leaf.border = op == OP_INSIDE ? BORDER_NONE : image.form->border;
    probe->dim = image.form->dim;
    probe->components = image.form->components;
    probe->guess = SAMPLE_F32;
    return v;
}

static Flat fill_of(Lowering *l, Flat image)
{
    return image.form->border == BORDER_CONSTANT ? form_part(l, image, 1) : (Flat){0};
}

/* A PROBE or a VOXEL of each component. */
static Flat read_components(Lowering *l, Op op, Flat image, Kernel kernel, Flat at)
{
    const Flat fill = fill_of(l, image);
    const Flat result = flat_new(l, image.form->components);
    for (int i = 0; i < result.count; i++) {
        const Flat rest = fill.count ? flat_join(l, 2, (Flat[]){at, flat_range(fill, i, 1)}) : at;
        result.leaves[i] = emit_on_image(l, op, image, kernel, rest);
        result.leaves[i]->def->attr.probe.leaf.component = i;
    }
    return result;
}

static Flat read_voxel(Lowering *l, Flat image, Flat indices)
{
    return read_components(l, OP_VOXEL, image, (Kernel)0, indices);
}

/* The floor of this is the index of the nearest sample. */
static Flat half_on(Lowering *l, Value *image, Flat position)
{
    const Flat half = flat_of(l, ir_real(l->program, 0.5));
    return zip(l, OP_ADD, index_space_position(l, image, position), half);
}

static Flat nearest_indices(Lowering *l, Value *image, Flat position)
{
    const Flat *own = *sample_place(l, image, position);
    if (own)
        return *own;
    const Flat indices = half_on(l, image, position);
    for (int axis = 0; axis < indices.count; axis++)
        indices.leaves[axis] = EMIT(l, TO_INT, EMIT(l, FLOOR, indices.leaves[axis]));
    return indices;
}

static Value *nearest_inside(Lowering *l, Value *image, Flat position)
{
    const Flat at = half_on(l, image, position);
    const Flat sizes = grid_sizes(l, (Grid){image, at.count});
    Value *inside = ir_bool(l->program, true);
    for (int axis = 0; axis < at.count; axis++) {
        Value *x = at.leaves[axis];
        inside = both(l, inside, EMIT(l, LESS_EQUAL, ir_real(l->program, 0), x));
        inside = both(l, inside, EMIT(l, LESS, x, EMIT(l, TO_REAL, sizes.leaves[axis])));
    }
    return inside;
}

Flat convolution_probe(Lowering *l, Flat field, Flat position)
{
    const Flat image = form_part(l, field, 0);
    Value *from = first_leaf(l, image);
    if (field.form->nearest)
        return read_voxel(l, image, nearest_indices(l, from, position));
    return read_components(l, OP_PROBE, image, field.form->kernel,
                           index_space_position(l, from, position));
}

/* Its position is worked out as a probe's is, so opt/ sees that they are at the same place. */
Value *convolution_inside(Lowering *l, Flat field, Flat position)
{
    const Flat image = form_part(l, field, 0);
    Value *from = first_leaf(l, image);
    if (field.form->nearest)
        return nearest_inside(l, from, position);
    return emit_on_image(l, OP_INSIDE, image, field.form->kernel,
                         index_space_position(l, from, position));
}

/* ---- Filters ---- */

static Flat blur(Lowering *l, Flat image, Flat sigma)
{
    const Flat fill = fill_of(l, image);
    if (image.form->border == BORDER_NONE)
        image = image_with_border(l, image, BORDER_CLAMP, fill);
    const Flat rest = flat_join(l, 2, (Flat[]){sigma, fill});
    Value *blurred = emit_on_image(l, OP_BLUR, image, (Kernel)0, rest);
    return image_like(l, image.form, blurred, image.form->border, fill);
}

static Flat prefilter(Lowering *l, Flat image, const Form *kernel)
{
    const Flat none = {0};
    const Border border = image.form->border == BORDER_WRAP ? BORDER_WRAP : BORDER_MIRROR;
    image = image_with_border(l, image, border, none);
    if (kernel->nearest || kernel->kernel == KERNEL_TENT || kernel->kernel == KERNEL_CTMR)
        return image; /* these pass through the samples as they are */
    Value *filtered = emit_on_image(l, OP_PREFILTER, image, kernel->kernel, none);
    return image_like(l, image.form, filtered, border, none);
}

/* ---- The built-ins that take an image ---- */

static Flat apply_to_chosen(Lowering *l, Builtin id, int count, const Flat *args)
{
    const Grid grid = {first_leaf(l, args[0]), args[0].form->dim};
    switch (id) {
    case BUILTIN_SIZE: return grid_sizes(l, grid);
    case BUILTIN_ORIGIN: return header_entries(l, grid, OP_IMAGE_ORIGIN);
    case BUILTIN_AXES: return header_entries(l, grid, OP_IMAGE_AXIS);
    case BUILTIN_POSITION: return grid_position(l, grid, flat_join(l, count - 1, args + 1));
    case BUILTIN_VOXEL: return read_voxel(l, args[0], flat_join(l, count - 1, args + 1));
    case BUILTIN_BLUR: return blur(l, args[0], args[1]);
    default: return prefilter(l, args[0], args[1].form);
    }
}

static Flat apply_to_each_choice(Lowering *l, Builtin id, int count, Flat *args)
{
    Flat *place = count > 1 && is_choice(args[1]) ? &args[1] : &args[0];
    const Flat choice = *place;
    if (!is_choice(choice))
        return apply_to_chosen(l, id, count, args);
    lowering_enter(l);
    Fork *fork = fork_open(l, first_leaf(l, choice));
    *place = form_part(l, choice, 1);
    const Flat if_true = apply_to_each_choice(l, id, count, args);
    fork_switch(l, fork);
    *place = form_part(l, choice, 2);
    const Flat if_false = apply_to_each_choice(l, id, count, args);
    *place = choice;
    lowering_leave(l);
    return fork_choose(l, fork, if_true, if_false);
}

Flat apply_image_builtin(Lowering *l, Builtin id, Flats args)
{
    /* The grid does not depend on the border control, so a choice of that need not be made. */
    if (id != BUILTIN_VOXEL && id != BUILTIN_BLUR && id != BUILTIN_PREFILTER)
        args.items[0] = image_with_border(l, args.items[0], BORDER_NONE, (Flat){0});
    return apply_to_each_choice(l, id, args.count, args.items);
}
