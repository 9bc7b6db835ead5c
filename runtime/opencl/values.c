/* runtime/opencl/values.c: sending the globals, with their strings and sequences. */
#include "runtime/opencl/gpu.h"
#include "runtime/tally.h"

#include <search.h>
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

/* ---- Cells ---- */

int gpu_value_count(const Gpu *gpu)
{
    const StageRun *run = gpu->values.run;
    return gpu->world->program->global_count + (run ? run->stage->captured_count : 0);
}

static RtCell cell_at(const Gpu *gpu, int cell)
{
    const int k = cell - gpu->world->program->global_count;
    return k < 0 ? gpu->values.globals[cell] : gpu->values.run->captured[k];
}

static ValueType type_at(const Gpu *gpu, int cell)
{
    const RtProgram *program = gpu->world->program;
    const int k = cell - program->global_count;
    return k < 0 ? program->global_types[cell] : gpu->values.run->stage->captured_types[k];
}

/* The i-th cell that the code reads, or -1 after the last. */
static int cell_read(const Gpu *gpu, int i)
{
    const RtDeviceCode *code = gpu->values.code;
    if (i < code->global_count)
        return code->globals[i];
    const int cell = gpu->world->program->global_count + i - code->global_count;
    return cell < gpu_value_count(gpu) ? cell : -1;
}

const RtImage *gpu_image(const Gpu *gpu, int number)
{
    return cell_at(gpu, gpu->values.code->images[number - 1].cell).image;
}

static void write_reals(const Gpu *gpu, uint64_t *cells, const double *reals, int count)
{
    const RtProgram *program = gpu->world->program;
    for (int i = 0; i < count; i++)
        cells[i] = cell_for_device(program, TY_REAL, real_cell_of(program, reals[i]));
}

static void write_facts(const Gpu *gpu, uint64_t *facts, const RtImage *image)
{
    static const RtImage none = {.size = {1, 1, 1}};
    image = image ? image : &none;
    write_reals(gpu, facts + FACT_ORIGIN, image->origin, MAX_DIM);
    for (size_t a = 0; a < MAX_DIM; a++) {
        facts[FACT_SIZE + a] = (uint64_t)image->size[a];
        write_reals(gpu, facts + FACT_AXES + a * MAX_DIM, image->axes[a], MAX_DIM);
        write_reals(gpu, facts + FACT_TO_INDEX + a * (MAX_DIM + 1), image->to_index[a],
                    MAX_DIM + 1);
    }
}

/* Global code may have put a new sequence where an old one was, unless the strands ran last. */
void gpu_bind_values(Gpu *gpu, const RtDeviceCode *code, const RtCell *globals, const StageRun *run)
{
    Values *v = &gpu->values;
    Worker *host = &gpu->world->host;
    const bool afresh = run || code != v->code;
    v->code = code;
    v->globals = globals;
    v->run = run;
    const size_t values = (size_t)gpu_value_count(gpu), images = (size_t)code->image_count;
    if (afresh) {
        const size_t size = (values + (images + 1) * FACT_COUNT) * sizeof(uint64_t);
        memset(worker_resize(host, &v->cells, size), 0, size);
        worker_resize(host, &v->uploads, values * sizeof(RtSequence *));
        gpu_forget_uploads(gpu);
        gpu->control.heap_top = gpu->heap.floor = 0;
        for (int i = 0; i < gpu->kernels->text_count; i++)
            text_handle(gpu, &gpu->kernels->texts[i]);
    }
    for (size_t i = 0; i <= images; i++)
        write_facts(gpu, (uint64_t *)v->cells.data + values + i * FACT_COUNT,
                    i > 0 ? gpu_image(gpu, (int)i) : NULL);
    gpu_send_globals(gpu);
}

/* ---- Sequences ---- */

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
    for (int i = 0, cell; (cell = cell_read(gpu, i)) >= 0; i++) {
        const ValueType type = type_at(gpu, cell);
        const RtSequence *s = type_is_sequence(type) ? cell_at(gpu, cell).sequence : NULL;
        if (rt_length(s) == 0)
            continue;
        check_length(gpu, s);
        all += words_of(gpu, type, s);
        missing += s == uploads[cell] ? 0 : words_of(gpu, type, s);
    }
    if (missing > 0 && gpu->control.heap_top + missing > gpu->heap.capacity)
        gpu_collect(gpu, all, false);
}

static void translate(Gpu *gpu, int place)
{
    const RtProgram *program = gpu->world->program;
    const ValueType type = type_at(gpu, place);
    const RtCell cell = cell_at(gpu, place);
    uint64_t *bits = (uint64_t *)gpu->values.cells.data + place;
    const RtSequence **uploaded = (const RtSequence **)gpu->values.uploads.data + place;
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
    for (int i = 0, cell; (cell = cell_read(gpu, i)) >= 0; i++)
        translate(gpu, cell);
    const size_t size = v->cells.size;
    if (v->sent.size == size && memcmp(v->sent.data, v->cells.data, size) == 0)
        return;
    buffer_reserve(&gpu->device, &v->buffer, size, "the globals");
    buffer_write(&gpu->device, &v->buffer, 0, v->cells.data, size);
    memcpy(worker_resize(&gpu->world->host, &v->sent, size), v->cells.data, size);
}

void gpu_free_values(Gpu *gpu)
{
    Values *v = &gpu->values;
    tdestroy(v->text_tree, free);
    buffer_free(&v->buffer);
    bytes_free(&v->texts);
    bytes_free(&v->uploads);
    bytes_free(&v->sent);
    bytes_free(&v->cells);
}
