/* runtime/placing.c: bringing a run's images and points into one space. */
#include "runtime/held.h"

#include <stdlib.h>
#include <string.h>

void world_set_space(RtWorld *world, ImageSpace space)
{
    world->images.converts = space != SPACE_UNNAMED;
    world->images.chosen_space = space;
}

const RtImage *world_reference(const RtWorld *world)
{
    return world->images.reference.dim ? &world->images.reference : NULL;
}

void put_in_runs_space(const Images *images, RtImage *grid)
{
    grid->space = images->space;
    grid->placement = placement_of_grid(&images->reference.placement);
}

static void take_as_reference(RtWorld *world, const Held *first)
{
    Images *images = &world->images;
    memcpy(&images->reference, first->image, offsetof(RtImage, padded));
    images->reference.samples = NULL;
    if (first->image->space && images->space && first->image->space != images->space)
        world_warn(world, 0,
                   "%s is in %s space, and points were read in %s space before it; give --space "
                   "RAS or --space LPS",
                   first->origin, image_space_name(first->image->space),
                   image_space_name(images->space));
    images->space = first->image->space ? first->image->space : images->space;
    free(images->reference_origin);
    images->reference_origin = strdup(first->origin);
    worker_need(&world->host, images->reference_origin);
    for (Held *held = first_held(world); held != end_held(world); held++)
        if (held->on_grid)
            put_in_runs_space(images, held->image);
}

static void warn_of_mixed_units(RtWorld *world, const Held *held)
{
    Images *images = &world->images;
    const double first = images->reference.placement.unit, own = held->image->placement.unit;
    if (first == 0 || own == 0 || first == own || images->warned_of_units)
        return;
    images->warned_of_units = true;
    world_warn(world, 0, "%s has its lengths in %s and %s in %s; they are not converted",
               images->reference_origin, unit_name(first), held->origin, unit_name(own));
}

static void place(RtWorld *world, const RtImage *image)
{
    Images *images = &world->images;
    const Held *held = find_held(world, image);
    const bool named = held->own_space != SPACE_UNNAMED;
    if (named)
        image_convert_space(held->image,
                            images->converts && images->space ? images->space : held->own_space);
    if (!world_reference(world) || (named && images->reference.space == SPACE_UNNAMED))
        take_as_reference(world, held);
    warn_of_mixed_units(world, held);
    if (!named || image->space == images->space || images->warned_of_spaces)
        return;
    images->warned_of_spaces = true;
    world_warn(world, 0,
               "%s is in %s space and %s is in %s space; positions are not converted between them "
               "without --space RAS or --space LPS",
               images->reference_origin, image_space_name(images->space), held->origin,
               image_space_name(image->space));
}

/* Points that come before any image set the run's space themselves. */
void world_place_points(RtWorld *world, const RtSequence *points, const RtType *type,
                        PointFrame *frame)
{
    Images *images = &world->images;
    if (frame->space == SPACE_UNNAMED)
        return;
    if (images->space == SPACE_UNNAMED && !world_reference(world))
        images->space = frame->space;
    const PointFrame wanted = {
        images->space ? images->space : image_assumed_space(&images->reference),
        frame->unit && images->reference.placement.unit ? images->reference.placement.unit
                                                        : frame->unit};
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const double factor = space_sign(frame->space, wanted.space, axis) *
                              (frame->unit ? frame->unit / wanted.unit : 1);
        for (int64_t i = axis; factor != 1 && i < rt_length(points); i += type->width)
            if (world->program->use_double)
                ((double *)points->items)[i] *= factor;
            else
                ((float *)points->items)[i] *= (float)factor;
    }
    *frame = (PointFrame){wanted.space ? wanted.space : frame->space, wanted.unit};
}

PointFrame *world_input_frame(RtWorld *world, int input)
{
    Bytes *frames = &world->images.frames;
    const size_t size = (size_t)world->program->input_count * sizeof(PointFrame);
    if (frames->size == 0)
        memset(worker_resize(&world->host, frames, size), 0, size);
    return (PointFrame *)frames->data + input;
}

/* Stops at an input whose default file is still to come: the program loads those first, in order,
 * and each before it looks at a later input. */
static void place_given_inputs(RtWorld *world)
{
    for (int *i = &world->images.placed_inputs; *i < world->program->input_count; ++*i) {
        if (!world->program->inputs[*i].type.image_dim)
            continue;
        if (!world_input(world, *i)->image)
            return;
        place(world, world_input(world, *i)->image);
    }
    for (int i = 0; i < world->program->input_count; i++)
        if (world->program->inputs[i].type.dynamic)
            world_place_points(world, world_input(world, i)->sequence,
                               &world->program->inputs[i].type, world_input_frame(world, i));
}

void world_place_inputs(RtWorld *world)
{
    world->images.space = world->images.chosen_space;
    world->images.reference = (RtImage){0};
    world->images.warned_of_spaces = world->images.warned_of_units = false;
    world->images.placed_inputs = 0;
    place_given_inputs(world);
}

void world_place_loaded(RtWorld *world, const RtImage *image)
{
    place(world, image);
    if (world->images.placed_inputs < world->program->input_count) {
        world->images.placed_inputs++;
        place_given_inputs(world);
    }
}
