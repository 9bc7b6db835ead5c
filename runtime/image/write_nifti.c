/* runtime/image/write_nifti.c: NIfTI-1, or NIfTI-2 if an axis is too long for that. */
#include "runtime/image/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <nifti2_io.h>
#include <unistd.h>
#include <zlib.h>

enum { EXTENSION_FLAG_BYTES = 4, VECTOR_AXIS = 5 };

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
                           .datatype = sample_codes[array->type].nifti,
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
