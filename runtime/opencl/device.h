/* runtime/opencl/device.h: one OpenCL device, its buffers and its kernels.
 * But for the first two, these run within the world's guard and abandon the run if they fail. */
#ifndef RUNTIME_OPENCL_DEVICE_H
#define RUNTIME_OPENCL_DEVICE_H

#include "runtime/state.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

typedef struct {
    RtWorld *world;
    cl_device_id id; /* NULL until one is chosen */
    cl_context context;
    cl_command_queue queue; /* in order */
    char name[256];
    bool is_cpu, has_double, rounds_division;
    size_t units, group_size;
    size_t largest_buffer, largest_constant; /* in bytes */
} Device;

/* A zeroed one is empty, and is a null pointer to a kernel. */
typedef struct {
    cl_mem memory;
    size_t size;
} Buffer;

/* ---- Choosing (choice.c) ---- */

/* As in world.h. With no name, a GPU is preferred. */
char *device_list(RtWorld *world);
bool device_choose(Device *d, const char *name);

/* ---- Using (device.c) ---- */

void device_open(Device *d);  /* unless it is open */
void device_close(Device *d); /* whether or not it is open */

/* Wait for all that is queued. */
void device_finish(Device *d);

/* `action` completes "could not". */
void device_check(Device *d, cl_int status, const char *action);

/* Make it at least so large. If it must grow, what it held is lost. `what` is for messages. */
void buffer_reserve(Device *d, Buffer *b, size_t size, const char *what);

/* A buffer that kernels only read, of memory that outlasts it if `lasts`. */
void buffer_share(Device *d, Buffer *b, const void *data, size_t size, bool lasts,
                  const char *what);
void buffer_free(Buffer *b);
void buffer_swap(Buffer *a, Buffer *b);

/* The first two wait, and the others are only queued. */
void buffer_read(Device *d, const Buffer *b, size_t at, void *data, size_t size);
void buffer_write(Device *d, const Buffer *b, size_t at, const void *data, size_t size);
void buffer_copy(Device *d, const Buffer *to, size_t to_at, const Buffer *from, size_t from_at,
                 size_t size);
void buffer_clear(Device *d, const Buffer *b, size_t at, size_t size);

typedef struct {
    size_t size;
    const void *value;
} Argument;

#define BUFFER(b) ((Argument){sizeof(cl_mem), &(b).memory})
#define NUMBER(n) ((Argument){sizeof(cl_ulong), &(cl_ulong){n}})

void kernel_set(Device *d, cl_kernel kernel, int first, const Argument *arguments, int count);
void kernel_launch(Device *d, cl_kernel kernel, size_t work_items, size_t group_size);

/* ---- Building (build.c) ---- */

typedef struct {
    cl_program program;
    Bytes text, log;
    bool is_ready;
} Build;

/* Make `program` of `text`, or of a binary that an earlier build of the same text left. */
void device_build(Device *d, Build *build);
void build_free(Build *build); /* and zero it */

#endif
