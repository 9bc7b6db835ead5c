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

static void send_image(Gpu *gpu, Buffer *buffer, const RtImage *image)
{
    const SampleType type = gpu_sample_type(gpu, image);
    const size_t count = (size_t)image_sample_count(image);
    const size_t size = count * (size_t)sample_bytes(type);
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
    if (!resident->buffer.memory)
        send_image(gpu, &resident->buffer, image);
    return resident->buffer;
}

void gpu_forget_image(Gpu *gpu, const RtImage *image)
{
    Resident *resident = find_resident(gpu, image);
    if (!resident)
        return;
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
