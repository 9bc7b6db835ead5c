/* runtime/opencl/device.c: OpenCL's calls, checked. */
#include "runtime/opencl/device.h"

#include "runtime/base/counts.h"

/* Two of NVIDIA's warps or one of AMD's wavefronts, and a square tile of strands. */
enum { GROUP_SIZE = 64 };

void device_check(Device *d, cl_int status, const char *action)
{
    const char *reason = "the driver refused";
    switch (status) {
    case CL_SUCCESS: return;
    case CL_OUT_OF_HOST_MEMORY: worker_out_of_memory(&d->world->host);
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: reason = "its memory is full"; break;
    case CL_OUT_OF_RESOURCES: reason = "it ran out of memory or registers, or was reset"; break;
    case CL_DEVICE_NOT_AVAILABLE: reason = "it is not available"; break;
    default: break;
    }
    world_fail(d->world, 0, "the OpenCL device '%s' could not %s: %s (OpenCL error %d)", d->name,
               action, reason, status);
}

static void ask(Device *d, cl_device_info what, void *answer, size_t size)
{
    device_check(d, clGetDeviceInfo(d->id, what, size, answer, NULL), "describe itself");
}

static size_t ask_size(Device *d, cl_device_info what)
{
    cl_ulong size;
    ask(d, what, &size, sizeof size);
    return size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}

static void learn_limits(Device *d)
{
    cl_uint units;
    cl_device_fp_config floats;
    ask(d, CL_DEVICE_MAX_COMPUTE_UNITS, &units, sizeof units);
    ask(d, CL_DEVICE_SINGLE_FP_CONFIG, &floats, sizeof floats);
    ask(d, CL_DEVICE_MAX_WORK_GROUP_SIZE, &d->group_size, sizeof d->group_size);
    d->units = units;
    d->rounds_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    const size_t allowed = d->group_size;
    for (d->group_size = GROUP_SIZE; d->group_size > allowed;)
        d->group_size /= 2;
    d->largest_buffer = ask_size(d, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    d->largest_constant = ask_size(d, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
}

void device_open(Device *d)
{
    if (d->queue)
        return;
    if (!d->id && !device_choose(d, NULL))
        world_abandon(d->world);
    learn_limits(d);
    cl_int status;
    /* The device implies the platform, which the ICD loader may not know: see choice.c. */
    d->context = clCreateContext(NULL, 1, &d->id, NULL, NULL, &status);
    device_check(d, status, "be opened");
    d->queue = clCreateCommandQueue(d->context, d->id, 0, &status);
    device_check(d, status, "be opened");
}

void device_close(Device *d)
{
    if (d->queue) {
        clFinish(d->queue);
        clReleaseCommandQueue(d->queue);
    }
    if (d->context)
        clReleaseContext(d->context);
}

void device_finish(Device *d)
{
    device_check(d, clFinish(d->queue), "finish its work");
}

/* ---- Buffers ---- */

static void create(Device *d, Buffer *b, cl_mem_flags flags, const void *data, size_t size,
                   const char *what)
{
    if (size > d->largest_buffer)
        world_fail(d->world, 0,
                   "%s would take %.1f MiB, and the OpenCL device '%s' allows %.1f MiB in one "
                   "buffer; choose another --device, or compile without --target=opencl",
                   what, (double)size / (1 << 20), d->name, (double)d->largest_buffer / (1 << 20));
    buffer_free(b);
    cl_int status;
    b->memory = clCreateBuffer(d->context, flags, size, (void *)data, &status);
    device_check(d, status, "make a buffer");
    b->size = size;
}

void buffer_reserve(Device *d, Buffer *b, size_t size, const char *what)
{
    if (size <= b->size)
        return;
    /* What has grown once will grow again. */
    const size_t ample = b->size + b->size / 2;
    create(d, b, CL_MEM_READ_WRITE, NULL, size < ample && ample <= d->largest_buffer ? ample : size,
           what);
}

void buffer_share(Device *d, Buffer *b, const void *data, size_t size, bool lasts, const char *what)
{
    const cl_mem_flags source = lasts && d->is_cpu ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
    create(d, b, CL_MEM_READ_ONLY | source, data, size, what);
}

void buffer_free(Buffer *b)
{
    if (b->memory)
        clReleaseMemObject(b->memory);
    *b = (Buffer){0};
}

void buffer_swap(Buffer *a, Buffer *b)
{
    const Buffer first = *a;
    *a = *b;
    *b = first;
}

/* OpenCL 1.2 refuses to move no bytes. A kernel's failure shows in the next call that waits. */

void buffer_read(Device *d, const Buffer *b, size_t at, void *data, size_t size)
{
    if (size > 0)
        device_check(
            d, clEnqueueReadBuffer(d->queue, b->memory, CL_TRUE, at, size, data, 0, NULL, NULL),
            "finish its work");
}

void buffer_write(Device *d, const Buffer *b, size_t at, const void *data, size_t size)
{
    if (size > 0)
        device_check(
            d, clEnqueueWriteBuffer(d->queue, b->memory, CL_TRUE, at, size, data, 0, NULL, NULL),
            "fill a buffer");
}

void buffer_copy(Device *d, const Buffer *to, size_t to_at, const Buffer *from, size_t from_at,
                 size_t size)
{
    if (size > 0)
        device_check(d,
                     clEnqueueCopyBuffer(d->queue, from->memory, to->memory, from_at, to_at, size,
                                         0, NULL, NULL),
                     "copy a buffer");
}

void buffer_clear(Device *d, const Buffer *b, size_t at, size_t size)
{
    const cl_uint zero = 0;
    if (size > 0)
        device_check(
            d,
            clEnqueueFillBuffer(d->queue, b->memory, &zero, sizeof zero, at, size, 0, NULL, NULL),
            "clear a buffer");
}

/* ---- Kernels ---- */

void kernel_set(Device *d, cl_kernel kernel, int first, const Argument *arguments, int count)
{
    for (int i = 0; i < count; i++)
        device_check(
            d, clSetKernelArg(kernel, (cl_uint)(first + i), arguments[i].size, arguments[i].value),
            "take a kernel's arguments");
}

void kernel_launch(Device *d, cl_kernel kernel, size_t work_items, size_t group_size)
{
    const size_t whole = round_up(work_items, group_size);
    if (whole > 0)
        device_check(
            d,
            clEnqueueNDRangeKernel(d->queue, kernel, 1, NULL, &whole, &group_size, 0, NULL, NULL),
            "start a kernel");
}
