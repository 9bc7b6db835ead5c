/* runtime/opencl/choice.c: listing the devices, and choosing one. */
#include "runtime/opencl/device.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

typedef struct {
    cl_device_id id;
    char name[256], platform[256];
    cl_device_type type;
    cl_ulong memory;
    bool has_double;
    const char *lack; /* why no program can run on it, or NULL */
    int merit;
} Candidate;

typedef struct {
    int count;
    Candidate items[MOST_DEVICES];
} Candidates;

#define ASK(id, what, answer) clGetDeviceInfo(id, what, sizeof(answer), &(answer), NULL)

static bool is_set(cl_device_id id, cl_device_info what)
{
    cl_bool answer = CL_FALSE;
    ASK(id, what, answer);
    return answer;
}

static const char *find_lack(cl_device_id id)
{
    char version[256] = "";
    ASK(id, CL_DEVICE_OPENCL_C_VERSION, version);
    if (strncmp(version, "OpenCL C 1.2", strlen("OpenCL C 1.2")) < 0)
        return "it lacks OpenCL 1.2";
    if (!is_set(id, CL_DEVICE_AVAILABLE))
        return "it is not available";
    if (!is_set(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (is_set(id, CL_DEVICE_ENDIAN_LITTLE) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__))
        return "its byte order is not the host's";
    return NULL;
}

static void examine(Candidate *c, cl_platform_id platform, cl_device_id id)
{
    cl_device_fp_config doubles = 0;
    *c = (Candidate){.id = id, .lack = find_lack(id)};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof c->platform, c->platform, NULL);
    ASK(id, CL_DEVICE_NAME, c->name);
    ASK(id, CL_DEVICE_TYPE, c->type);
    ASK(id, CL_DEVICE_GLOBAL_MEM_SIZE, c->memory);
    ASK(id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    c->has_double = doubles != 0;
    /* A GPU with memory of its own is likely to beat one that shares the CPU's. */
    if (c->type & CL_DEVICE_TYPE_GPU)
        c->merit = is_set(id, CL_DEVICE_HOST_UNIFIED_MEMORY) ? 2 : 3;
    else
        c->merit = !(c->type & CL_DEVICE_TYPE_CPU);
}

static bool drivers_were_chosen(void)
{
    return getenv("OCL_ICD_VENDORS") != NULL;
}

/* A container is often given NVIDIA's driver without the file that names it to the ICD loader, so
 * ask the driver as the loader would. The loader passes on calls about any driver's objects. */
static cl_platform_id nvidia_platform(void)
{
    void *driver = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL);
    void *(*find)(const char *) = driver ? dlsym(driver, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    cl_uint count;
    return list && list(1, &platform, &count) == CL_SUCCESS ? platform : NULL;
}

static cl_uint find_platforms(cl_platform_id platforms[MOST_PLATFORMS + 1])
{
    cl_uint count;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    count = count < MOST_PLATFORMS ? count : MOST_PLATFORMS;
    platforms[count] = drivers_were_chosen() ? NULL : nvidia_platform();
    for (cl_uint p = 0; p < count; p++)
        if (platforms[p] == platforms[count])
            return count;
    return count + (platforms[count] != NULL);
}

static void examine_platforms(Candidates *all)
{
    cl_platform_id platforms[MOST_PLATFORMS + 1];
    const cl_uint platform_count = find_platforms(platforms);
    all->count = 0;
    for (cl_uint p = 0; p < platform_count; p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < count && all->count < MOST_DEVICES; i++)
            examine(&all->items[all->count++], platforms[p], ids[i]);
    }
}

/* Drivers start up when they are first asked. Not all can do so in two threads at once, and PoCL
 * takes over a dozen signals, which are not a library's to handle. */
static bool find_candidates(RtWorld *world, Candidates *all)
{
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    struct sigaction before[SIGSYS + 1], now;
    pthread_mutex_lock(&starting);
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    examine_platforms(all);
    for (int number = 1; number <= SIGSYS; number++)
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != before[number].sa_handler)
            sigaction(number, &before[number], NULL);
    pthread_mutex_unlock(&starting);
    return all->count > 0 ||
           world_error(world, "there is no OpenCL device; install your GPU's OpenCL driver, or "
                              "the Debian package pocl-opencl-icd to use the CPU, or compile "
                              "without --target=opencl");
}

/* Why this program cannot run on it, or NULL. */
static const char *objection(const RtWorld *world, const Candidate *c)
{
    if (!c->lack && world->program->use_double && !c->has_double)
        return "it has no double precision, and the program was compiled with --double";
    return c->lack;
}

static bool is_named(const Candidate *c, int number, const char *name)
{
    if (*name && !name[strspn(name, "0123456789")])
        return strtol(name, NULL, 10) == number;
    return strcasestr(c->name, name) || strcasestr(c->platform, name);
}

/* One that will not do is still chosen if there is no other, so that the message can say why. */
static const Candidate *best_candidate(const RtWorld *world, const Candidates *all,
                                       const char *name)
{
    const Candidate *best = NULL;
    int best_merit = -2;
    for (int i = 0; i < all->count; i++) {
        const Candidate *c = &all->items[i];
        const int merit = objection(world, c) ? -1 : c->merit;
        if (merit > best_merit && (!name || is_named(c, i, name))) {
            best = c;
            best_merit = merit;
        }
    }
    return best;
}

static void describe(const RtWorld *world, const Candidate *c, FILE *out)
{
    const char *kind = c->type & CL_DEVICE_TYPE_GPU   ? "GPU"
                       : c->type & CL_DEVICE_TYPE_CPU ? "CPU"
                                                      : "accelerator";
    fprintf(out, "%s (%s; %s, %llu MiB, %s precision)", c->name, c->platform, kind,
            (unsigned long long)c->memory >> 20, c->has_double ? "double" : "single");
    if (objection(world, c))
        fprintf(out, ": %s", objection(world, c));
}

char *device_list(RtWorld *world)
{
    Candidates all;
    if (!find_candidates(world, &all))
        return NULL;
    const Candidate *best = best_candidate(world, &all, NULL);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (int i = 0; out && i < all.count; i++) {
        const Candidate *c = &all.items[i];
        fprintf(out, "%d: ", i);
        describe(world, c, out);
        fputs(c == best && !objection(world, c) ? ", the default\n" : "\n", out);
    }
    if (out && fclose(out) == 0)
        return text;
    free(text);
    world_error(world, "out of memory");
    return NULL;
}

bool device_choose(Device *d, const char *name)
{
    Candidates all;
    if (!find_candidates(d->world, &all))
        return false;
    const Candidate *c = best_candidate(d->world, &all, name);
    if (!c)
        return world_error(d->world, "there is no OpenCL device '%s'; --list-devices lists them",
                           name);
    if (objection(d->world, c))
        return world_error(d->world, "cannot run on the OpenCL device '%s': %s", c->name,
                           objection(d->world, c));
    if (d->context && d->id != c->id)
        return world_error(d->world, "cannot change the device: '%s' is in use", d->name);
    d->id = c->id;
    d->is_cpu = (c->type & CL_DEVICE_TYPE_CPU) && !(c->type & CL_DEVICE_TYPE_GPU);
    d->has_double = c->has_double;
    d->world->device_name = memcpy(d->name, c->name, sizeof d->name);
    if (d->is_cpu && !name && !drivers_were_chosen())
        world_warn(d->world, 0,
                   "no GPU can run this, so the OpenCL device is a CPU, '%s'; compiling without "
                   "--target=opencl would be faster",
                   d->name);
    return true;
}
