/* runtime/library/arrays.c: inputs and outputs by name and in plain memory, for bindings to other
 * languages, which have arrays of their own and no Teem. */
#include "runtime/library/state.h"
#include "runtime/services.h"

#include <stdlib.h>
#include <string.h>

typedef enum { IMAGE_INPUT = 1, SEQUENCE_INPUT = 2, FILE_INPUT = 3 } InputKind;

/* Its index; -1 if an error was recorded. */
static int find_input(RtApi *api, const char *name, InputKind wanted)
{
    static const char *const kinds[] = {[IMAGE_INPUT] = "image",
                                        [SEQUENCE_INPUT] = "dynamic sequence",
                                        [FILE_INPUT] = "image or dynamic sequence"};
    if (!api_can_take(api, name, "an input's name"))
        return -1;
    for (int i = 0; i < api->program->input_count; i++) {
        const RtInput *in = &api->program->inputs[i];
        if (strcmp(in->name, name) == 0 && input_is_file(in) &&
            wanted & (in->type.dynamic ? SEQUENCE_INPUT : IMAGE_INPUT))
            return i;
    }
    world_error(api->world, "there is no %s input named %s", kinds[wanted], name);
    return -1;
}

int api_find_output(RtApi *api, const char *name)
{
    if (!api_can_take(api, name, "an output's name"))
        return -1;
    for (int i = 0; i < api->program->output_count; i++)
        if (strcmp(api->program->outputs[i].name, name) == 0)
            return i;
    world_error(api->world, "there is no output named %s", name);
    return -1;
}

bool rt_api_set_path(RtApi *api, const char *name, const char *path)
{
    const int input = find_input(api, name, FILE_INPUT);
    return input < 0 || !api_can_take(api, path, name) ||
           !world_name_input_file(api->world, input, path);
}

/* ---- Images ---- */

static bool name_format(RtApi *api, ImageArray *array, const char *type, const char *space)
{
    if (!sample_type_named(type, &array->type))
        return world_error(api->world, "there is no sample type '%s'", type);
    return !space || api_find_space(api, space, &array->space);
}

static void lay_out(ImageArray *array, const ApiImage *given)
{
    const int dim = array->dim, rows = given->in_volume ? MAX_DIM : dim;
    array->component_stride = given->strides[dim];
    memcpy(array->size, given->sizes, (size_t)dim * sizeof *given->sizes);
    memcpy(array->stride, given->strides, (size_t)dim * sizeof *given->strides);
    const double *row = given->affine;
    for (int i = 0; i < rows; i++, row += rows + 1) {
        memcpy(array->affine.m[i], row, (size_t)rows * sizeof *row);
        array->affine.m[i][MAX_DIM] = row[rows];
    }
}

bool rt_api_set_image(RtApi *api, const char *name, const ApiImage *given)
{
    const int input = find_input(api, name, IMAGE_INPUT);
    const bool whole = given->type && given->sizes && given->strides && given->affine;
    if (input < 0 || !api_can_take(api, whole ? given->data : NULL, name))
        return true;
    if (given->unit != 0 && !unit_name(given->unit))
        return !world_error(api->world, "%s: no unit of length is %g mm", name, given->unit);
    const RtType *declared = &api->program->inputs[input].type;
    ImageArray array = {.data = given->data,
                        .dim = declared->image_dim,
                        .components = declared->width,
                        .unit = given->unit,
                        .lent = given->lent};
    if (!name_format(api, &array, given->type, given->space))
        return true;
    lay_out(&array, given);
    FileReport report = {0};
    RtImage *image = image_from_array(&array, name, declared, &report);
    world_take_report(api->world, &report);
    return !image || !world_set_input_image(api->world, input, image);
}

const char *rt_api_peek_image(RtApi *api, const char *name, const char *path, int64_t *count)
{
    const int input = find_input(api, name, IMAGE_INPUT);
    if (input < 0 || !api_can_take(api, count ? path : NULL, name))
        return NULL;
    RtImage header;
    FileReport report = {0};
    const bool read = image_read_header(path, &api->program->inputs[input].type,
                                        api->program->use_double, &header, &report);
    file_report_clear(&report); /* reading the file will say it again */
    if (!read)
        return NULL;
    *count = image_sample_count(&header);
    return sample_type_name(header.type);
}

/* ---- Dynamic sequences ---- */

/* The world copies the list but not the strings, so they are kept here, in one block. */
static bool set_texts(RtApi *api, int input, char *const *texts, size_t count)
{
    const RtInput *in = &api->program->inputs[input];
    size_t size = count * (sizeof(RtStaticSequence) + sizeof(RtSequence *));
    for (size_t i = 0; i < count; i++) {
        if (!api_can_take(api, texts[i], in->name))
            return false;
        size += strlen(texts[i]);
    }
    RtStaticSequence *strings = calloc(size + RT_SEQUENCE_SLACK, 1);
    if (!strings)
        return world_error(api->world, "out of memory");
    const RtSequence **items = (const RtSequence **)(strings + count);
    char *end = (char *)(items + count);
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(texts[i]);
        strings[i].sequence = (RtSequence){(int64_t)length, end};
        items[i] = &strings[i].sequence;
        end = mempcpy(end, texts[i], length);
    }
    if (!world_set_input_sequence(api->world, input, &(RtSequence){(int64_t)count, items})) {
        free(strings);
        return false;
    }
    free(api->texts[in->global]);
    api->texts[in->global] = (char *)strings;
    return true;
}

bool rt_api_set_sequence(RtApi *api, const char *name, const void *items, size_t length)
{
    const int input = find_input(api, name, SEQUENCE_INPUT);
    if (input < 0 || (length > 0 && !api_can_take(api, items, name)))
        return true;
    const RtType *type = &api->program->inputs[input].type;
    if (length > INT32_MAX)
        return !world_error(api->world, "%s: a sequence has at most %d elements", name, INT32_MAX);
    if (type->width == 0 && length > 0)
        return !world_error(api->world, "%s: the elements of %s hold nothing to set", name,
                            type->spelling);
    const size_t count = length * (size_t)type->width;
    if (type->item == TY_STRING)
        return !set_texts(api, input, items, count);
    const RtSequence sequence = {(int64_t)count, (void *)items};
    return !world_set_input_sequence(api->world, input, &sequence);
}

/* ---- Outputs ---- */

/* A global number has an axis only because a file needs one. */
static void list_sizes(const RtProgram *program, int output, const WorldOutput *result,
                       int64_t *sizes)
{
    const RtType *type = &program->outputs[output].type;
    const bool is_value = output_is_global(program, output) && !type->dynamic && !type->image_dim;
    const OutputArray *array = result->lengths.axis_count > 0 ? &result->lengths : &result->data;
    for (int axis = array->axis_count - 1; !is_value && axis >= array->has_components; axis--)
        *sizes++ = array->size[axis];
    *sizes = -1;
}

bool rt_api_view_output(RtApi *api, const char *name, bool snapshot, int64_t *sizes,
                        const int32_t **lengths, const void **data)
{
    const int output = api_find_output(api, name);
    WorldOutput result;
    if (output < 0 || !api_can_take(api, sizes && lengths ? data : NULL, name) ||
        !world_output(api->world, output, snapshot, &result))
        return true;
    list_sizes(api->program, output, &result, sizes);
    *lengths = result.lengths.data;
    *data = result.data.data;
    return false;
}

void *rt_api_take_output(RtApi *api, const char *name, int64_t *sizes, const int32_t **lengths,
                         void **data)
{
    const int output = api_find_output(api, name);
    if (output < 0 || !api_can_take(api, sizes && lengths ? data : NULL, name))
        return NULL;
    WorldOutput result;
    OutputMemory *memory = world_take_output(api->world, output, &result);
    if (!memory)
        return NULL;
    list_sizes(api->program, output, &result, sizes);
    *lengths = result.lengths.data;
    *data = (void *)result.data.data;
    return memory;
}

void rt_api_free_output(void *memory)
{
    output_memory_free(memory);
}
