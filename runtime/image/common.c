/* runtime/image/common.c: sample codes, file names and memory, for readers and writers alike. */
#include "runtime/image/common.h"

#include "runtime/base/bytes.h"

#include <inttypes.h>
#include <nifti1.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <teem/nrrdEnums.h>

const SampleCodes sample_codes[] = {
    [SAMPLE_I8] = {"int8", "signed char", nrrdTypeChar, DT_INT8},
    [SAMPLE_U8] = {"uint8", "unsigned char", nrrdTypeUChar, DT_UINT8},
    [SAMPLE_I16] = {"int16", "short", nrrdTypeShort, DT_INT16},
    [SAMPLE_U16] = {"uint16", "unsigned short", nrrdTypeUShort, DT_UINT16},
    [SAMPLE_I32] = {"int32", "int", nrrdTypeInt, DT_INT32},
    [SAMPLE_U32] = {"uint32", "unsigned int", nrrdTypeUInt, DT_UINT32},
    [SAMPLE_I64] = {"int64", "long long int", nrrdTypeLLong, DT_INT64},
    [SAMPLE_U64] = {"uint64", "unsigned long long int", nrrdTypeULLong, DT_UINT64},
    [SAMPLE_F32] = {"float", "float", nrrdTypeFloat, DT_FLOAT32},
    [SAMPLE_F64] = {"double", "double", nrrdTypeDouble, DT_FLOAT64},
};

locale_t locale_use_c(void)
{
    /* The C library has the C locale ready-made, so this cannot fail. */
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void locale_restore(locale_t previous)
{
    freelocale(uselocale(previous));
}

bool path_has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path), wanted = strlen(extension);
    return length >= wanted && strcasecmp(path + length - wanted, extension) == 0;
}

char *path_with_ending(const char *path, size_t keep, const char *ending)
{
    char *result;
    return asprintf(&result, "%.*s%s", (int)keep, path, ending) < 0 ? NULL : result;
}

SizesText sizes_text(const int64_t *size, int count)
{
    SizesText sizes = {""};
    size_t used = 0;
    for (int axis = 0; axis < count && used < sizeof sizes.text; axis++)
        used += (size_t)snprintf(sizes.text + used, sizeof sizes.text - used, "%s%" PRId64,
                                 axis ? " x " : "", size[axis]);
    return sizes;
}

void *samples_allocate(size_t bytes)
{
    /* Huge pages take one fault where small ones take 512, and spare the TLB when probing. */
    const size_t unit = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : CACHE_LINE;
    const size_t room = (bytes + IMAGE_SLACK + unit - 1) / unit * unit;
    char *block = aligned_alloc(unit, room);
    if (!block)
        return NULL;
    if (unit == HUGE_PAGE)
        madvise(block, room, MADV_HUGEPAGE);
    memset(block + bytes, 0, IMAGE_SLACK);
    return block;
}

static inline void copy_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             int64_t bytes, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

void samples_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t bytes,
                  int64_t count)
{
    /* A constant size lets the compiler copy each value with one move. */
    switch (bytes) {
    case 1: copy_each(to, to_stride, from, from_stride, 1, count); break;
    case 2: copy_each(to, to_stride, from, from_stride, 2, count); break;
    case 4: copy_each(to, to_stride, from, from_stride, 4, count); break;
    case 8: copy_each(to, to_stride, from, from_stride, 8, count); break;
    default: copy_each(to, to_stride, from, from_stride, bytes, count);
    }
}
