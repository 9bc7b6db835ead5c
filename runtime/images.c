/* runtime/images.c: the images that a world holds and makes, and how long each lasts. */
#include "runtime/engine.h"
#include "runtime/files/common.h"
#include "runtime/held.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Holding and letting go ---- */

bool world_hold_image(RtWorld *world, RtImage *image, ImageSource source, const char *origin)
{
    Held held = {image, source, origin ? strdup(origin) : NULL, .own_space = image->space};
    if ((held.origin || !origin) && bytes_append(&world->images.held, &held, sizeof held))
        return true;
    free(held.origin);
    image_free(image);
    return world_error(world, "out of memory");
}

static void free_spare(RtWorld *world)
{
    image_free(world->images.spare);
    world->images.spare = NULL;
}

static bool is_made_and_unshared(const Held *held)
{
    return held->source == IMAGE_MADE && held->image->storage && !image_is_shared(held->image);
}

/* The last image takes its place in the list. */
static void let_go(RtWorld *world, Held *held)
{
    if (world->engine_state && world->engine->forget_image)
        world->engine->forget_image(world, held->image);
    if (held->source != IMAGE_MADE)
        world_forget_results(world); /* another image may come to have its address */
    if (is_made_and_unshared(held)) {
        free_spare(world);
        world->images.spare = held->image;
    } else {
        image_free(held->image);
    }
    free(held->origin);
    *held = end_held(world)[-1];
    world->images.held.size -= sizeof *held;
}

typedef bool Wanted(const RtWorld *world, const Held *held, const void *context);

static void keep_only(RtWorld *world, Wanted *wanted, const void *context)
{
    for (Held *held = end_held(world); held != first_held(world); held--)
        if (!wanted || !wanted(world, held - 1, context))
            let_go(world, held - 1);
}

void world_drop_image(RtWorld *world, const RtImage *image)
{
    Held *held = find_held(world, image);
    if (held)
        let_go(world, held);
}

void world_free_images(RtWorld *world)
{
    keep_only(world, NULL, NULL);
    free_spare(world);
    bytes_free(&world->images.held);
    bytes_free(&world->images.frames);
    free(world->images.reference_origin);
    world->images.reference_origin = NULL;
}

typedef struct {
    const RtCell *cells;
    int count;
} Live;

static bool is_live(const RtWorld *world, const Held *held, const void *context)
{
    const Live *live = context;
    for (int i = 0; i < live->count; i++)
        if (live->cells[i].image == held->image)
            return true;
    for (int i = 0; i < world->program->global_count; i++)
        if (world->program->global_types[i] == TY_IMAGE &&
            (world->globals[i].image == held->image ||
             world->birth_globals[i].image == held->image))
            return true;
    return held->left_over && world->life == LIFE_SETTING;
}

void rt_keep_images(RtWorker *w, const RtCell *live, int count)
{
    keep_only(worker_of(w)->world, is_live, &(Live){live, count});
}

void world_shed_images(RtWorld *world)
{
    rt_keep_images(&world->host.public, NULL, 0);
    free_spare(world);
}

static bool came_from_outside(const RtWorld *world, const Held *held, const void *unused)
{
    (void)world;
    (void)unused;
    return held->source != IMAGE_MADE;
}

void world_restart_images(RtWorld *world)
{
    keep_only(world, came_from_outside, NULL);
    for (Held *held = first_held(world); held != end_held(world); held++)
        held->left_over = held->source == IMAGE_LOADED;
}

const RtImage *world_image_left_over(RtWorld *world, const char *path, const RtType *type)
{
    for (Held *held = first_held(world); held != end_held(world); held++) {
        if (held->left_over && strcmp(held->origin, path) == 0 &&
            held->image->dim == type->image_dim && held->image->components == type->width) {
            held->left_over = false;
            return held->image;
        }
    }
    return NULL;
}

RtImage *world_share_image(RtWorld *world, const RtImage *image)
{
    const Held *held = find_held(world, image);
    return held && is_made_and_unshared(held) ? image_share(held->image) : NULL;
}

void rt_fetch_image(RtWorker *w, const RtImage *image)
{
    RtWorld *world = worker_of(w)->world;
    if (image && world->engine->fetch_image)
        world->engine->fetch_image(world, image);
}

const char *world_image_origin(const RtWorld *world, const RtImage *image)
{
    const Held *held = find_held(world, image);
    return held && held->origin ? held->origin : "a computed image";
}

bool world_image_is_from_outside(const RtWorld *world, const RtImage *image)
{
    const Held *held = find_held(world, image);
    return held && came_from_outside(world, held, NULL);
}

const RtImage *world_image(const RtWorld *world, int index)
{
    return world->globals[world->program->images[index].global].image;
}

/* ---- Making images ---- */

static double bytes_of(const RtImage *image)
{
    return (double)image->size[0] * (double)image->size[1] * (double)image->size[2] *
           image->components * sample_bytes(image->type);
}

static double bytes_held(const RtWorld *world)
{
    double bytes = 0;
    for (Held *held = first_held(world); held != end_held(world); held++)
        bytes += held->image->storage ? bytes_of(held->image) : 0;
    return bytes;
}

static noreturn void refuse_size(RtWorld *world, int line, const RtImage *image)
{
    world_fail(world, line, "out of memory: an image of %s samples needs %.3g GB",
               sizes_text(image->size, image->dim).text, bytes_of(image) * 1e-9);
}

static RtImage *hold_made(RtWorld *world, int line, const RtImage *header, RtImage *image,
                          bool on_grid)
{
    if (!image)
        refuse_size(world, line, header);
    if (!world_hold_image(world, image, IMAGE_MADE, NULL))
        world_abandon(world);
    find_held(world, image)->on_grid = on_grid;
    return image;
}

RtImage *world_new_image(RtWorld *world, int line, const RtImage *like, int components)
{
    RtImage header = *like, *spare = world->images.spare;
    header.components = components;
    header.type = real_samples(world->program->use_double);
    if (bytes_of(&header) + bytes_held(world) > (double)world->memory_limit)
        refuse_size(world, line, &header);
    world->images.spare = NULL;
    const Held *grid = find_held(world, like);
    return hold_made(world, line, &header, image_create(&header, spare), grid && grid->on_grid);
}

const RtImage *rt_grid(RtWorker *w, int line, int dim, const RtCell *cells)
{
    RtWorld *world = worker_of(w)->world;
    const RtCell *origin = cells + dim, *axes = origin + dim;
    RtImage header = {.dim = dim,
                      .components = 1,
                      .size = {1, 1, 1},
                      .type = real_samples(world->program->use_double),
                      .axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int i = 0; i < dim; i++) {
        header.size[i] = cell_int(w->program, cells[i]);
        if (header.size[i] < 1 || header.size[i] > INT32_MAX)
            world_fail(world, line,
                       "a grid has the size %" PRId64 ", but each must be from 1 to %d",
                       header.size[i], INT32_MAX);
        header.origin[i] = cell_real(w->program, origin[i]);
        for (int j = 0; j < dim; j++)
            header.axes[i][j] = cell_real(w->program, axes[i * dim + j]);
    }
    put_in_runs_space(&world->images, &header);
    const char *flaw = image_orient(&header);
    if (flaw)
        world_fail(world, line, "a grid cannot be placed: %s", flaw);
    const bool fits = bytes_of(&header) <= (double)MAX_IMAGE_BYTES;
    return hold_made(world, line, &header, fits ? image_of_zeros(&header) : NULL, true);
}
