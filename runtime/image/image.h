/* runtime/image/image.h: an image in memory, whatever file it came from. */
#ifndef RUNTIME_IMAGE_IMAGE_H
#define RUNTIME_IMAGE_IMAGE_H

#include "runtime/image/placement.h"

/* Bytes that can be read after the last sample, so that a row is fetched in whole words. */
enum { IMAGE_SLACK = 64 };

#define MAX_IMAGE_BYTES (INT64_C(1) << 40)

/* The samples again, with `margin` more on every side as a border control would give them. */
typedef struct {
    void *samples; /* NULL if there is no such copy; it has IMAGE_SLACK too */
    int margin;
} PaddedImage;

/* Its samples never change once it is made. All before `padded` is plain data: its header. */
typedef struct RtImage {
    int dim, components;
    int64_t size[MAX_DIM]; /* below 2^31; 1 past `dim` */
    SampleType type;
    void *samples; /* in this machine's byte order: components fastest, then axis 0, 1 and 2 */
    ImageSpace space;
    double origin[MAX_DIM];
    double axes[MAX_DIM][MAX_DIM];         /* [world][axis]: column a is the direction of axis a */
    double to_index[MAX_DIM][MAX_DIM + 1]; /* [axis][world], with the offset at [axis][MAX_DIM] */
    Placement placement;

    PaddedImage padded[BORDER_CONSTANT]; /* by Border; malloc'd, and freed with the image */
    struct ImageTable *tables;           /* likewise: see image_table */
    void *storage; /* the malloc'd block that holds `samples`; NULL if they are lent, or zeros */
    size_t room;   /* its bytes if it came from image_allocate, and so can be recycled; else 0 */
    size_t zeros;  /* the bytes of zero pages that are mapped at `samples`, if any */
    int sharers;   /* its holders, less one; read it atomically */
} RtImage;

static inline int64_t image_sample_count(const RtImage *image)
{
    return image->components * image->size[0] * image->size[1] * image->size[2];
}

static inline size_t image_bytes(const RtImage *image)
{
    return (size_t)image_sample_count(image) * (size_t)sample_bytes(image->type);
}

/* One probe, plainly, in double precision, at the index position `x`. It is safe at any position.
 * `fill` is the sample beyond the edge under BORDER_CONSTANT. */
double image_probe(const RtImage *image, const RtProbe *probe, const double *x, double fill);

/* Whether `x` is outside 0..N-1 on some axis, or NaN. */
bool image_is_outside(const RtImage *image, const double *x);

/* One component of the sample at `dim` indices, through a border control; and whether it exists. */
double image_voxel(const RtImage *image, Border border, int component, const int64_t *at,
                   double fill);
bool image_has_voxel(const RtImage *image, const int64_t *at);

/* The sample that stands for index `i` on an axis of `size`; -1 for BORDER_CONSTANT's fill. */
int64_t image_border_index(Border border, int64_t i, int64_t size);

/* The value at `index` of an array of samples. */
double sample_value(SampleType type, const void *samples, int64_t index);

/* A block for `bytes` of samples and their IMAGE_SLACK, to be given to free(); or NULL. */
void *samples_allocate(size_t bytes);

/* Copy `count` values of `bytes` each. Strides are in bytes. */
void samples_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride, int64_t bytes,
                  int64_t count);

/* `real` is SAMPLE_F32 or SAMPLE_F64. */
void samples_to_reals(void *to, SampleType real, const void *from, SampleType type, int64_t count);

/* Give a small image its padded copy for `border`; a large one is left alone. Not thread-safe. */
void image_pad(RtImage *image, Border border);

/* Memory that lasts as long as the image, for what is worked out from its samples. It is zero when
 * `key` is first asked for. NULL if memory runs out. Not thread-safe. */
void *image_table(RtImage *image, int64_t key, size_t bytes);

/* Frees its tables and padded copies. */
void image_drop_tables(RtImage *image);

/* Gives a header its storage, with at least `lead` spare bytes before the aligned samples. */
bool image_allocate(RtImage *image, size_t lead);

/* An image with this header, whose samples are still to be written; or NULL. It uses up `spare`,
 * which is NULL or an unshared image from this function, and takes its memory if that fits. */
RtImage *image_create(const RtImage *header, RtImage *spare);

/* The same with samples that are all 0, and take no memory. */
RtImage *image_of_zeros(const RtImage *header);

/* Each holder frees an image, on any thread, and it goes with the last. */
RtImage *image_share(RtImage *image);
bool image_is_shared(const RtImage *image);
void image_free(RtImage *image);    /* NULL is allowed */
void image_recycle(RtImage *image); /* the same, if another of its size is likely: see spares.h */

/* Works out `to_index` from the axes and the origin. Gives what is wrong with them, or NULL. */
const char *image_orient(RtImage *image);

/* Restates the axes and the origin of an image that names its space in another. */
void image_convert_space(RtImage *image, ImageSpace space);

/* "RAS", "LAS" or "LPS"; NULL for SPACE_UNNAMED. */
const char *image_space_name(ImageSpace space);

/* "int8", "uint8" and so on to "uint64"; "float" and "double". */
const char *sample_type_name(SampleType type);
bool sample_type_named(const char *name, SampleType *type); /* false if there is none */

#endif
