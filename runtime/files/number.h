/* runtime/files/number.h: samples from words and from other samples. Needs the C locale. */
#ifndef RUNTIME_FILES_NUMBER_H
#define RUNTIME_FILES_NUMBER_H

#include "runtime/base/terms.h"

typedef enum {
    NUMBER_EXACT,     /* or as near as a real can be */
    NUMBER_FRACTION,  /* stored in an integer type, rounded toward zero */
    NUMBER_TOO_LARGE, /* for an integer type; NaN too */
    NUMBER_INVALID,   /* the word is no number */
} NumberFit;

/* `to` need not be aligned. A long double holds every sample exactly. */
NumberFit number_store(long double value, SampleType type, void *to);
NumberFit number_parse(const char *word, SampleType type, void *to);
long double number_at(SampleType type, const void *samples, int64_t index);

/* To a real type, or to integers of up to 32 bits: the nearest that there is, with ties to even,
 * and 0 for NaN. A finite value stays finite. */
void numbers_saturate(void *to, SampleType type, const void *from, SampleType from_type,
                      int64_t count);

#endif
