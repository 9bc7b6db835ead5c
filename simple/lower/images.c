/* simple/lower/images.c: images, their border controls, and their convolutions with kernels.
 *
 * An image or a kernel that is chosen at run time stays a choice, outermost, so that each probe
 * has one image, one border control and one kernel. */
#include "simple/lower/lowering.h"

static bool is_choice(Flat value)
{
    return value.form->kind == FORM_CHOICE;
}

static Value *first_part(Lowering *l, Flat value)
{
    return form_part(l, value, 0).leaves[0];
}

Flat image_of(Lowering *l, const Type *type, Value *image)
{
    const Form head = {
        .kind = FORM_IMAGE, .dim = type->dim, .components = shape_count(type->shape)};
    const Flat handle = flat_of(l, image);
    return form_make(l, head, 1, &handle);
}

Flat image_with_border(Lowering *l, Flat image, Border border, Flat fill)
{
    if (is_choice(image)) {
        lowering_enter(l);
        const Flat if_true = image_with_border(l, form_part(l, image, 1), border, fill);
        const Flat if_false = image_with_border(l, form_part(l, image, 2), border, fill);
        lowering_leave(l);
        return form_choice(l, first_part(l, image), if_true, if_false);
    }
    const Form *old = image.form;
    const Form head = {
        .kind = FORM_IMAGE, .border = border, .dim = old->dim, .components = old->components};
    const Flat parts[] = {form_part(l, image, 0), fill};
    return form_make(l, head, border == BORDER_CONSTANT ? 2 : 1, parts);
}

Flat image_convolve(Lowering *l, Flat image, Flat kernel)
{
    if (!is_choice(image) && !is_choice(kernel)) {
        const Form head = {.kind = FORM_CONVOLUTION, .kernel = kernel.form->kernel};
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
    return form_choice(l, first_part(l, choice), arms[0], arms[1]);
}

/* ---- What an image's header says ---- */

static Flat measure(Lowering *l, Flat image, Builtin what)
{
    Value *handle = first_part(l, image);
    const int dim = image.form->dim;
    const int columns = what == BUILTIN_AXES ? dim : 1;
    const Op op = what == BUILTIN_AXES     ? OP_IMAGE_AXIS
                  : what == BUILTIN_ORIGIN ? OP_IMAGE_ORIGIN
                                           : OP_IMAGE_SIZE;
    const Flat result = flat_new(l, dim * columns);
    for (int i = 0; i < result.count; i++)
        result.leaves[i] = ir_image_entry(&l->b, op, handle, i / columns, i % columns);
    return result;
}

Flat image_measure(Lowering *l, Flat image, Builtin what)
{
    if (!is_choice(image))
        return measure(l, image, what);
    lowering_enter(l);
    Fork *fork = fork_open(l, first_part(l, image));
    const Flat if_true = image_measure(l, form_part(l, image, 1), what);
    fork_switch(l, fork);
    const Flat if_false = image_measure(l, form_part(l, image, 2), what);
    lowering_leave(l);
    return fork_choose(l, fork, if_true, if_false);
}

Value *image_handle(Lowering *l, Flat image)
{
    if (!is_choice(image))
        return first_part(l, image);
    Value *if_true = image_handle(l, form_part(l, image, 1));
    Value *if_false = image_handle(l, form_part(l, image, 2));
    return EMIT(l, SELECT, first_part(l, image), if_true, if_false);
}

/* ---- Probes ---- */

/* The image and then the position in its index space, with room for one more operand. A probe and
 * an `inside` both come through here, so opt/ sees that they are at the same place. */
static Flat operands_at(Lowering *l, Flat image, Flat position)
{
    Value *from = first_part(l, image);
    const Flat args = flat_filled(l, position.count + 2, from);
    for (int axis = 0; axis < position.count; axis++) {
        Value *x = ir_image_entry(&l->b, OP_IMAGE_TO_INDEX, from, axis, MAX_DIM);
        for (int k = 0; k < position.count; k++) {
            Value *scale = ir_image_entry(&l->b, OP_IMAGE_TO_INDEX, from, axis, k);
            x = EMIT(l, ADD, x, EMIT(l, MUL, scale, position.leaves[k]));
        }
        args.leaves[1 + axis] = x;
    }
    return args;
}

static Value *emit_probe(Lowering *l, Op op, const Form *convolution, int count, Flat args)
{
    const Form *image = convolution->parts.items[0].form;
    Value *v = ir_apply(&l->b, op, count, args.leaves);
    ProbeInfo *probe = &v->def->attr.probe;
    probe->leaf.kernel = convolution->kernel;
    probe->dim = image->dim;
    probe->components = image->components;
    probe->guess = SAMPLE_F32;
    return v;
}

Flat convolution_probe(Lowering *l, Flat field, Flat position)
{
    const Flat image = form_part(l, field, 0);
    const Flat args = operands_at(l, image, position);
    const bool filled = image.form->border == BORDER_CONSTANT;
    const Flat fill = filled ? form_part(l, image, 1) : (Flat){0};
    const Flat result = flat_new(l, image.form->components);
    for (int i = 0; i < result.count; i++) {
        if (filled)
            args.leaves[args.count - 1] = fill.leaves[i];
        result.leaves[i] = emit_probe(l, OP_PROBE, field.form, args.count - !filled, args);
        RtProbe *leaf = &result.leaves[i]->def->attr.probe.leaf;
        leaf->border = image.form->border;
        leaf->component = i;
    }
    return result;
}

Value *convolution_inside(Lowering *l, Flat field, Flat position)
{
    const Flat args = operands_at(l, form_part(l, field, 0), position);
    return emit_probe(l, OP_INSIDE, field.form, args.count - 1, args);
}
