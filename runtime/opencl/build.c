/* runtime/opencl/build.c: building kernels, and keeping their binaries for the next run.
 *
 * A checksum of the text picks one of a fixed number of files in the user's cache, which bounds its
 * size. A file holds the whole text, the binary and a checksum of both, so one that is damaged or
 * stands for other text is a miss. It is renamed into place, so processes need no locks. */
#include "runtime/base/cache_folder.h"
#include "runtime/opencl/device.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { CACHE_FILES = 251, LARGEST_FILE = 16 << 20, LONGEST_LOG = 4000 };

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

static uint32_t checksum(uint32_t so_far, const void *data, size_t size)
{
    return (uint32_t)crc32_z(so_far, data, size);
}

static bool find_path(const Bytes *text, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    return cache_folder(folder) && snprintf(path, PATH_MAX, "%s/kernels-%03u", folder,
                                            checksum(0, text->data, text->size) % CACHE_FILES) <
                                       PATH_MAX - (int)sizeof ".XXXXXX";
}

static bool read_file(const char *path, Bytes *content)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return false;
    struct stat status;
    const bool whole = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                       status.st_uid == geteuid() && status.st_size <= LARGEST_FILE &&
                       bytes_resize(content, (size_t)status.st_size) &&
                       read(file, content->data, content->size) == status.st_size;
    futimens(file, NULL); /* the compiler evicts what was least recently used */
    close(file);
    return whole;
}

static bool build_from_cache(Device *d, Build *b, const char *path)
{
    uint32_t seal;
    if (!read_file(path, &b->binary) || b->binary.size <= b->text.size + sizeof seal)
        return false;
    const unsigned char *content = b->binary.data, *binary = content + b->text.size;
    const size_t size = b->binary.size - b->text.size - sizeof seal;
    memcpy(&seal, binary + size, sizeof seal);
    if (memcmp(content, b->text.data, b->text.size) != 0 ||
        seal != checksum(0, content, b->text.size + size))
        return false;
    b->program = clCreateProgramWithBinary(d->context, 1, &d->id, &size, &binary, NULL, NULL);
    if (!b->program)
        return false;
    if (clBuildProgram(b->program, 1, &d->id, options_for(d), NULL, NULL) == CL_SUCCESS)
        return true;
    clReleaseProgram(b->program);
    b->program = NULL;
    return false;
}

static void write_file(const char *path, const Bytes *content)
{
    char draft[PATH_MAX];
    stpcpy(stpcpy(draft, path), ".XXXXXX");
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    const bool whole = write(file, content->data, content->size) == (ssize_t)content->size;
    if (close(file) != 0 || !whole || rename(draft, path) != 0)
        unlink(draft);
}

static void store_in_cache(Build *b, const char *path)
{
    size_t size;
    uint32_t seal;
    if (clGetProgramInfo(b->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) !=
            CL_SUCCESS ||
        size == 0 || b->text.size + size + sizeof seal > LARGEST_FILE ||
        !bytes_resize(&b->binary, b->text.size + size + sizeof seal))
        return;
    unsigned char *binary = mempcpy(b->binary.data, b->text.data, b->text.size);
    if (clGetProgramInfo(b->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) !=
        CL_SUCCESS)
        return;
    seal = checksum(0, b->binary.data, b->text.size + size);
    memcpy(binary + size, &seal, sizeof seal);
    write_file(path, &b->binary);
}

/* ---- Building ---- */

static noreturn void report_build_failure(Device *d, Build *b)
{
    size_t size = 0;
    clGetProgramBuildInfo(b->program, d->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = memset(worker_resize(&d->world->host, &b->binary, size + 1), 0, size + 1);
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
    char path[PATH_MAX];
    add_circumstances(d, &b->text);
    const bool has_cache = find_path(&b->text, path);
    if (!has_cache || !build_from_cache(d, b, path)) {
        build_from_source(d, b);
        if (has_cache)
            store_in_cache(b, path);
    }
    bytes_free(&b->text);
    bytes_free(&b->binary);
    world_check_halt(d->world);
}

void build_free(Build *b)
{
    if (b->program)
        clReleaseProgram(b->program);
    bytes_free(&b->text);
    bytes_free(&b->binary);
}
