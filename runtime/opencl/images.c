/* runtime/opencl/images.c: the device's copies of images, which last as long as the images do. */
#include "runtime/opencl/gpu.h"

#include <stdio.h>

static Resident *find_resident(const Gpu *gpu, const RtImage *image)
{
    Resident *residents = gpu->residents.data;
    for (size_t i = 0; i < gpu->residents.size / sizeof *residents; i++)
        if (residents[i].image == image)
            return &residents[i];
    return NULL;
}

static Resident *add_resident(Gpu *gpu, const RtImage *image)
{
    Resident *resident = worker_extend(&gpu->world->host, &gpu->residents, sizeof *resident);
    *resident = (Resident){.image = image};
    return resident;
}

/* A device need not have doubles, and a probe would only round them. */
SampleType gpu_sample_type(const Gpu *gpu, const RtImage *image)
{
    return image->type == SAMPLE_F64 && !gpu->world->program->use_double ? SAMPLE_F32 : image->type;
}

static size_t size_on_device(const Gpu *gpu, const RtImage *image)
{
    return (size_t)image_sample_count(image) * (size_t)sample_bytes(gpu_sample_type(gpu, image));
}

/* ---- Making a buffer is slow, and a filter that is repeated asks for the same again ---- */

void gpu_take_spare(Gpu *gpu, Buffer *buffer, size_t size)
{
    Buffer *spares = gpu->spare_images;
    for (int i = 0; i < 2; i++)
        if (spares[i].size != size)
            buffer_free(&spares[i]);
    buffer_swap(buffer, &spares[spares[0].memory ? 0 : 1]);
    buffer_reserve(&gpu->device, buffer, size, "a computed image");
}

void gpu_give_spare(Gpu *gpu, Buffer *buffer)
{
    Buffer *spares = gpu->spare_images;
    if (spares[0].memory)
        buffer_swap(&spares[0], &spares[1]);
    buffer_swap(&spares[0], buffer);
    buffer_free(buffer);
}

/* ---- Coming and going ---- */

static void send_image(Gpu *gpu, Buffer *buffer, const RtImage *image)
{
    const SampleType type = gpu_sample_type(gpu, image);
    const size_t count = (size_t)image_sample_count(image);
    const size_t size = size_on_device(gpu, image);
    const void *samples = image->samples;
    if (type != image->type && size <= gpu->device.largest_buffer) {
        samples = worker_resize(&gpu->world->host, &gpu->items, size);
        samples_to_reals(gpu->items.data, type, image->samples, image->type, (int64_t)count);
    }
    char what[512];
    snprintf(what, sizeof what, "the image '%s'", world_image_origin(gpu->world, image));
    buffer_share(&gpu->device, buffer, samples, size, type == image->type, what);
    bytes_free(&gpu->items);
}

Buffer gpu_samples(Gpu *gpu, const RtImage *image)
{
    Resident *resident = find_resident(gpu, image);
    resident = resident ? resident : add_resident(gpu, image);
    if (resident->buffer.memory)
        return resident->buffer;
    if (image->zeros) {
        buffer_reserve(&gpu->device, &resident->buffer, size_on_device(gpu, image), "a grid");
        buffer_clear(&gpu->device, &resident->buffer, 0, resident->buffer.size);
    } else {
        send_image(gpu, &resident->buffer, image);
    }
    return resident->buffer;
}

Buffer gpu_new_samples(Gpu *gpu, const RtImage *image)
{
    Resident *resident = add_resident(gpu, image);
    gpu_take_spare(gpu, &resident->buffer, size_on_device(gpu, image));
    resident->is_made = resident->only_here = true;
    return resident->buffer;
}

void gpu_fetch_image(Gpu *gpu, const RtImage *image)
{
    Resident *resident = find_resident(gpu, image);
    if (!resident || !resident->only_here)
        return;
    buffer_read(&gpu->device, &resident->buffer, 0, image->samples, resident->buffer.size);
    resident->only_here = false;
}

void gpu_forget_image(Gpu *gpu, const RtImage *image)
{
    Resident *resident = find_resident(gpu, image);
    if (!resident)
        return;
    if (resident->is_made)
        gpu_give_spare(gpu, &resident->buffer);
    buffer_free(&resident->buffer);
    gpu->residents.size -= sizeof *resident;
    *resident = *(Resident *)((char *)gpu->residents.data + gpu->residents.size);
}

void gpu_free_images(Gpu *gpu)
{
    Resident *residents = gpu->residents.data;
    for (size_t i = 0; i < gpu->residents.size / sizeof *residents; i++)
        buffer_free(&residents[i].buffer);
    bytes_free(&gpu->residents);
}
