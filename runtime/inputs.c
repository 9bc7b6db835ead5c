/* runtime/inputs.c: values that come from outside: inputs, and the files that global code loads. */
#include "runtime/formats/read.h"
#include "runtime/state.h"

#include <stdlib.h>
#include <string.h>

/* ---- The images that a world owns ---- */

static size_t image_count(const RtWorld *world)
{
    return world->images.size / sizeof(LoadedImage);
}

/* Frees the image if there is no memory to keep it. */
static bool keep_image(RtWorld *world, RtImage *image, const char *origin)
{
    LoadedImage loaded = {image, strdup(origin)};
    if (loaded.origin && bytes_append(&world->images, &loaded, sizeof loaded))
        return true;
    free(loaded.origin);
    image_free(image);
    return world_error(world, "out of memory");
}

static void drop_image(RtWorld *world, const RtImage *image)
{
    LoadedImage *images = world->images.data;
    for (size_t i = 0; i < image_count(world); i++) {
        if (images[i].image != image)
            continue;
        image_free(images[i].image);
        free(images[i].origin);
        world->images.size -= sizeof *images;
        memmove(&images[i], &images[i + 1], (image_count(world) - i) * sizeof *images);
        return;
    }
}

void world_free_images(RtWorld *world)
{
    LoadedImage *images = world->images.data;
    for (size_t i = 0; i < image_count(world); i++) {
        image_free(images[i].image);
        free(images[i].origin);
    }
    bytes_free(&world->images);
}

const RtImage *world_image(const RtWorld *world, int index)
{
    return world->globals[world->program->images[index].global].image;
}

void world_warn_of_mixed_spaces(RtWorld *world)
{
    const LoadedImage *images = world->images.data, *first = NULL;
    for (size_t i = 0; i < image_count(world); i++) {
        ImageSpace space = images[i].image->space;
        if (space == SPACE_UNNAMED)
            continue;
        first = first ? first : &images[i];
        if (space != first->image->space) {
            world_warn(world, 0,
                       "%s is in %s space and %s is in %s space; positions are not converted "
                       "between them",
                       first->origin, image_space_name(first->image->space), images[i].origin,
                       image_space_name(space));
            return;
        }
    }
}

/* ---- Files ---- */

static const RtImage *read_image(RtWorld *world, int line, const char *path, const RtType *type)
{
    FileReport report = {0};
    RtImage *image = image_read(path, type, world->program->use_double, &report);
    world_take_report_at(world, line, &report);
    return image && keep_image(world, image, path) ? image : NULL;
}

/* Leaves the items in `world->loaded`, where they are freed even if the run is abandoned. */
static bool read_sequence(RtWorld *world, int line, const char *path, const RtType *type)
{
    if (type->item == TY_STRING)
        return world_error(world, "%s: a sequence of strings cannot be read from a file", path);
    const RtProgram *program = world->program;
    SampleType item = sample_type_of(type->item, program->use_double, program->long_int);
    FileReport report = {0};
    RtSequence sequence = {0};
    bool read = sequence_read(path, type, item, &sequence, &report);
    world_take_report_at(world, line, &report);
    if (read)
        world->loaded = sequence;
    return read;
}

static const RtSequence *copy_to_heap(RtWorld *world, ValueType type, const RtSequence *s)
{
    return s ? rt_append(&world->host.public, type, NULL, s->items, s->length) : NULL;
}

static void free_loaded(RtWorld *world)
{
    free(world->loaded.items);
    world->loaded = (RtSequence){0};
}

/* The name as a C string, on the heap. */
static const char *path_of(RtWorker *w, int line, const RtSequence *name)
{
    const char *path = rt_append(w, TY_STRING, name, "", 1)->items;
    if ((int64_t)strlen(path) != rt_length(name))
        world_fail(worker_of(w)->world, line, "a file's name cannot hold a NUL character");
    return path;
}

const RtImage *rt_load_image(RtWorker *w, int line, const RtSequence *name, const RtType *type)
{
    RtWorld *world = worker_of(w)->world;
    const RtImage *image = read_image(world, line, path_of(w, line, name), type);
    if (!image)
        world_abandon(world);
    return image;
}

const RtSequence *rt_load_sequence(RtWorker *w, int line, const RtSequence *name,
                                   const RtType *type)
{
    RtWorld *world = worker_of(w)->world;
    if (!read_sequence(world, line, path_of(w, line, name), type))
        world_abandon(world);
    const RtSequence *s = copy_to_heap(world, type_of_sequence(type->item), &world->loaded);
    free_loaded(world);
    return s;
}

/* ---- Inputs ---- */

typedef struct {
    const RtInput *input;
    const RtCell *cells;
} Setting;

static void store_input(RtWorld *world, const void *argument)
{
    const Setting *setting = argument;
    const RtInput *input = setting->input;
    int width = input_is_file(input) ? 1 : input->type.width;
    for (int i = 0; i < width; i++) {
        ValueType type = world->program->global_types[input->global + i];
        RtCell cell = setting->cells[i], *global = &world->globals[input->global + i];
        if (type_is_on_heap(type))
            cell.sequence = copy_to_heap(world, type, cell.sequence);
        if (type == TY_IMAGE)
            drop_image(world, global->image);
        *global = cell;
    }
    if (input_is_file(input))
        world->globals[input->given].flag = true;
    world->input_is_set[input - world->program->inputs] = true;
}

static bool can_set(RtWorld *world, int input)
{
    return world->life == LIFE_SETTING || world_error(world, "it is too late to set the input %s",
                                                      world->program->inputs[input].name);
}

bool world_set_input(RtWorld *world, int input, const RtCell *cells)
{
    Setting setting = {&world->program->inputs[input], cells};
    return can_set(world, input) && world_guard(world, store_input, &setting);
}

bool world_set_input_sequence(RtWorld *world, int input, const RtSequence *sequence)
{
    return world_set_input(world, input, &(RtCell){.sequence = sequence});
}

bool world_set_input_image(RtWorld *world, int input, RtImage *image)
{
    if (!can_set(world, input)) {
        image_free(image);
        return false;
    }
    return keep_image(world, image, world->program->inputs[input].name) &&
           world_set_input(world, input, &(RtCell){.image = image});
}

bool world_set_input_file(RtWorld *world, int input, const char *path)
{
    const RtType *type = &world->program->inputs[input].type;
    if (!can_set(world, input))
        return false;
    if (type->image_dim > 0) {
        const RtImage *image = read_image(world, 0, path, type);
        return image && world_set_input(world, input, &(RtCell){.image = image});
    }
    bool set = read_sequence(world, 0, path, type) &&
               world_set_input_sequence(world, input, &world->loaded);
    free_loaded(world);
    return set;
}

const RtCell *world_input(const RtWorld *world, int input)
{
    return &world->globals[world->program->inputs[input].global];
}
