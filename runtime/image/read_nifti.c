/* runtime/image/read_nifti.c: NIfTI-1 and NIfTI-2, as one file or as a .hdr and .img pair.
 *
 * nifti_clib gives us the headers' layout, their byte swapping and the quaternions. Its own
 * readers print, choose files by name rather than by content, and turn NaN into 0. */
#include "runtime/image/reader.h"

#include <inttypes.h>
#include <nifti2_io.h>
#include <unistd.h>

enum { EXTENSION_FLAG_BYTES = 4 };

/* What we use of either version's header. */
typedef struct {
    bool is_pair;
    int datatype, qform_code, sform_code;
    int64_t dim[8];
    double offset, slope, intercept, pixdim[4], quaternion[3], shift[3], sform[3][4];
} Header;

/* The two versions give the same names to fields of different types. */
#define HEADER_FROM(h)                                                     \
    ((Header){.is_pair = (h).magic[1] == 'i',                              \
              .datatype = (h).datatype,                                    \
              .qform_code = (h).qform_code,                                \
              .sform_code = (h).sform_code,                                \
              .dim = {FOUR((h).dim), FOUR((h).dim + 4)},                   \
              .offset = (double)(h).vox_offset,                            \
              .slope = (h).scl_slope,                                      \
              .intercept = (h).scl_inter,                                  \
              .pixdim = {FOUR((h).pixdim)},                                \
              .quaternion = {(h).quatern_b, (h).quatern_c, (h).quatern_d}, \
              .shift = {(h).qoffset_x, (h).qoffset_y, (h).qoffset_z},      \
              .sform = {{FOUR((h).srow_x)}, {FOUR((h).srow_y)}, {FOUR((h).srow_z)}}})
#define FOUR(array) (array)[0], (array)[1], (array)[2], (array)[3]

/* A header starts with its own size, which also tells its byte order. 0 if it is neither's. */
static size_t header_size(Stream *file, bool *swapped)
{
    const uint8_t *start;
    uint32_t size;
    if (stream_peek(file, sizeof size, &start) < sizeof size)
        return 0;
    memcpy(&size, start, sizeof size);
    *swapped = size > UINT16_MAX;
    size = *swapped ? __builtin_bswap32(size) : size;
    return size == sizeof(nifti_1_header) || size == sizeof(nifti_2_header) ? size : 0;
}

bool starts_as_nifti(Stream *file)
{
    bool swapped;
    return header_size(file, &swapped) > 0;
}

static bool read_header(Reader *r, Stream *file, Header *header)
{
    union {
        nifti_1_header one;
        nifti_2_header two;
    } raw;
    const size_t size = header_size(file, &r->swapped), got = stream_read(file, &raw, size);
    if (got < size)
        return reader_fail(r, "is truncated: a NIfTI header has %zu bytes, but there are %zu", size,
                           got);
    const bool is_one = size == sizeof raw.one;
    const char *magic = is_one ? raw.one.magic : raw.two.magic;
    if (magic[0] != 'n' || (magic[1] != '+' && magic[1] != 'i') || magic[2] != (is_one ? '1' : '2'))
        return reader_fail(r,
                           "its format cannot be read: it has no NIfTI signature, so it is corrupt "
                           "or is Analyze 7.5, whose orientation is unknown; save it as NIfTI");
    if (r->swapped)
        swap_nifti_header(&raw, is_one ? 1 : 2);
    *header = is_one ? HEADER_FROM(raw.one) : HEADER_FROM(raw.two);
    return true;
}

static bool find_sample_type(Reader *r, int datatype, SampleType *type, int *bundle)
{
    *bundle = datatype == DT_RGB24 ? 3 : datatype == DT_RGBA32 ? 4 : 1;
    for (*type = SAMPLE_I8; *type <= SAMPLE_F64; ++*type)
        if (sample_codes[*type].nifti == (*bundle > 1 ? DT_UINT8 : datatype))
            return true;
    if (datatype == DT_COMPLEX64 || datatype == DT_COMPLEX128 || datatype == DT_COMPLEX256)
        return reader_fail(
            r, "its samples are complex; save their magnitude, or each part as a volume");
    return reader_fail(r,
                       "its datatype %d (%s) cannot be read; save it with integer or float samples",
                       datatype, nifti_datatype_string(datatype));
}

static bool fit_axes(Reader *r, const Header *header)
{
    const int64_t *dim = header->dim;
    if (dim[0] < 1 || dim[0] > 7)
        return reader_fail(r, "is corrupt: its dimension, dim[0], is %" PRId64 ", not 1 to 7",
                           dim[0]);
    FileAxes axes = {.count = dim[0] < MAX_DIM ? (int)dim[0] : MAX_DIM, .has_space = true};
    memcpy(axes.size, dim + 1, axes.count * sizeof dim[0]);

    int64_t channels = 1;
    for (int i = MAX_DIM + 1; i <= dim[0]; i++)
        if (dim[i] < 0 || __builtin_mul_overflow(channels, dim[i] ? dim[i] : 1, &channels))
            return reader_fail(r, "is corrupt: it has the sizes %s",
                               sizes_text(dim + 1, (int)dim[0]).text);
    /* Channels come after three axes, so the only way to store a flat image of vectors is to
     * give the spare axes the size 1. */
    while (channels > 1 && axes.count > r->type->image_dim && axes.size[axes.count - 1] == 1)
        axes.count--;
    axes.component_axis = channels > 1 ? axes.count : NO_AXIS;
    if (channels > 1)
        axes.size[axes.count++] = channels;

    SampleType type;
    return find_sample_type(r, header->datatype, &type, &axes.bundle) && reader_fit(r, &axes, type);
}

static nifti_dmat44 find_affine(const Header *h)
{
    nifti_dmat44 affine = {{{0}}};
    if (h->sform_code > 0)
        memcpy(affine.m, h->sform, sizeof h->sform);
    else if (h->qform_code > 0)
        affine = nifti_quatern_to_dmat44(h->quaternion[0], h->quaternion[1], h->quaternion[2],
                                         h->shift[0], h->shift[1], h->shift[2], fabs(h->pixdim[1]),
                                         fabs(h->pixdim[2]), fabs(h->pixdim[3]),
                                         h->pixdim[0] < 0 ? -1 : 1);
    else
        for (int axis = 0; axis < MAX_DIM; axis++)
            affine.m[axis][axis] = isnormal(h->pixdim[axis + 1]) ? h->pixdim[axis + 1] : 1;
    return affine;
}

static bool orient(Reader *r, const Header *header)
{
    RtImage *image = &r->image;
    const nifti_dmat44 affine = find_affine(header);
    image->space = header->sform_code > 0 || header->qform_code > 0 ? SPACE_RAS : SPACE_UNNAMED;
    for (int world = 0; world < image->dim; world++) {
        memcpy(image->axes[world], affine.m[world], image->dim * sizeof(double));
        image->origin[world] = affine.m[world][MAX_DIM];
    }
    return reader_orient(r);
}

static void choose_scaling(Reader *r, const Header *header)
{
    r->slope = header->slope;
    r->intercept = isfinite(header->intercept) ? header->intercept : 0;
    r->scaled = r->bundle == 1 && isfinite(r->slope) && r->slope != 0 &&
                (r->slope != 1 || r->intercept != 0);
    /* Scaling happens in place, so it never narrows. */
    if (r->scaled)
        r->image.type = sample_bytes(r->stored) == sizeof(double) ? SAMPLE_F64 : r->wanted;
}

/* The other file of a pair, malloc'd: one that exists, or else the likeliest. NULL if `path` does
 * not end in `own`, with or without .gz. `other` has its extension in lower, then upper case. */
static char *partner_of(const char *path, const char *own, const char *const other[2][2])
{
    const bool zipped = path_has_extension(path, ".gz");
    const size_t ending = strlen(own) + (zipped ? 3 : 0), length = strlen(path);
    if (length < ending || strncasecmp(path + length - ending, own, strlen(own)) != 0)
        return NULL;
    const size_t stem = length - ending;
    const char *const *endings = other[path[stem + 1] != own[1]];
    char *alike = path_with_ending(path, stem, endings[zipped]);
    char *unlike = path_with_ending(path, stem, endings[!zipped]);
    const bool use_unlike =
        alike && unlike && access(alike, F_OK) != 0 && access(unlike, F_OK) == 0;
    free(use_unlike ? alike : unlike);
    return use_unlike ? unlike : alike;
}

char *nifti_header_beside(const char *path)
{
    static const char *const headers[2][2] = {{".hdr", ".hdr.gz"}, {".HDR", ".HDR.GZ"}};
    char *header = partner_of(path, ".img", headers);
    if (header && access(header, F_OK) == 0)
        return header;
    free(header);
    return NULL;
}

static bool read_pair(Reader *r, int64_t offset)
{
    static const char *const images[2][2] = {{".img", ".img.gz"}, {".IMG", ".IMG.GZ"}};
    char *path = partner_of(r->path, ".hdr", images);
    if (!path)
        return reader_fail(r,
                           "is only the header of a NIfTI pair; name it NAME.hdr, beside NAME.img");
    Stream *file = stream_open(path, path, false, r->report);
    /* Raw samples can start with gzip's signature, but then there are enough of them. */
    const bool zipped =
        file && stream_starts_with(file, "\x1f\x8b") &&
        (path_has_extension(path, ".gz") ||
         file->size - offset != image_sample_count(&r->image) * sample_bytes(r->stored));
    Stream *data = zipped ? stream_decode(file, ENCODING_GZIP, r->stored) : file;
    const bool read = data && reader_take_all(r, data, offset);
    if (zipped)
        stream_close(data);
    stream_close(file);
    free(path);
    return read;
}

bool read_nifti(Reader *r, Stream *file)
{
    const int64_t start = file->position;
    Header header;
    if (!read_header(r, file, &header) || !fit_axes(r, &header) || !orient(r, &header))
        return false;
    choose_scaling(r, &header);
    if (!(header.offset >= 0 && header.offset <= (double)MAX_IMAGE_BYTES))
        return reader_fail(r, "is corrupt: its vox_offset is %g", header.offset);
    if (r->header_only)
        return true;
    if (header.is_pair)
        return read_pair(r, (int64_t)header.offset);
    /* Some writers leave the offset 0, and mean the first place that samples can be. */
    const int64_t skip = (int64_t)header.offset - (file->position - start);
    return reader_take_all(r, file, skip < 0 ? EXTENSION_FLAG_BYTES : skip);
}
