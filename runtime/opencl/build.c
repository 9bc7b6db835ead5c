/* runtime/opencl/build.c: building kernels, and keeping their binaries for the next run. */
#include "runtime/base/cache.h"
#include "runtime/opencl/device.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LOG = 4000 };

static const char *options_for(const Device *d)
{
    return d->rounds_division ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-cl-std=CL1.2 -w";
}

/* After the source and its NUL comes all else that the binary depends on. */
static void add_circumstances(Device *d, Bytes *text)
{
    static const cl_device_info facts[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    Worker *host = &d->world->host;
    worker_append(host, text, "", 1);
    worker_append(host, text, options_for(d), strlen(options_for(d)) + 1);
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        size_t size;
        device_check(d, clGetDeviceInfo(d->id, facts[i], 0, NULL, &size), "describe itself");
        void *fact = worker_extend(host, text, size);
        device_check(d, clGetDeviceInfo(d->id, facts[i], size, fact, NULL), "describe itself");
    }
}

/* ---- The cache, which is never a reason to fail ---- */

static bool build_from_cache(Device *d, Build *b, CacheEntry entry)
{
    void *binary;
    size_t size;
    const int file = cache_read(entry, &binary, &size);
    if (file < 0)
        return false;
    close(file);
    b->program = clCreateProgramWithBinary(d->context, 1, &d->id, &size,
                                           &(const unsigned char *){binary}, NULL, NULL);
    free(binary);
    if (!b->program)
        return false;
    if (clBuildProgram(b->program, 1, &d->id, options_for(d), NULL, NULL) == CL_SUCCESS)
        return true;
    clReleaseProgram(b->program);
    b->program = NULL;
    return false;
}

static void store_in_cache(Build *b, CacheEntry entry)
{
    size_t size = 0;
    clGetProgramInfo(b->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    void *binary = size > 0 ? malloc(size) : NULL;
    if (binary && clGetProgramInfo(b->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) ==
                      CL_SUCCESS)
        cache_write(entry, binary, size);
    free(binary);
}

/* ---- Building ---- */

static noreturn void report_build_failure(Device *d, Build *b)
{
    size_t size = 0;
    clGetProgramBuildInfo(b->program, d->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = memset(worker_resize(&d->world->host, &b->log, size + 1), 0, size + 1);
    clGetProgramBuildInfo(b->program, d->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    size = strnlen(log, LONGEST_LOG);
    while (size > 0 && log[size - 1] == '\n')
        size--;
    world_fail(d->world, 0,
               "the OpenCL device '%s' could not build the program's kernels; choose another "
               "--device, or compile without --target=opencl. Its driver said:\n%.*s",
               d->name, (int)size, log);
}

static void build_from_source(Device *d, Build *b)
{
    const char *source = b->text.data;
    cl_int status;
    b->program = clCreateProgramWithSource(d->context, 1, &source, NULL, &status);
    device_check(d, status, "read the kernels");
    status = clBuildProgram(b->program, 1, &d->id, options_for(d), NULL, NULL);
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS)
        report_build_failure(d, b);
    device_check(d, status, "build the kernels");
}

void device_build(Device *d, Build *b)
{
    char folder[PATH_MAX], name[32];
    add_circumstances(d, &b->text);
    snprintf(name, sizeof name, "kernels-%08x", libdeflate_crc32(0, b->text.data, b->text.size));
    const CacheEntry entry = {folder, name, b->text.data, b->text.size};
    const bool has_cache = cache_folder(folder);
    if (!has_cache || !build_from_cache(d, b, entry)) {
        build_from_source(d, b);
        if (has_cache)
            store_in_cache(b, entry);
    }
    bytes_free(&b->text);
    b->is_ready = true;
    world_check_halt(d->world);
}

void build_free(Build *b)
{
    if (b->program)
        clReleaseProgram(b->program);
    bytes_free(&b->text);
    bytes_free(&b->log);
    *b = (Build){0};
}
