/* runtime/outputs.c: the strands' outputs, as arrays. */
#include "runtime/engine.h"
#include "runtime/formats/read.h"

typedef struct {
    int output;
    StrandSet set;
} Request;

static bool add_strand_axes(const RtWorld *world, OutputArray *array, int64_t strands)
{
    if (!world->program->strand.is_array)
        return output_array_add_axis(array, strands, AXIS_LIST);
    for (int i = world->program->strand.iterator_count - 1; i >= 0; i--)
        if (!output_array_add_axis(array, world->extents[i], AXIS_SPACE))
            return false;
    return true;
}

static bool shape(RtWorld *world, int output, int64_t strands, int64_t elements,
                  WorldOutput *result)
{
    const RtProgram *program = world->program;
    const RtType *type = &program->outputs[output].type;
    SampleType sample = sample_type_of(type->item, program->use_double, program->long_int);
    *result = (WorldOutput){.data = output_array_of(type, sample)};
    if (type->dynamic) {
        result->lengths = (OutputArray){.type = SAMPLE_I32, .has_components = true};
        output_array_add_axis(&result->lengths, 2, AXIS_2_VECTOR);
        output_array_add_axis(&result->data, elements, AXIS_LIST);
    }
    return add_strand_axes(world, type->dynamic ? &result->lengths : &result->data, strands) ||
           world_error(world, "the output %s would have more than %d axes",
                       program->outputs[output].name, OUTPUT_MAX_AXES);
}

bool world_output_shape(RtWorld *world, int output, WorldOutput *result)
{
    return world_is_at(world, LIFE_INITIALIZED, LIFE_FINISHED, "describe an output") &&
           shape(world, output, 1, 1, result);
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

bool world_output(RtWorld *world, int output, bool snapshot, WorldOutput *result)
{
    Request request = {output, snapshot || world->program->strand.is_array ? SET_ALL : SET_STABLE};
    if (!world_is_at(world, LIFE_CREATED, LIFE_FINISHED, "give an output") ||
        (world->keeping != STRANDS_STREAMED && !world_guard(world, gather, &request)))
        return false;
    const Result *gathered = &world->results[output];
    int64_t elements = place_extents(&gathered->lengths);
    if (elements < 0)
        return world_error(world, "the output %s has more than %d elements",
                           world->program->outputs[output].name, INT32_MAX);
    if (!shape(world, output, world_count(world, request.set), elements, result))
        return false;
    result->data.data = gathered->data.data;
    result->lengths.data = gathered->lengths.data;
    return true;
}
