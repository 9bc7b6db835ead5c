/* runtime/formats/nifti.c: NIfTI-1 and NIfTI-2, as one file or as a .hdr and .img pair.
 *
 * nifti_clib gives us the headers' layout, their byte swapping and the quaternions. Its own
 * readers print, choose files by name rather than by content, and turn NaN into 0. */
#include "runtime/formats/format.h"

#include <inttypes.h>
#include <nifti2_io.h>
#include <unistd.h>

enum { EXTENSION_FLAG_BYTES = 4, VECTOR_AXIS = 5 };

/* By SampleType. */
static const int datatypes[] = {DT_INT8,   DT_UINT8, DT_INT16,  DT_UINT16,  DT_INT32,
                                DT_UINT32, DT_INT64, DT_UINT64, DT_FLOAT32, DT_FLOAT64};

/* In millimetres, by the code of a unit of length. */
static const double units[8] = {
    [NIFTI_UNITS_METER] = 1e3, [NIFTI_UNITS_MM] = 1, [NIFTI_UNITS_MICRON] = 1e-3};

/* What we use of either version's header. */
typedef struct {
    bool is_pair;
    int datatype;
    int64_t dim[8];
    double offset, slope, intercept;
    NiftiPlacement place;
} Header;

/* The two versions give the same names to fields of different types. */
#define HEADER_FROM(h)                                                                         \
    ((Header){.is_pair = (h).magic[1] == 'i',                                                  \
              .datatype = (h).datatype,                                                        \
              .dim = {FOUR((h).dim), FOUR((h).dim + 4)},                                       \
              .offset = (double)(h).vox_offset,                                                \
              .slope = (h).scl_slope,                                                          \
              .intercept = (h).scl_inter,                                                      \
              .place = {.qform_code = (h).qform_code,                                          \
                        .sform_code = (h).sform_code,                                          \
                        .xyzt_units = (h).xyzt_units,                                          \
                        .pixdim = {FOUR((h).pixdim), (h).pixdim[4]},                           \
                        .quaternion = {(h).quatern_b, (h).quatern_c, (h).quatern_d},           \
                        .shift = {(h).qoffset_x, (h).qoffset_y, (h).qoffset_z},                \
                        .sform = {{FOUR((h).srow_x)}, {FOUR((h).srow_y)}, {FOUR((h).srow_z)}}, \
                        .time_offset = (h).toffset}})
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

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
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
    FileAxes axes = {.count = (int)dim[0]};
    for (int axis = 0; axis < axes.count; axis++)
        axes.size[axis] = dim[axis + 1] == 0 && axis >= MAX_DIM ? 1 : dim[axis + 1];
    /* Vectors come on the fifth axis, so a flat image of them must give its third the size 1. */
    const bool is_flat = dim[0] >= VECTOR_AXIS && dim[3] == 1 && r->type->image_dim == 2;
    SampleType type;
    if (!find_sample_type(r, header->datatype, &type, &axes.bundle) ||
        !reader_fit_volumes(r, axes,
                            is_flat            ? 2
                            : dim[0] < MAX_DIM ? (int)dim[0]
                                               : MAX_DIM,
                            type))
        return false;
    if (dim[0] > MAX_DIM && dim[4] != r->image.placement.volumes)
        r->image.placement.volumes = 0;
    return true;
}

static Affine qform_of(const NiftiPlacement *p)
{
    const nifti_dmat44 qform = nifti_quatern_to_dmat44(
        p->quaternion[0], p->quaternion[1], p->quaternion[2], p->shift[0], p->shift[1], p->shift[2],
        fabs(p->pixdim[1]), fabs(p->pixdim[2]), fabs(p->pixdim[3]), p->pixdim[0] < 0 ? -1 : 1);
    Affine affine;
    memcpy(affine.m, qform.m, sizeof affine.m);
    return affine;
}

static Affine find_affine(const NiftiPlacement *p)
{
    Affine affine = AFFINE_IDENTITY;
    if (p->sform_code > 0)
        memcpy(affine.m, p->sform, sizeof affine.m);
    else if (p->qform_code > 0)
        affine = qform_of(p);
    else
        for (int axis = 0; axis < MAX_DIM; axis++)
            affine.m[axis][axis] = isnormal(p->pixdim[axis + 1]) ? p->pixdim[axis + 1] : 1;
    return affine;
}

/* ITK prefers the sform only if that is in the scanner's space. */
static bool qform_is_rival(const NiftiPlacement *p)
{
    const Affine qform = qform_of(p);
    bool differs = false;
    for (int world = 0; world < MAX_DIM; world++)
        for (int column = 0; column <= MAX_DIM; column++)
            differs |= fabs(qform.m[world][column] - p->sform[world][column]) > 1e-2;
    return differs && p->qform_code > 0 && p->sform_code > NIFTI_XFORM_SCANNER_ANAT;
}

/* What is wrong with the sform, if it is the one to be used; otherwise NULL. */
static const char *flaw_of_sform(const Reader *r, const NiftiPlacement *p)
{
    RtImage trial = r->image;
    const Affine affine = find_affine(p);
    image_place(&trial, &affine, r->flat_axis);
    return p->sform_code > 0 ? image_orient(&trial) : NULL;
}

static bool orient(Reader *r, NiftiPlacement place)
{
    const char *flaw = flaw_of_sform(r, &place);
    if (flaw && place.qform_code <= 0)
        return reader_fail(r, "has no qform, and by its sform %s", flaw);
    if (flaw) {
        reader_warn(r, "its sform is void, so its qform places it");
        place.sform_code = 0;
    }
    place.qform_is_rival = qform_is_rival(&place);
    r->image.placement.is_nifti = true;
    r->image.placement.nifti = place;
    r->image.placement.unit = units[XYZT_TO_SPACE(place.xyzt_units)];
    const Affine affine = find_affine(&place);
    return reader_place(r, &affine,
                        place.sform_code > 0 || place.qform_code > 0 ? SPACE_RAS : SPACE_UNNAMED);
}

static void choose_scaling(Reader *r, const Header *header)
{
    r->slope = header->slope;
    r->intercept = isfinite(header->intercept) ? header->intercept : 0;
    r->scaled = r->reversal.bundle == 1 && isfinite(r->slope) && r->slope != 0 &&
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

static bool read_nifti(Reader *r, Stream *file)
{
    const int64_t start = file->position;
    Header header;
    if (!read_header(r, file, &header) || !fit_axes(r, &header) || !orient(r, header.place))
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

static bool is_sheared(const FileGrid *grid)
{
    for (int a = 0; a < MAX_DIM; a++) {
        const int b = (a + 1) % MAX_DIM;
        double dot = 0;
        for (int world = 0; world < MAX_DIM; world++)
            dot += grid->affine.m[world][a] * grid->affine.m[world][b];
        if (fabs(dot) > 1e-4 * grid_step(grid, a) * grid_step(grid, b))
            return true;
    }
    return false;
}

/* NIfTI's units are few, so others become millimetres. */
static int choose_unit(FileGrid *grid)
{
    for (int code = NIFTI_UNITS_METER; code <= NIFTI_UNITS_MICRON; code++)
        if (units[code] == grid->unit)
            return code;
    for (int world = 0; grid->unit && world < grid->dim; world++)
        for (int column = 0; column <= MAX_DIM; column++)
            grid->affine.m[world][column] *= grid->unit;
    return NIFTI_UNITS_MM;
}

/* Viewers differ in which form they trust, so give both, unless a quaternion would be wrong. */
static NiftiPlacement placement_for(const Writer *w, FileGrid grid)
{
    NiftiPlacement p = {.pixdim = {1, 1, 1, 1, 1}};
    if (!w->like)
        return p;
    const Placement *source = &w->like->placement;
    if (source->is_nifti)
        return source->nifti;
    p.xyzt_units = choose_unit(&grid);
    nifti_dmat44 affine = {.m[MAX_DIM][MAX_DIM] = 1};
    memcpy(affine.m, grid.affine.m, sizeof grid.affine.m);
    memcpy(p.sform, grid.affine.m, sizeof p.sform);
    nifti_dmat44_to_quatern(affine, &p.quaternion[0], &p.quaternion[1], &p.quaternion[2],
                            &p.shift[0], &p.shift[1], &p.shift[2], &p.pixdim[1], &p.pixdim[2],
                            &p.pixdim[3], &p.pixdim[0]);
    if (w->like->space == SPACE_UNNAMED && source->unnamed == UNNAMED_NOWHERE)
        return p;
    if (w->like->space != image_assumed_space(w->like))
        report_note(w->report, w->name,
                    "is in RAS, so its unnamed space was taken for LPS, as ITK takes it");
    p.sform_code =
        source->nifti.sform_code > 0 ? source->nifti.sform_code : NIFTI_XFORM_SCANNER_ANAT;
    p.qform_code = is_sheared(&grid) ? NIFTI_XFORM_UNKNOWN : p.sform_code;
    return p;
}

/* Vectors and matrices go on the fifth axis, and the volumes of a series on the fourth. */
static bool is_series(const Writer *w)
{
    return w->like && output_dim(w->array) <= MAX_DIM &&
           (w->array->kind[0] == AXIS_LIST ||
            output_components(w->array) == w->like->placement.volumes);
}

static Header describe(const Writer *w)
{
    const FileGrid grid = writer_grid(w, SPACE_RAS);
    Header h = {.datatype = datatypes[w->array->type],
                .dim = {grid.count, 1, 1, 1, 1, 1, 1, 1},
                .place = placement_for(w, grid)};
    memcpy(h.dim + 1, grid.size, grid.count * sizeof *h.dim);
    /* NIfTI can tilt a 2-D image without making it a volume. */
    if (w->like && w->like->placement.is_slice && !w->like->placement.is_volume)
        h.dim[0] = 2;
    if (output_components(w->array) > 1) {
        h.dim[0] = is_series(w) ? MAX_DIM + 1 : VECTOR_AXIS;
        h.dim[h.dim[0]] = output_components(w->array);
    }
    h.dim[0] = h.dim[0] ? h.dim[0] : 1;
    return h;
}

#define FILL_HEADER(to, h, bytes)                                                                 \
    do {                                                                                          \
        const NiftiPlacement *p = &(h).place;                                                     \
        (to).sizeof_hdr = sizeof(to);                                                             \
        (to).vox_offset = sizeof(to) + EXTENSION_FLAG_BYTES;                                      \
        (to).datatype = (h).datatype;                                                             \
        (to).bitpix = 8 * (bytes);                                                                \
        (to).intent_code = (h).dim[0] == VECTOR_AXIS ? NIFTI_INTENT_VECTOR : NIFTI_INTENT_NONE;   \
        (to).scl_slope = 1;                                                                       \
        for (int i = 0; i < 8; i++) {                                                             \
            (to).dim[i] = (h).dim[i];                                                             \
            (to).pixdim[i] =                                                                      \
                i < COUNT_OF(p->pixdim) && (i < 4 || p->pixdim[i]) ? p->pixdim[i] : 1;            \
        }                                                                                         \
        for (int i = 0; i < 4; i++)                                                               \
            (to).srow_x[i] = p->sform[0][i], (to).srow_y[i] = p->sform[1][i],                     \
            (to).srow_z[i] = p->sform[2][i];                                                      \
        (to).quatern_b = p->quaternion[0], (to).quatern_c = p->quaternion[1],                     \
        (to).quatern_d = p->quaternion[2];                                                        \
        (to).qoffset_x = p->shift[0], (to).qoffset_y = p->shift[1], (to).qoffset_z = p->shift[2]; \
        (to).qform_code = p->qform_code, (to).sform_code = p->sform_code;                         \
        (to).xyzt_units = p->xyzt_units, (to).toffset = p->time_offset;                           \
    } while (0)

/* It is NIfTI-1, unless an axis is too long for that. */
static bool write_plain(const Writer *w, FILE *to)
{
    const Header h = describe(w);
    bool is_long = false;
    for (int axis = 1; axis <= VECTOR_AXIS; axis++)
        is_long |= h.dim[axis] > INT16_MAX;
    if (is_long) {
        nifti_2_header two = {.magic = "n+2\0\r\n\032\n"};
        FILL_HEADER(two, h, sample_bytes(w->array->type));
        fwrite(&two, sizeof two, 1, to);
    } else {
        nifti_1_header one = {.regular = 'r', .magic = "n+1"};
        FILL_HEADER(one, h, sample_bytes(w->array->type));
        fwrite(&one, sizeof one, 1, to);
    }
    fwrite((char[EXTENSION_FLAG_BYTES]){0}, EXTENSION_FLAG_BYTES, 1, to);
    return write_planes(w, to, false);
}

static bool write_nifti(const Writer *w, FILE *to)
{
    return path_has_extension(w->path, ".gz") ? write_gzipped(w, to, write_plain)
                                              : write_plain(w, to);
}

static bool suits(const Writer *w)
{
    return output_dim(w->array) <= 4 && output_components(w->array) >= 1;
}

const Format nifti_format = {
    .recognises = recognises,
    .read = read_nifti,
    .extensions = {".nii", ".nii.gz"},
    .write = write_nifti,
    .suits = suits,
    .needs = "NIfTI holds at most 4 axes, and at least 1 component",
    .is_oriented = true,
};
