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

#endif
