/* runtime/formats/nifti.c: NIfTI-1 and NIfTI-2, as one file or as a .hdr and .img pair.
 *
 * nifti_clib gives us the headers' layout, their byte swapping and the quaternions. Its own
 * readers print, choose files by name rather than by content, and turn NaN into 0. */
#include "runtime/files/reader.h"
#include "runtime/files/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <nifti2_io.h>
#include <unistd.h>
#include <zlib.h>

enum { EXTENSION_FLAG_BYTES = 4, VECTOR_AXIS = 5 };

/* By SampleType. */
static const int datatypes[] = {DT_INT8,   DT_UINT8, DT_INT16,  DT_UINT16,  DT_INT32,
                                DT_UINT32, DT_INT64, DT_UINT64, DT_FLOAT32, DT_FLOAT64};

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
        if (datatypes[*type] == (*bundle > 1 ? DT_UINT8 : datatype))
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

/* ---- Writing ---- */

/* The orientation of `like` in NIfTI's space, which is RAS. */
static nifti_dmat44 affine_in_ras(const RtImage *like)
{
    const double sign[MAX_DIM] = {like->space == SPACE_LAS || like->space == SPACE_LPS ? -1 : 1,
                                  like->space == SPACE_LPS ? -1 : 1, 1};
    nifti_dmat44 affine = {.m[MAX_DIM][MAX_DIM] = 1};
    for (int world = 0; world < MAX_DIM; world++) {
        for (int axis = 0; axis < MAX_DIM; axis++)
            affine.m[world][axis] = sign[world] * like->axes[world][axis];
        affine.m[world][MAX_DIM] = sign[world] * like->origin[world];
    }
    return affine;
}

static bool is_sheared(const nifti_dmat44 *affine, const double *lengths)
{
    for (int a = 0; a < MAX_DIM; a++) {
        const int b = (a + 1) % MAX_DIM;
        double dot = 0;
        for (int world = 0; world < MAX_DIM; world++)
            dot += affine->m[world][a] * affine->m[world][b];
        if (fabs(dot) > 1e-4 * lengths[a] * lengths[b])
            return true;
    }
    return false;
}

/* Viewers differ in which form they trust, so give both, unless a quaternion would be wrong. */
static void set_orientation(nifti_image *image, const RtImage *like)
{
    image->sto_xyz = affine_in_ras(like);
    nifti_dmat44_to_quatern(image->sto_xyz, &image->quatern_b, &image->quatern_c, &image->quatern_d,
                            &image->qoffset_x, &image->qoffset_y, &image->qoffset_z, &image->dx,
                            &image->dy, &image->dz, &image->qfac);
    image->sform_code = NIFTI_XFORM_SCANNER_ANAT;
    if (!is_sheared(&image->sto_xyz, (double[]){image->dx, image->dy, image->dz}))
        image->qform_code = NIFTI_XFORM_SCANNER_ANAT;
    image->xyz_units = NIFTI_UNITS_MM;
}

/* False if an axis is too long for NIfTI-1. */
static bool describe(const Writer *w, nifti_image *image)
{
    const OutputArray *array = w->array;
    int64_t dim[8] = {output_dim(array), 1, 1, 1, 1, 1, 1, 1};
    memcpy(dim + 1, output_sizes(array), dim[0] * sizeof dim[0]);
    dim[VECTOR_AXIS] = output_components(array);
    const bool vector = dim[VECTOR_AXIS] > 1;
    *image = (nifti_image){.ndim = vector ? VECTOR_AXIS : dim[0],
                           .nx = dim[1],
                           .ny = dim[2],
                           .nz = dim[3],
                           .nt = dim[4],
                           .nu = dim[5],
                           .nv = 1,
                           .nw = 1,
                           .dx = 1,
                           .dy = 1,
                           .dz = 1,
                           .dt = 1,
                           .du = 1,
                           .dv = 1,
                           .dw = 1,
                           .qfac = 1,
                           .datatype = datatypes[array->type],
                           .nbyper = sample_bytes(array->type),
                           .scl_slope = 1,
                           .intent_code = vector ? NIFTI_INTENT_VECTOR : NIFTI_INTENT_NONE};
    if (w->like)
        set_orientation(image, w->like);
    for (int axis = 1; axis <= VECTOR_AXIS; axis++)
        if (dim[axis] > INT16_MAX)
            return false;
    return true;
}

static bool put(gzFile to, const void *bytes, size_t count)
{
    return gzfwrite(bytes, 1, count, to) == count;
}

static bool put_header(const Writer *w, gzFile to)
{
    union {
        nifti_1_header one;
        nifti_2_header two;
        char bytes[sizeof(nifti_2_header) + EXTENSION_FLAG_BYTES];
    } header = {.bytes = {0}};
    nifti_image image;
    const bool is_one = describe(w, &image);
    image.nifti_type = is_one ? NIFTI_FTYPE_NIFTI1_1 : NIFTI_FTYPE_NIFTI2_1;
    image.iname_offset = (is_one ? sizeof header.one : sizeof header.two) + EXTENSION_FLAG_BYTES;
    /* nifti_clib leaves qfac 0 when there is no quaternion, and cuts version 2's signature. */
    if (is_one) {
        nifti_convert_nim2n1hdr(&image, &header.one);
        header.one.pixdim[0] = (float)image.qfac;
    } else {
        nifti_convert_nim2n2hdr(&image, &header.two);
        header.two.pixdim[0] = image.qfac;
        memcpy(header.two.magic, "n+2\0\r\n\032\n", sizeof header.two.magic);
    }
    return put(to, &header, image.iname_offset);
}

/* NIfTI has its components slowest, so they are gathered a part at a time. */
static bool put_samples(const OutputArray *array, gzFile to)
{
    const int64_t bytes = sample_bytes(array->type), components = output_components(array);
    const int64_t count = output_sample_count(array) / components;
    if (components == 1)
        return put(to, array->data, count * bytes);
    char part[32 << 10];
    const int64_t room = (int64_t)sizeof part / bytes;
    for (int64_t c = 0; c < components; c++)
        for (int64_t at = 0; at < count; at += room) {
            const int64_t length = count - at < room ? count - at : room;
            samples_copy(part, bytes, (const char *)array->data + (at * components + c) * bytes,
                         components * bytes, bytes, length);
            if (!put(to, part, length * bytes))
                return false;
        }
    return true;
}

bool write_nifti(const Writer *w, FILE *to)
{
    /* zlib's mode T writes the bytes as they are. */
    const int fd = fcntl(fileno(to), F_DUPFD_CLOEXEC, 0);
    gzFile out = fd < 0 ? NULL : gzdopen(fd, path_has_extension(w->path, ".gz") ? "w1" : "wT");
    if (!out) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    const bool written = put_header(w, out) && put_samples(w->array, out);
    const int cause = errno;
    const bool closed = gzclose(out) == Z_OK;
    errno = written ? errno : cause;
    return written && closed;
}
