/* runtime/opencl/filter.c: `blur` and `prefilter`, as a pass of device/filter.cl along each axis.
 */
#include "runtime/opencl/gpu.h"
#include "runtime/tally.h"

#include <string.h>

/* In a launch, for each compute unit: a twentieth of a second on a CPU. */
enum { PRODUCTS_FOR_UNIT = 1 << 26, PRODUCTS_FOR_LOAD = 16 };

static void send_numbers(Gpu *gpu, const Filter *filter, int axis)
{
    const RtProgram *program = gpu->world->program;
    const int64_t radius = filter->taps[axis].radius, taps = 2 * radius + 1;
    const int64_t fills = filter->border == BORDER_CONSTANT ? filter->from->components : 0;
    const size_t size = value_size(program, TY_REAL);
    char *numbers = worker_resize(&gpu->world->host, &gpu->items, (size_t)(taps + fills) * size);
    for (int64_t i = 0; i < taps + fills; i++) {
        const int64_t distance = i < radius ? radius - i : i - radius;
        const RtCell cell = i < taps ? real_cell_of(program, filter->taps[axis].weights[distance])
                                     : filter->fill[i - taps];
        memcpy(numbers + (size_t)i * size, &cell, size);
    }
    buffer_reserve(&gpu->device, &gpu->numbers, gpu->items.size, "a filter's weights");
    buffer_write(&gpu->device, &gpu->numbers, 0, numbers, gpu->items.size);
}

static size_t sides_in(size_t length)
{
    return (length + FILTER_SIDE - 1) / FILTER_SIDE;
}

static void convolve(Gpu *gpu, const Filter *filter, int axis, Buffer to, Buffer from,
                     SampleType type)
{
    const RtImage *image = filter->from;
    const size_t radius = (size_t)filter->taps[axis].radius, length = (size_t)image->size[axis];
    const size_t lines = (size_t)image_sample_count(image) / length;
    size_t step = (size_t)image->components;
    for (int before = 0; before < axis; before++)
        step *= (size_t)image->size[before];
    const size_t squares = sides_in(length) * sides_in(lines);
    const size_t products = (2 * radius + PRODUCTS_FOR_LOAD) * FILTER_SIDE * FILTER_SIDE;
    const size_t at_once = gpu->device.units * greater(PRODUCTS_FOR_UNIT / products, 1);
    send_numbers(gpu, filter, axis);
    gpu_prepare_chore(gpu, CHORE_CONVOLVE);
    for (size_t first = 0; first < squares; first += at_once) {
        const double start = seconds_now();
        RUN_CHORE(gpu, CHORE_CONVOLVE, lesser(squares - first, at_once) * gpu->device.group_size,
                  NUMBER(first), BUFFER(to), BUFFER(from), NUMBER(type), NUMBER(lines),
                  NUMBER(length), NUMBER(step), NUMBER((size_t)image->components),
                  NUMBER(filter->border), BUFFER(gpu->numbers), NUMBER(radius));
        device_finish(&gpu->device);
        gpu->world->device_seconds += seconds_now() - start;
        world_check_halt(gpu->world);
        world_show_progress(gpu->world, (int64_t)(axis * squares + first),
                            (int64_t)(image->dim * squares));
    }
}

void gpu_filter(Gpu *gpu, const Filter *filter)
{
    int axes[MAX_DIM] = {0}, passes = 0;
    for (int axis = 0; axis < MAX_DIM; axis++)
        if (filter->taps[axis].radius > 0)
            axes[passes++] = axis;
    passes += passes == 0; /* which makes reals of the samples */

    Buffer from = gpu_samples(gpu, filter->from);
    SampleType type = gpu_sample_type(gpu, filter->from);
    const Buffer result = gpu_new_samples(gpu, filter->to);
    if (passes > 1)
        gpu_take_spare(gpu, &gpu->between, result.size);
    for (int pass = 0; pass < passes; pass++) {
        const Buffer to = (passes - pass) % 2 ? result : gpu->between;
        convolve(gpu, filter, axes[pass], to, from, type);
        from = to;
        type = filter->to->type;
    }
    if (passes > 1)
        gpu_give_spare(gpu, &gpu->between);
}
