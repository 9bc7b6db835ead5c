/* runtime/formats/read.h: images and sequences from files and from memory.
 *
 * A file's format is recognised by its content, and the path `-` is standard input. Samples keep
 * their own type, except that text and scaled NIfTI samples become the program's reals, which is
 * why `use_double` is asked for. For Teem's arrays in memory, see teem.h. */
#ifndef RUNTIME_FORMATS_READ_H
#define RUNTIME_FORMATS_READ_H

#include "runtime/base/program.h"
#include "runtime/files/array.h"

/* An image that fits the declared `type`, of which image_dim, width, shape and spelling are used.
 * The first two may be ANY_SIZE. */
RtImage *image_read(const char *path, const RtType *type, bool use_double, FileReport *report);

/* All that image_read would give but the samples; `header` needs no freeing. It fails at once on
 * anything but a regular file, so it never waits for a pipe or takes input meant for the run. */
bool image_read_header(const char *path, const RtType *type, bool use_double, RtImage *header,
                       FileReport *report);

static inline SampleType real_samples(bool use_double)
{
    return use_double ? SAMPLE_F64 : SAMPLE_F32;
}

/* The sample type of a program's bools, ints or reals. */
static inline SampleType sample_type_of(ValueType item, bool use_double, bool long_int)
{
    if (item == TY_REAL)
        return real_samples(use_double);
    return item == TY_BOOL ? SAMPLE_U8 : long_int ? SAMPLE_I64 : SAMPLE_I32;
}

/* What a file says of the points that it holds, as one of tracts does. Zero if nothing. */
typedef struct {
    ImageSpace space;
    double unit; /* as in a Placement */
} PointFrame;

/* A dynamic sequence of bools, ints or reals, as items of the sample type `item`. Its length
 * counts items. The caller frees `sequence->items`, which has IMAGE_SLACK bytes after it.
 * `frame` may be NULL. */
bool sequence_read(const char *path, const RtType *type, SampleType item, RtSequence *sequence,
                   PointFrame *frame, FileReport *report);

#endif
