/* runtime/outputs.c: the outputs of the strands and of globals, as arrays. */
#include "runtime/engine.h"
#include "runtime/formats/read.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int output;
    StrandSet set;
    WorldOutput *result;
} Request;

static OutputArray array_for(const RtProgram *program, const RtType *type)
{
    return output_array_of(type,
                           sample_type_of(type->item, program->use_double, program->long_int));
}

/* ---- The strands' ---- */

static bool add_strand_axes(const RtWorld *world, OutputArray *array, int64_t strands)
{
    if (!world->program->strand.is_array)
        return output_array_add_axis(array, strands, AXIS_LIST);
    for (int i = world->program->strand.iterator_count - 1; i >= 0; i--)
        if (!output_array_add_axis(array, world->extents[i], AXIS_SPACE))
            return false;
    return true;
}

static bool shape_of_strands(RtWorld *world, int output, int64_t strands, int64_t elements,
                             WorldOutput *result)
{
    const RtProgram *program = world->program;
    const RtType *type = &program->outputs[output].type;
    *result = (WorldOutput){.data = array_for(program, type)};
    if (type->dynamic) {
        result->lengths = (OutputArray){.type = SAMPLE_I32, .has_components = true};
        output_array_add_axis(&result->lengths, 2, AXIS_2_VECTOR);
        output_array_add_axis(&result->data, elements, AXIS_LIST);
    }
    return add_strand_axes(world, type->dynamic ? &result->lengths : &result->data, strands) ||
           world_error(world, "the output %s would have more than %d axes",
                       program->outputs[output].name, OUTPUT_MAX_AXES);
}

static void gather(RtWorld *world, const void *argument)
{
    const Request *request = argument;
    Result *result = &world->results[request->output];
    world_store_strands(world);
    result->data.size = result->lengths.size = 0;
    world->engine->gather(world, request->output, request->set);
}

/* Fills in the offsets, and gives the number of elements; -1 if an offset would not fit. */
static int64_t place_extents(const Bytes *lengths)
{
    Extent *extents = lengths->data;
    int64_t total = 0;
    for (size_t i = 0; i < lengths->size / sizeof *extents; i++) {
        extents[i].offset = (int32_t)total;
        total += extents[i].length;
        if (extents[i].length < 0 || total > INT32_MAX)
            return -1;
    }
    return total;
}

static bool output_of_strands(RtWorld *world, const Request *request)
{
    const Result *gathered = &world->results[request->output];
    if (world->keeping != STRANDS_STREAMED && !world_guard(world, gather, request))
        return false;
    int64_t elements = place_extents(&gathered->lengths);
    if (elements < 0)
        return world_error(world, "the output %s has more than %d elements",
                           world->program->outputs[request->output].name, INT32_MAX);
    WorldOutput *result = request->result;
    if (!shape_of_strands(world, request->output, world_count(world, request->set), elements,
                          result))
        return false;
    result->data.data = gathered->data.data;
    result->lengths.data = result->lengths.axis_count > 0 ? gathered->lengths.data : NULL;
    return true;
}

bool world_can_drain(const RtWorld *world)
{
    return world->engine->drains;
}

void world_set_drain(RtWorld *world, int output, WorldDrain *drain, void *data)
{
    world->results[output].drain = drain;
    world->results[output].drain_data = data;
}

/* ---- Globals ---- */

static WorldOutput shape_of_global(const RtWorld *world, const RtOutput *output, int64_t elements)
{
    WorldOutput result = {.data = array_for(world->program, &output->type)};
    if (output->type.image_dim) {
        result.grid = world->globals[output->slots[0]].image;
        for (int axis = 0; axis < output->type.image_dim; axis++)
            output_array_add_axis(&result.data, result.grid->size[axis], AXIS_SPACE);
    } else if (output->type.dynamic || !result.data.has_components) {
        output_array_add_axis(&result.data, elements, AXIS_LIST);
    }
    return result;
}

static const void *samples_as_reals(RtWorld *world, const RtImage *image, SampleType real,
                                    Bytes *room)
{
    rt_fetch_image(&world->host.public, image);
    if (image->type == real)
        return image->samples;
    const int64_t count = image_sample_count(image);
    void *reals = worker_resize(&world->host, room, (size_t)count * sample_bytes(real));
    samples_to_reals(reals, real, image->samples, image->type, count);
    return reals;
}

static const void *items_of_value(RtWorld *world, const RtOutput *output, Bytes *room)
{
    const size_t size = value_size(world->program, output->type.item);
    char *items = worker_resize(&world->host, room, (size_t)output->type.width * size);
    for (int i = 0; i < output->type.width; i++)
        memcpy(items + (size_t)i * size, &world->globals[output->slots[i]], size);
    return items;
}

static void output_of_global(RtWorld *world, const void *argument)
{
    const Request *request = argument;
    const RtOutput *output = &world->program->outputs[request->output];
    Bytes *room = &world->results[request->output].data;
    WorldOutput *result = request->result;
    const bool has_items = output->type.dynamic || output->type.in_memory;
    const RtSequence *s = has_items ? world->globals[output->slots[0]].sequence : NULL;
    *result = shape_of_global(
        world, output,
        output->type.dynamic ? rt_length(s) / element_stride(output->type.width) : 1);
    if (result->grid)
        result->data.data = samples_as_reals(world, result->grid, result->data.type, room);
    else if (has_items)
        result->data.data = s ? s->items : NULL;
    else
        result->data.data = items_of_value(world, output, room);
}

/* ---- Either ---- */

bool world_output_shape(RtWorld *world, int output, WorldOutput *result)
{
    if (!world_is_at(world, LIFE_INITIALIZED, LIFE_FINISHED, "describe an output"))
        return false;
    if (!output_is_global(world->program, output))
        return shape_of_strands(world, output, 1, 1, result);
    *result = shape_of_global(world, &world->program->outputs[output], 1);
    return true;
}

bool world_output(RtWorld *world, int output, bool snapshot, WorldOutput *result)
{
    const RtProgram *program = world->program;
    const Request request = {output, snapshot || program->strand.is_array ? SET_ALL : SET_STABLE,
                             result};
    if (!world_is_at(world, LIFE_CREATED, LIFE_FINISHED, "give an output"))
        return false;
    if (world->results[output].taken)
        return world_error(world, "the output %s has been taken", program->outputs[output].name);
    return output_is_global(world->program, output) ? world_guard(world, output_of_global, &request)
                                                    : output_of_strands(world, &request);
}

/* ---- Handing over ---- */

struct OutputMemory {
    Result result;
    RtImage *image;
};

static size_t bytes_in(const OutputArray *array)
{
    size_t bytes = (size_t)sample_bytes(array->type);
    for (int axis = 0; axis < array->axis_count; axis++)
        bytes *= (size_t)array->size[axis];
    return bytes;
}

/* Only what the world goes on needing is copied: an image from outside, or part of the heap. */
static bool hand_over(RtWorld *world, Result *own, WorldOutput *result, OutputMemory *memory)
{
    OutputArray *array = &result->data;
    if (array->data == own->data.data) {
        memory->result = *own;
        *own = (Result){0};
        return true;
    }
    memory->image = result->grid ? world_share_image(world, result->grid) : NULL;
    if (memory->image)
        return true;
    if (bytes_in(array) > world->memory_limit ||
        !bytes_append(&memory->result.data, array->data, bytes_in(array)))
        return false;
    array->data = memory->result.data.data;
    return true;
}

OutputMemory *world_take_output(RtWorld *world, int output, WorldOutput *result)
{
    if (!world_is_at(world, LIFE_FINISHED, LIFE_FINISHED, "take an output") ||
        !world_output(world, output, false, result))
        return NULL;
    OutputMemory *memory = calloc(1, sizeof *memory);
    if (memory && hand_over(world, &world->results[output], result, memory)) {
        world->results[output].taken = true;
        return memory;
    }
    free(memory);
    world_error(world, "out of memory");
    return NULL;
}

void output_memory_free(OutputMemory *memory)
{
    if (!memory)
        return;
    bytes_recycle(&memory->result.data);
    bytes_free(&memory->result.lengths);
    image_recycle(memory->image);
    free(memory);
}
