/* runtime/files/number.c: samples from words and from other samples. */
#include "runtime/files/number.h"
#include "runtime/files/common.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static NumberFit store_integer(long double value, SampleType type, void *to)
{
    const int bytes = sample_bytes(type);
    const bool is_signed = type % 2 == 0;
    const long double half = (long double)(1ULL << (8 * bytes - 1)), whole = truncl(value);
    if (!(whole >= (is_signed ? -half : 0) && whole < (is_signed ? half : 2 * half)))
        return NUMBER_TOO_LARGE;
    const uint64_t bits = whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    memcpy(to, (const char *)&bits + (machine_is_big_endian() ? 8 - bytes : 0), bytes);
    return whole == value ? NUMBER_EXACT : NUMBER_FRACTION;
}

NumberFit number_store(long double value, SampleType type, void *to)
{
    if (type == SAMPLE_F32)
        memcpy(to, &(float){(float)value}, sizeof(float));
    else if (type == SAMPLE_F64)
        memcpy(to, &(double){(double)value}, sizeof(double));
    else
        return store_integer(value, type, to);
    return NUMBER_EXACT;
}

NumberFit number_parse(const char *word, SampleType type, void *to)
{
    /* Each real type has its own function, as rounding twice can miss the nearest value. */
    char *end;
    const long double value = type == SAMPLE_F32   ? strtof(word, &end)
                              : type == SAMPLE_F64 ? strtod(word, &end)
                                                   : strtold(word, &end);
    return end == word || *end ? NUMBER_INVALID : number_store(value, type, to);
}

long double number_at(SampleType type, const void *samples, int64_t index)
{
    if (type == SAMPLE_I64)
        return (long double)((const int64_t *)samples)[index];
    if (type == SAMPLE_U64)
        return (long double)((const uint64_t *)samples)[index];
    return sample_value(type, samples, index);
}
