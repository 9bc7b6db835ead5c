/* runtime/inputs.c: values that come from outside: inputs, and the files that global code loads. */
#include "runtime/formats/read.h"
#include "runtime/state.h"

#include <stdlib.h>
#include <string.h>

/* ---- Files ---- */

void world_list_files_read(RtWorld *world, FileList *list)
{
    world->images.files_read = list;
}

static const RtImage *read_image(RtWorld *world, int line, const char *path, const RtType *type,
                                 ImageSource source)
{
    FileReport report = {.opened = world->images.files_read};
    RtImage *image = image_read(path, type, world->program->use_double, &report);
    world_take_report_at(world, line, &report);
    return image && world_hold_image(world, image, source, path) ? image : NULL;
}

/* Leaves the items in `world->loaded`, where they are freed even if the run is abandoned. */
static bool read_sequence(RtWorld *world, int line, const char *path, const RtType *type)
{
    if (type->item == TY_STRING)
        return world_error(world, "%s: a sequence of strings cannot be read from a file", path);
    const RtProgram *program = world->program;
    SampleType item = sample_type_of(type->item, program->use_double, program->long_int);
    FileReport report = {.opened = world->images.files_read};
    RtSequence sequence = {0};
    bool read = sequence_read(path, type, item, &sequence, &world->loaded_frame, &report);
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
    world->loaded_frame = (PointFrame){0};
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
    const char *path = path_of(w, line, name);
    const RtImage *image = world_image_left_over(world, path, type);
    if (!image && !(image = read_image(world, line, path, type, IMAGE_LOADED)))
        world_abandon(world);
    world_place_loaded(world, image);
    return image;
}

const RtSequence *rt_load_sequence(RtWorker *w, int line, const RtSequence *name,
                                   const RtType *type)
{
    RtWorld *world = worker_of(w)->world;
    if (!read_sequence(world, line, path_of(w, line, name), type))
        world_abandon(world);
    world_place_points(world, &world->loaded, type, &world->loaded_frame);
    const RtSequence *s = copy_to_heap(world, type_of_sequence(type->item), &world->loaded);
    free_loaded(world);
    return s;
}

/* ---- Inputs ---- */

typedef struct {
    const RtInput *input;
    const RtCell *cells;
} Setting;

static const RtSequence *sequence_of_cells(RtWorld *world, const RtType *type, const RtCell *cells)
{
    const size_t size = value_size(world->program, type->item);
    RtSequence *s = rt_allocate(&world->host.public, type_of_sequence(type->item), type->width);
    for (int i = 0; i < type->width; i++)
        memcpy((char *)s->items + (size_t)i * size, &cells[i], size);
    return s;
}

static void store_input(RtWorld *world, const void *argument)
{
    const Setting *setting = argument;
    const RtInput *input = setting->input;
    for (int i = 0; i < type_slots(&input->type); i++) {
        ValueType type = world->program->global_types[input->global + i];
        RtCell cell = setting->cells[i], *global = &world->globals[input->global + i];
        if (input->type.in_memory)
            cell.sequence = sequence_of_cells(world, &input->type, setting->cells);
        else if (type_is_on_heap(type))
            cell.sequence = copy_to_heap(world, type, cell.sequence);
        if (type == TY_IMAGE)
            world_drop_image(world, global->image);
        *global = cell;
    }
    if (input_is_file(input))
        world->globals[input->given].flag = true;
    const ptrdiff_t index = input - world->program->inputs;
    *world_input_frame(world, (int)index) = world->loaded_frame;
    world->input_is_set[index] = true;
    free(world->input_paths[index]);
    world->input_paths[index] = NULL;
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
    return world_hold_image(world, image, IMAGE_GIVEN, world->program->inputs[input].name) &&
           world_set_input(world, input, &(RtCell){.image = image});
}

/* The cell is valid until free_loaded. */
static bool read_input(RtWorld *world, int input, const char *path, RtCell *cell)
{
    const RtType *type = &world->program->inputs[input].type;
    if (type->image_dim > 0)
        return (cell->image = read_image(world, 0, path, type, IMAGE_GIVEN)) != NULL;
    cell->sequence = &world->loaded;
    return read_sequence(world, 0, path, type);
}

bool world_set_input_file(RtWorld *world, int input, const char *path)
{
    RtCell cell;
    const bool set = can_set(world, input) && read_input(world, input, path, &cell) &&
                     world_set_input(world, input, &cell);
    free_loaded(world);
    return set;
}

bool world_name_input_file(RtWorld *world, int input, const char *path)
{
    if (!world_set_input(world, input, &(RtCell){.image = NULL}))
        return false;
    world->input_paths[input] = strdup(path);
    world->input_is_set[input] = world->globals[world->program->inputs[input].given].flag =
        world->input_paths[input] != NULL;
    return world->input_paths[input] || world_error(world, "out of memory");
}

void world_read_input_files(RtWorld *world)
{
    for (int i = 0; i < world->program->input_count; i++) {
        RtCell cell;
        if (!world->input_paths[i])
            continue;
        if (!read_input(world, i, world->input_paths[i], &cell))
            world_abandon(world);
        store_input(world, &(Setting){&world->program->inputs[i], &cell});
        free_loaded(world);
        world_check_halt(world);
    }
}

const RtCell *world_input(const RtWorld *world, int input)
{
    return &world->globals[world->program->inputs[input].global];
}

RtCell world_input_item(const RtWorld *world, int input, int item)
{
    const RtType *type = &world->program->inputs[input].type;
    const RtCell *cells = world_input(world, input);
    if (!type->in_memory)
        return cells[item];
    const size_t size = value_size(world->program, type->item);
    RtCell cell = {.i64 = 0};
    if (cells->sequence)
        memcpy(&cell, (const char *)cells->sequence->items + (size_t)item * size, size);
    return cell;
}
