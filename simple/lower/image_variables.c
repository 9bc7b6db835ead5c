/* simple/lower/image_variables.c: one shape for all the images that a variable may hold.
 *
 * A probe must know its border control, so an image whose control is settled only at run time is a
 * choice among them. To pass round a loop, a choice is spread into a row of leaves: which of the
 * alternatives it is, the fill and, in global code, the image itself. Strand code cannot carry an
 * image, but neither can it make one, so there each image is an alternative of its own. */
#include "simple/lower/lowering.h"

enum { ROW_CHOSEN, ROW_FILL };

static bool carries_image(const Lowering *l)
{
    return block_is_global(l->b.block);
}

static Alternative alternative_of(Lowering *l, Flat image)
{
    return (Alternative){image.form->border, carries_image(l) ? NULL : first_leaf(l, image)};
}

static int place_of(const Alternatives *known, Alternative one)
{
    int i = 0;
    while (i < known->count &&
           (known->items[i].border != one.border || known->items[i].image != one.image))
        i++;
    return i;
}

const Form *image_form(Flat value)
{
    const Form *form = value.form;
    while (form && form->kind == FORM_CHOICE)
        form = form->parts.items[1].form;
    return form && form->kind == FORM_IMAGE ? form : NULL;
}

Flat image_spread(Lowering *l, Alternatives *known, Flat image)
{
    if (is_choice(image)) {
        lowering_enter(l);
        const Flat if_true = image_spread(l, known, form_part(l, image, 1));
        const Flat if_false = image_spread(l, known, form_part(l, image, 2));
        lowering_leave(l);
        return flat_select(l, first_leaf(l, image), if_true, if_false);
    }
    const Alternative one = alternative_of(l, image);
    const int place = place_of(known, one);
    if (place == known->count)
        LIST_PUSH(l->arena, *known, one);
    const Flat parts[] = {
        [ROW_CHOSEN] = flat_of(l, ir_int(l->program, place)),
        [ROW_FILL] = one.border == BORDER_CONSTANT
                         ? form_part(l, image, 1)
                         : flat_filled(l, image.form->components, ir_real(l->program, 0)),
        form_part(l, image, 0),
    };
    return flat_join(l, carries_image(l) ? 3 : 2, parts);
}

Flat image_gather(Lowering *l, const Alternatives *known, const Form *like, Flat row)
{
    const Flat fill = flat_range(row, ROW_FILL, like->components);
    Flat whole = {0};
    for (int i = 0; i < known->count; i++) {
        const Alternative one = known->items[i];
        Value *image = one.image ? one.image : row.leaves[row.count - 1];
        const Flat arm = image_like(l, like, image, one.border, fill);
        whole = i == 0
                    ? arm
                    : form_choice(l, EMIT(l, EQUAL, row.leaves[ROW_CHOSEN], ir_int(l->program, i)),
                                  arm, whole);
    }
    return whole;
}

Flat image_settle(Lowering *l, Flat choice)
{
    Alternatives known = {0};
    const Flat row = image_spread(l, &known, choice);
    return image_gather(l, &known, image_form(choice), row);
}
