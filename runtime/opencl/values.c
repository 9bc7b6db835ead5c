/* runtime/opencl/values.c: sending the globals, with their strings, sequences and images. */
#include "runtime/opencl/gpu.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t cell_for_device(const RtProgram *program, ValueType type, RtCell cell)
{
    const size_t size = value_size(program, type);
    return size == 1 ? cell.flag : size == 4 ? (uint32_t)cell.i32 : (uint64_t)cell.i64;
}

RtCell cell_from_device(const RtProgram *program, ValueType type, uint64_t bits)
{
    const size_t size = value_size(program, type);
    if (size == 1)
        return (RtCell){.flag = bits != 0};
    return size == 4 ? (RtCell){.i32 = (int32_t)bits} : (RtCell){.i64 = (int64_t)bits};
}

/* ---- Strings ---- */

typedef struct {
    RtSequence text;
    size_t number;
    char bytes[];
} Text;

static int compare_texts(const void *left, const void *right)
{
    const RtSequence *a = left, *b = right;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->items, b->items, (size_t)a->length);
}

static void check_length(Gpu *gpu, const RtSequence *s)
{
    if (s->length > MOST_ITEMS)
        world_fail(gpu->world, 0, "a string or sequence on an OpenCL device has at most %d items",
                   MOST_ITEMS);
}

static uint64_t text_handle(Gpu *gpu, const RtSequence *s)
{
    Values *v = &gpu->values;
    Worker *host = &gpu->world->host;
    if (rt_length(s) == 0)
        return 0;
    check_length(gpu, s);
    Text **known = tfind(s, &v->text_tree, compare_texts);
    if (known)
        return HANDLE((*known)->number, s->length);

    Text **place = worker_extend(host, &v->texts, sizeof(Text *));
    Text *text = *place = worker_need(host, malloc(sizeof *text + (size_t)s->length));
    *text = (Text){{s->length, text->bytes}, v->texts.size / sizeof(Text *)};
    memcpy(text->bytes, s->items, (size_t)s->length);
    if (!tsearch(text, &v->text_tree, compare_texts)) {
        free(text);
        worker_out_of_memory(host);
    }
    return HANDLE((*place)->number, s->length);
}

const RtSequence *gpu_text(const Gpu *gpu, uint64_t handle)
{
    Text *const *texts = gpu->values.texts.data;
    return handle ? &texts[HANDLE_PLACE(handle) - 1]->text : NULL;
}

/* ---- Images ---- */

static int image_global(const Gpu *gpu, int number)
{
    const int *global = gpu->kernels->globals;
    while (gpu->world->program->global_types[*global] != TY_IMAGE || --number > 0)
        global++;
    return *global;
}

const RtImage *gpu_image(const Gpu *gpu, int number)
{
    return gpu->world->globals[image_global(gpu, number)].image;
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
        float *floats = worker_resize(&gpu->world->host, &gpu->items, size);
        for (size_t i = 0; i < count; i++)
            floats[i] = (float)((const double *)image->samples)[i];
        samples = floats;
    }
    char what[512];
    snprintf(what, sizeof what, "the image '%s'", world_image_origin(gpu->world, image));
    buffer_share(&gpu->device, buffer, samples, size, type == image->type, what);
    bytes_free(&gpu->items);
}

/* Several globals may hold one image. */
static bool reuse_image(Gpu *gpu, int number)
{
    Buffer *images = gpu->values.images;
    for (int other = 1; other < number; other++) {
        if (gpu_image(gpu, other) != gpu_image(gpu, number))
            continue;
        device_check(&gpu->device, clRetainMemObject(images[other].memory), "share a buffer");
        images[number] = images[other];
        return true;
    }
    return false;
}

void gpu_open_values(Gpu *gpu)
{
    const RtKernels *kernels = gpu->kernels;
    const RtProgram *program = gpu->world->program;
    Values *v = &gpu->values;
    Worker *host = &gpu->world->host;
    const size_t size = (size_t)program->global_count * sizeof(uint64_t);
    memset(worker_resize(host, &v->cells, size), 0, size);
    memset(worker_resize(host, &v->uploads, size), 0, size);
    for (int i = 0; i < kernels->text_count; i++)
        text_handle(gpu, &kernels->texts[i]);

    v->images = worker_calloc(host, (size_t)kernels->global_count + 1, sizeof(Buffer));
    for (int i = 0; i < kernels->global_count; i++) {
        if (program->global_types[kernels->globals[i]] != TY_IMAGE)
            continue;
        const int number = ++v->image_count;
        if (gpu_image(gpu, number) && !reuse_image(gpu, number))
            send_image(gpu, &v->images[number], gpu_image(gpu, number));
    }
}

/* ---- Globals ---- */

void gpu_forget_uploads(Gpu *gpu)
{
    if (gpu->values.uploads.size > 0)
        memset(gpu->values.uploads.data, 0, gpu->values.uploads.size);
}

static size_t words_of(const Gpu *gpu, ValueType type, const RtSequence *s)
{
    return words_for((uint64_t)s->length, device_size(gpu->world->program, type_of_item(type)));
}

static uint64_t upload(Gpu *gpu, ValueType type, const RtSequence *s)
{
    const size_t words = words_of(gpu, type, s), top = gpu->control.heap_top;
    const size_t length = (size_t)s->length;
    uint64_t *copy = worker_resize(&gpu->world->host, &gpu->items, words * sizeof(uint64_t));
    copy[words - 1] = 0;
    memcpy(copy, &(Header){.used = (uint32_t)length, .capacity = (uint32_t)length}, sizeof(Header));
    if (type == TY_STRINGS)
        for (size_t i = 0; i < length; i++)
            copy[HEADER_WORDS + i] = text_handle(gpu, ((const RtSequence **)s->items)[i]);
    else
        memcpy(copy + HEADER_WORDS, s->items, length * item_size(gpu->world->program, type));
    buffer_write(&gpu->device, &gpu->heap.buffer, top * sizeof *copy, copy, words * sizeof *copy);
    gpu->heap.floor = top + words;
    gpu->control.heap_top = (uint32_t)gpu->heap.floor;
    return HANDLE(top + HEADER_WORDS, length);
}

/* A collection drops the sequences that are there already, so it must leave room for them all. */
static void make_room_for_sequences(Gpu *gpu)
{
    const RtSequence **uploads = gpu->values.uploads.data;
    size_t all = 0, missing = 0;
    for (int i = 0; i < gpu->kernels->global_count; i++) {
        const int global = gpu->kernels->globals[i];
        const ValueType type = gpu->world->program->global_types[global];
        const RtSequence *s = type_is_sequence(type) ? gpu->values.source[global].sequence : NULL;
        if (rt_length(s) == 0)
            continue;
        check_length(gpu, s);
        all += words_of(gpu, type, s);
        missing += s == uploads[global] ? 0 : words_of(gpu, type, s);
    }
    if (missing > 0 && gpu->control.heap_top + missing > gpu->heap.capacity)
        gpu_collect(gpu, all, false);
}

static void translate_global(Gpu *gpu, int global)
{
    const RtProgram *program = gpu->world->program;
    const ValueType type = program->global_types[global];
    const RtCell cell = gpu->values.source[global];
    uint64_t *bits = (uint64_t *)gpu->values.cells.data + global;
    const RtSequence **uploaded = (const RtSequence **)gpu->values.uploads.data + global;
    if (!type_is_on_heap(type)) {
        *bits = type == TY_IMAGE ? 0 : cell_for_device(program, type, cell);
        return;
    }
    if (rt_length(cell.sequence) == 0)
        *bits = 0;
    else if (cell.sequence != *uploaded)
        *bits =
            type == TY_STRING ? text_handle(gpu, cell.sequence) : upload(gpu, type, cell.sequence);
    *uploaded = cell.sequence;
}

void gpu_send_globals(Gpu *gpu)
{
    Values *v = &gpu->values;
    make_room_for_sequences(gpu);
    for (int i = 0; i < gpu->kernels->global_count; i++)
        translate_global(gpu, gpu->kernels->globals[i]);
    const size_t size = v->cells.size;
    if (size == 0 || (v->sent.size == size && memcmp(v->sent.data, v->cells.data, size) == 0))
        return;
    buffer_reserve(&gpu->device, &v->buffer, size, "the globals");
    buffer_write(&gpu->device, &v->buffer, 0, v->cells.data, size);
    memcpy(worker_resize(&gpu->world->host, &v->sent, size), v->cells.data, size);
}

void gpu_free_values(Gpu *gpu)
{
    Values *v = &gpu->values;
    for (int i = 1; i <= v->image_count; i++)
        buffer_free(&v->images[i]);
    free(v->images);
    tdestroy(v->text_tree, free);
    buffer_free(&v->buffer);
    bytes_free(&v->texts);
    bytes_free(&v->uploads);
    bytes_free(&v->sent);
    bytes_free(&v->cells);
}
