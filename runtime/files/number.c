/* runtime/files/number.c: samples from words and from other samples. */
#include "runtime/files/number.h"
#include "runtime/files/common.h"

#include <float.h>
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

static double nearest_integer(double value, double least, double most)
{
    /* A double of this size has no fraction, so the sum is rounded. It is quicker than a call. */
    const double shift = 0x1.8p52;
    return value >= most    ? most
           : value > least  ? (value + shift) - shift
           : value <= least ? least
                            : 0;
}

static void saturate_part(void *to, SampleType type, const double *from, int count)
{
    const int bytes = sample_bytes(type);
    if (type == SAMPLE_F32) {
        for (int i = 0; i < count; i++)
            ((float *)to)[i] =
                isinf(from[i]) || !(fabs(from[i]) > FLT_MAX) ? from[i] : copysign(FLT_MAX, from[i]);
        return;
    }
    const double span = ldexp(1, 8 * bytes), least = type % 2 == 0 ? -span / 2 : 0;
    for (int i = 0; i < count; i++) {
        const int64_t whole = (int64_t)nearest_integer(from[i], least, least + span - 1);
        if (bytes == 1)
            ((uint8_t *)to)[i] = whole;
        else if (bytes == 2)
            ((uint16_t *)to)[i] = whole;
        else
            ((uint32_t *)to)[i] = whole;
    }
}

void numbers_saturate(void *to, SampleType type, const void *from, SampleType from_type,
                      int64_t count)
{
    enum { PART = 1024 };
    if (type == SAMPLE_F64) {
        samples_to_reals(to, type, from, from_type, count);
        return;
    }
    for (int64_t at = 0; at < count; at += PART) {
        const int length = count - at < PART ? (int)(count - at) : PART;
        double part[PART];
        samples_to_reals(part, SAMPLE_F64, (const char *)from + at * sample_bytes(from_type),
                         from_type, length);
        saturate_part((char *)to + at * sample_bytes(type), type, part, length);
    }
}
