/* runtime/library/grids.c: where a library's images and outputs lie. */
#include "runtime/files/common.h"
#include "runtime/library/state.h"

#include <string.h>

bool api_find_space(RtApi *api, const char *name, ImageSpace *space)
{
    for (*space = SPACE_RAS; *space <= SPACE_LPS; ++*space)
        if (strcmp(name, image_space_name(*space)) == 0)
            return true;
    return world_error(api->world, "there is no space '%s'; choose RAS, LAS or LPS", name);
}

bool rt_api_set_space(RtApi *api, const char *space)
{
    ImageSpace chosen = SPACE_UNNAMED;
    if (!api_can_take(api, space, "the space") ||
        (strcmp(space, "as-stored") != 0 && !api_find_space(api, space, &chosen)))
        return true;
    world_set_space(api->world, chosen);
    return false;
}

bool rt_api_set_like(RtApi *api, const char *image)
{
    const RtProgram *program = api->program;
    if (!api_is_prepared(api))
        return true;
    api->like = NULL;
    if (!image)
        return false;
    if (!program->strand.is_array)
        return !world_error(api->world, "only an array of strands can have the grid of %s", image);
    for (int i = 0; i < program->image_count; i++)
        if (strcmp(program->images[i].name, image) == 0)
            api->like = &program->images[i];
    return !api->like && !world_error(api->world, "there is no image variable named %s", image);
}

bool api_place_output(RtApi *api, int output, WorldOutput *result)
{
    const RtOutput *out = &api->program->outputs[output];
    if (!api->like || output_is_global(api->program, output))
        return true;
    const RtImage *like = world_image(api->world, (int)(api->like - api->program->images));
    if (!like)
        return world_error(api->world, "the image %s was not loaded in this run", api->like->name);
    const OutputArray *array = out->type.dynamic ? &result->lengths : &result->data;
    const int dim = array->axis_count - array->has_components;
    const int64_t *size = array->size + array->has_components;
    result->grid = like;
    return (dim == like->dim && memcmp(size, like->size, (size_t)dim * sizeof *size) == 0) ||
           world_error(api->world,
                       "the image %s has the sizes %s, but the output %s has %s (the last iterator "
                       "comes first)",
                       api->like->name, sizes_text(like->size, like->dim).text, out->name,
                       sizes_text(size, dim).text);
}

/* NULL if the output has none, or on an error. */
static const RtImage *grid_of(RtApi *api, const char *name, const void *results)
{
    const int output = api_find_output(api, name);
    WorldOutput shape;
    return output >= 0 && api_can_take(api, results, name) &&
                   world_output_shape(api->world, output, &shape) &&
                   api_place_output(api, output, &shape)
               ? shape.grid
               : NULL;
}

static void write_affine(double *affine, const RtImage *grid, int rows)
{
    for (int world = 0; world < rows; world++, affine += rows + 1) {
        memcpy(affine, grid->axes[world], (size_t)rows * sizeof *affine);
        affine[rows] = grid->origin[world];
    }
}

int rt_api_get_grid(RtApi *api, const char *name, double *affine, const char **space)
{
    const RtImage *grid = grid_of(api, name, affine ? space : NULL);
    if (!grid)
        return 0;
    write_affine(affine, grid, grid->dim);
    *space = image_space_name(image_assumed_space(grid));
    return grid->dim;
}

bool rt_api_get_volume(RtApi *api, const char *name, double *affine, double *unit)
{
    const RtImage *grid = grid_of(api, name, affine ? unit : NULL);
    if (!grid)
        return world_has_errors(api->world) ||
               !world_error(api->world, "the output %s has no grid", name);
    const Placement *placement = &grid->placement;
    *unit = placement->unit;
    write_affine(affine, grid, MAX_DIM);
    const int flat = placement->flat_axis,
              columns[] = {flat == 0, flat == 2 ? 1 : 2, flat, MAX_DIM};
    for (int world = 0; placement->is_slice && world < MAX_DIM; world++)
        for (int i = 0; i <= MAX_DIM; i++)
            *affine++ =
                space_sign(SPACE_LPS, grid->space, world) * placement->volume.m[world][columns[i]];
    return false;
}
