/* runtime/library/values.c: inputs and outputs as C values and as Teem's arrays. */
#include "runtime/formats/teem.h"
#include "runtime/library/state.h"

#include <stdlib.h>
#include <string.h>

/* ---- Values ---- */

static bool fill_cells(RtApi *api, const RtInput *input, const void *items, RtCell *cells,
                       RtSequence *texts)
{
    const size_t size = (size_t)sample_bytes(api_item_type(api, &input->type));
    for (int i = 0; i < input->type.width; i++) {
        if (input->type.item != TY_STRING) {
            memcpy(&cells[i], (const char *)items + (size_t)i * size, size);
            continue;
        }
        char *text = ((char *const *)items)[i];
        if (!api_can_take(api, text, input->name))
            return false;
        texts[i] = (RtSequence){(int64_t)strlen(text), text};
        cells[i].sequence = &texts[i];
    }
    return true;
}

bool rt_api_set_value(RtApi *api, int input, const void *items)
{
    const RtInput *in = &api->program->inputs[input];
    if (!api_can_take(api, items, in->name))
        return true;
    RtCell *cells = calloc((size_t)in->type.width + 1, sizeof *cells);
    RtSequence *texts = calloc((size_t)in->type.width + 1, sizeof *texts);
    const bool set = cells && texts ? fill_cells(api, in, items, cells, texts) &&
                                          world_set_input(api->world, input, cells)
                                    : world_error(api->world, "out of memory");
    free(texts);
    free(cells);
    return !set;
}

/* A C string in `*kept`. The last one stays valid if the text has not changed. */
static char *keep_text(RtApi *api, char **kept, const RtSequence *text)
{
    char *copy = text ? strndup(text->items, (size_t)text->length) : strdup("");
    if (!copy) {
        world_error(api->world, "out of memory");
        return NULL;
    }
    if (*kept && strcmp(*kept, copy) == 0) {
        free(copy);
        return *kept;
    }
    free(*kept);
    return *kept = copy;
}

void rt_api_get_value(RtApi *api, int input, void *items)
{
    const RtInput *in = &api->program->inputs[input];
    if (!api_can_take(api, items, in->name))
        return;
    if (input_is_file(in)) {
        *(void **)items = NULL;
        return;
    }
    const size_t size = (size_t)sample_bytes(api_item_type(api, &in->type));
    for (int i = 0; i < in->type.width; i++) {
        const RtCell cell = world_input_item(api->world, input, i);
        if (in->type.item == TY_STRING)
            ((char **)items)[i] = keep_text(api, &api->texts[in->global + i], cell.sequence);
        else
            memcpy((char *)items + (size_t)i * size, &cell, size);
    }
}

size_t rt_api_get_size(RtApi *api, int input)
{
    const RtType *type = &api->program->inputs[input].type;
    const RtCell cell = *world_input(api->world, input);
    if (!type->image_dim)
        return cell.sequence ? (size_t)(cell.sequence->length / element_stride(type->width)) : 0;
    const RtImage *image = cell.image;
    return image ? (size_t)(image->size[0] * image->size[1] * image->size[2]) : 0;
}

/* ---- Images and dynamic sequences ---- */

bool rt_api_set_file(RtApi *api, int input, const char *path)
{
    return !api_can_take(api, path, api->program->inputs[input].name) ||
           !world_set_input_file(api->world, input, path);
}

static bool set_image(RtApi *api, int input, const Nrrd *nrrd)
{
    const RtInput *in = &api->program->inputs[input];
    FileReport report = {0};
    RtImage *image = image_from_nrrd(nrrd, in->name, &in->type, &report);
    world_take_report(api->world, &report);
    return image && world_set_input_image(api->world, input, image);
}

static bool set_sequence(RtApi *api, int input, const Nrrd *nrrd)
{
    const RtInput *in = &api->program->inputs[input];
    if (in->type.item == TY_STRING)
        return world_error(api->world, "%s: a Nrrd cannot hold strings", in->name);
    FileReport report = {0};
    RtSequence sequence = {0};
    const bool read = sequence_from_nrrd(nrrd, in->name, &in->type, api_item_type(api, &in->type),
                                         &sequence, &report);
    world_take_report(api->world, &report);
    if (!read)
        return false;
    const bool set = world_set_input_sequence(api->world, input, &sequence);
    free(sequence.items);
    return set;
}

bool rt_api_set_nrrd(RtApi *api, int input, const void *nrrd)
{
    const RtInput *in = &api->program->inputs[input];
    return !api_can_take(api, nrrd, in->name) ||
           !(in->type.image_dim ? set_image : set_sequence)(api, input, nrrd);
}

/* ---- Outputs ---- */

bool rt_api_get_nrrd(RtApi *api, int output, bool snapshot, void *lengths, void *data)
{
    const RtOutput *out = &api->program->outputs[output];
    WorldOutput result;
    if (!api_is_prepared(api) || !world_output(api->world, output, snapshot, &result) ||
        !api_place_output(api, output, &result))
        return true;
    FileReport report = {0};
    const bool has_lengths = result.lengths.axis_count > 0;
    Nrrd *placed = has_lengths ? lengths : data;
    if ((!has_lengths || output_to_nrrd(&result.lengths, out->name, lengths, &report)) &&
        output_to_nrrd(&result.data, out->name, data, &report) && result.grid && placed->data)
        place_nrrd(placed, result.grid);
    return !world_take_report(api->world, &report);
}
