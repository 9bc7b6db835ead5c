/* runtime/files/array.h: an image from a client's array, however that lies in memory. */
#ifndef RUNTIME_FILES_ARRAY_H
#define RUNTIME_FILES_ARRAY_H

#include "runtime/files/report.h"
#include "runtime/image/image.h"

/* As the dimension or the width of the type that is asked for: whatever there is. */
enum { ANY_SIZE = -1 };

/* Samples in memory, in this machine's byte order. They need not be aligned. */
typedef struct {
    const void *data; /* the first component of the sample at index 0 */
    SampleType type;
    int dim;
    int64_t size[MAX_DIM], stride[MAX_DIM]; /* strides are in bytes, and may be 0 or negative */
    int64_t components, component_stride;
    Affine affine; /* it may take an image of fewer dimensions out of the first axes */
    ImageSpace space;
    double unit; /* as in a Placement */
    bool lent;   /* it will outlast the image, unchanged */
} ImageArray;

/* A copy of `array`, unless that is lent and can be read where it lies. Messages call it `name`. */
RtImage *image_from_array(const ImageArray *array, const char *name, const RtType *type,
                          FileReport *report);

#endif
