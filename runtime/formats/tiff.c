/* runtime/formats/tiff.c: TIFF pictures and stacks, through libtiff. It is written as OME-TIFF. */
#include "runtime/files/plugin.h"
#include "runtime/formats/format.h"
#include "runtime/formats/tiff_stack.h"

#include <config.h>
#include <string.h>

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    const uint8_t *start;
    return stream_peek(file, 4, &start) >= 4 &&
           (memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
            memcmp(start, "II+\0", 4) == 0 || memcmp(start, "MM\0+", 4) == 0);
}

#ifdef TIFF_LIBRARY

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <tiffio.h>
#include <unistd.h>

#define FUNCTIONS(X)                        \
    X(TIFFOpenOptionsAlloc)                 \
    X(TIFFOpenOptionsSetErrorHandlerExtR)   \
    X(TIFFOpenOptionsSetWarningHandlerExtR) \
    X(TIFFOpenOptionsFree)                  \
    X(TIFFFdOpenExt)                        \
    X(TIFFCleanup)                          \
    X(TIFFGetFieldDefaulted)                \
    X(TIFFSetField)                         \
    X(TIFFIsBigEndian)                      \
    X(TIFFLastDirectory)                    \
    X(TIFFReadDirectory)                    \
    X(TIFFSetDirectory)                     \
    X(TIFFGetStrileByteCount)               \
    X(TIFFGetStrileOffset)                  \
    X(TIFFReadEncodedStrip)                 \
    X(TIFFReadEncodedTile)                  \
    X(TIFFWriteEncodedStrip)                \
    X(TIFFWriteDirectory)

typedef struct {
    struct {
        FUNCTIONS(PLUGIN_MEMBER)
    } library;
    TIFF *tiff;
    char complaint[200]; /* libtiff's last error, which need not be fatal */
} Session;

#define CALL(s, function, ...) (s)->library.function((s)->tiff, ##__VA_ARGS__)
#define GET(s, tag, ...) CALL(s, TIFFGetFieldDefaulted, TIFFTAG_##tag, __VA_ARGS__)
#define SET(s, tag, ...) CALL(s, TIFFSetField, TIFFTAG_##tag, __VA_ARGS__)

/* With no session, it is a warning, which concerns tags that we do not use. */
__attribute__((format(printf, 4, 0))) static int
on_message(TIFF *tiff, void *session, const char *module, const char *format, va_list arguments)
{
    (void)tiff, (void)module;
    Session *s = session;
    if (s)
        vsnprintf(s->complaint, sizeof s->complaint, format, arguments);
    return 1;
}

/* False only if there is no library. A file that cannot be opened leaves `tiff` NULL. */
static bool begin_session(Session *s, int fd, const char *mode, FileReport *report,
                          const char *name)
{
    static const char *const names[] = {FUNCTIONS(PLUGIN_NAME) NULL};
    if (!plugin_load(TIFF_LIBRARY, names, &s->library, report, name))
        return false;
    TIFFOpenOptions *options = s->library.TIFFOpenOptionsAlloc();
    if (!options)
        return report_no_memory(report, name);
    s->library.TIFFOpenOptionsSetErrorHandlerExtR(options, on_message, s);
    s->library.TIFFOpenOptionsSetWarningHandlerExtR(options, on_message, NULL);
    s->tiff = s->library.TIFFFdOpenExt(fd, "TIFF", mode, options);
    s->library.TIFFOpenOptionsFree(options);
    return true;
}

/* ---- Reading ---- */

/* What all pages must agree in. It has no padding, so that they can be compared. */
typedef struct {
    uint32_t width, height;
    uint16_t bits, format, samples, planar, photometric, compression;
} Page;

typedef struct {
    Session session;
    Reader *r;
    Stream *file;
    Page page;
    Stack stack;
    int64_t pages;
    bool has_palette;
    int64_t layers, bundle; /* a page's samples are in so many layers, of so many to a pixel */
} Decoder;

static bool refuse_corrupt(const Decoder *d)
{
    return reader_fail(d->r, "the TIFF data is truncated, corrupt or unsupported: %s",
                       *d->session.complaint ? d->session.complaint : "a part of it is too short");
}

static Page describe_page(Session *s)
{
    Page page = {.photometric = PHOTOMETRIC_MINISBLACK};
    GET(s, IMAGEWIDTH, &page.width);
    GET(s, IMAGELENGTH, &page.height);
    GET(s, BITSPERSAMPLE, &page.bits);
    GET(s, SAMPLEFORMAT, &page.format);
    GET(s, SAMPLESPERPIXEL, &page.samples);
    GET(s, PLANARCONFIG, &page.planar);
    GET(s, PHOTOMETRIC, &page.photometric);
    GET(s, COMPRESSION, &page.compression);
    return page;
}

static bool is_thumbnail(Session *s)
{
    uint32_t kind = 0;
    return GET(s, SUBFILETYPE, &kind) && (kind & FILETYPE_REDUCEDIMAGE);
}

/* Counts the pages like the first, and comes back to that. Only OME may describe others. */
static bool count_pages(Decoder *d, bool *has_others)
{
    Session *s = &d->session;
    d->page = describe_page(s);
    for (d->pages = 1; !CALL(s, TIFFLastDirectory);) {
        if (!CALL(s, TIFFReadDirectory))
            return refuse_corrupt(d);
        if (is_thumbnail(s))
            continue;
        const Page page = describe_page(s);
        *has_others |= memcmp(&page, &d->page, offsetof(Page, compression)) != 0;
        d->pages += !*has_others;
    }
    return CALL(s, TIFFSetDirectory, 0) || refuse_corrupt(d);
}

static bool find_sample_type(Decoder *d, SampleType *type)
{
    const Page *page = &d->page;
    const bool is_real = page->format == SAMPLEFORMAT_IEEEFP;
    const bool is_signed = page->format == SAMPLEFORMAT_INT;
    const bool is_unsigned = page->format == SAMPLEFORMAT_UINT || page->format == SAMPLEFORMAT_VOID;
    if (page->photometric == PHOTOMETRIC_YCBCR && page->compression != COMPRESSION_JPEG)
        return reader_fail(d->r, "its colours are YCbCr; save it as RGB");
    *type = SAMPLE_U8;
    if (is_unsigned && page->bits < 8 && page->bits && 8 % page->bits == 0)
        return true;
    for (*type = is_real ? SAMPLE_F32 : SAMPLE_I8; *type <= SAMPLE_F64; ++*type)
        if (8 * sample_bytes(*type) == page->bits &&
            (is_real || (*type < SAMPLE_F32 && (*type % 2 ? is_unsigned : is_signed))))
            return true;
    return reader_fail(d->r, "its samples are %s, of %d bits; save it with 8, 16 or 32",
                       is_real                    ? "floats"
                       : is_signed || is_unsigned ? "integers"
                                                  : "complex",
                       page->bits);
}

static bool describe_stack(Decoder *d, bool has_others)
{
    Session *s = &d->session;
    const char *description = "";
    float resolution[2] = {0};
    GET(s, IMAGEDESCRIPTION, &description);
    GET(s, XRESOLUTION, &resolution[0]);
    GET(s, YRESOLUTION, &resolution[1]);
    if (!stack_describe(d->r, &d->stack, description, resolution, d->page.samples, d->pages))
        return false;
    if (has_others && !d->stack.is_ome)
        return reader_fail(d->r, "page %" PRId64 " differs from the first in its size or type",
                           d->pages + 1);
    const int64_t planes = stack_planes(&d->stack);
    if (planes < d->pages || has_others)
        reader_warn(d->r, "has more pages than the %" PRId64 " of the image that is read", planes);
    return true;
}

/* Frames are components, like channels, unless there are no slices for them to leave z to. */
static bool fit_axes(Decoder *d, SampleType type)
{
    Reader *r = d->r;
    const Stack *stack = &d->stack;
    const Page *page = &d->page;
    /* In microscopy a palette is only how the intensities were shown. */
    d->has_palette = page->photometric == PHOTOMETRIC_PALETTE && page->samples == 1 &&
                     page->bits <= 8 && !stack->is_imagej && !stack->is_ome;
    d->layers = page->planar == PLANARCONFIG_SEPARATE ? page->samples : 1;
    d->bundle = d->has_palette ? 3 : page->samples / d->layers;
    const bool frames_are_z = stack->size[STACK_Z] == 1;
    const int64_t depth = stack->size[frames_are_z ? STACK_T : STACK_Z];
    const FileAxes axes = {
        4,
        {page->width, page->height, depth, stack_planes(stack) / depth * d->layers},
        .bundle = (int)d->bundle};
    if (!reader_fit_volumes(r, axes, depth > 1 || r->type->image_dim == MAX_DIM ? MAX_DIM : 2,
                            type))
        return false;
    for (int axis = 0; axis < r->image.dim; axis++) {
        const int stored = axis + (r->flat_axis != NO_AXIS && axis >= r->flat_axis);
        r->image.axes[axis][axis] = stored == 2 && frames_are_z ? 1 : stack->step[stored];
    }
    r->image.placement.unit = stack->unit;
    r->image.placement.volumes = 0;
    return reader_orient(r);
}

/* Where a layer of a plane goes: components are slowest, until the reader reorders them. */
static char *place_of(const Decoder *d, int64_t plane, int64_t layer)
{
    const int64_t slices = d->stack.size[STACK_Z], channels = d->stack.size[STACK_C];
    const int64_t depth = slices > 1 ? slices : d->stack.size[STACK_T];
    const int64_t z = slices > 1 ? plane % slices : plane / channels;
    const int64_t component = (slices > 1 ? plane / slices : plane % channels) * d->layers + layer;
    return (char *)d->r->image.samples + (component * depth + z) * d->page.height * d->page.width *
                                             d->bundle * sample_bytes(d->r->stored);
}

/* The strips or tiles that a page is cut into. */
typedef struct {
    bool are_tiles, are_deflated;
    uint32_t width, height;
    int64_t row_bytes;
    uint8_t *buffer; /* NULL if they can be read straight into the image */
    uint16_t *palette[3];
} Blocks;

static void unpack_row(const Decoder *d, const Blocks *b, uint8_t *to, const uint8_t *from,
                       int64_t pixels)
{
    const int bits = d->page.bits, most = bits < 8 ? (1 << bits) - 1 : UINT8_MAX;
    if (bits >= 8 && !d->has_palette) {
        memcpy(to, from, pixels * d->bundle * bits / 8);
        return;
    }
    for (int64_t i = 0; i < pixels * (d->has_palette ? 1 : d->bundle); i++) {
        const int value = from[i * bits / 8] >> (8 - bits - i * bits % 8) & most;
        for (int c = 0; d->has_palette && c < 3; c++)
            *to++ = b->palette[c][value] >> 8;
        if (!d->has_palette)
            *to++ = value * UINT8_MAX / most;
    }
}

/* libtiff stops inflating once a block is full, and so misses damage that lengthens it. The
 * checksum is that of the samples, unless libtiff has undone a predictor or swapped them. */
static bool verify_deflate(Decoder *d, uint32_t number, const void *samples, size_t bytes)
{
    const uint64_t start = CALL(&d->session, TIFFGetStrileOffset, number);
    const uint64_t end = start + CALL(&d->session, TIFFGetStrileByteCount, number);
    uint32_t checksum;
    if (pread(d->file->fd, &checksum, sizeof checksum, (off_t)(end - sizeof checksum)) ==
            sizeof checksum &&
        be32toh(checksum) == libdeflate_adler32(1, samples, bytes))
        return true;
    stream_seek(d->file, (int64_t)start);
    Stream *inflated = stream_decode(d->file, ENCODING_GZIP, SAMPLE_U8);
    const bool is_sound = inflated && stream_byte(inflated) >= 0 && stream_verify(inflated, false);
    stream_close(inflated);
    return is_sound;
}

static bool read_layer(Decoder *d, const Blocks *b, char *layer, uint32_t *number)
{
    Session *s = &d->session;
    const int64_t width = d->page.width, height = d->page.height;
    const int64_t pixel = d->bundle * sample_bytes(d->r->stored);
    for (int64_t y = 0; y < height; y += b->height)
        for (int64_t x = 0; x < width; x += b->width, ++*number) {
            const int64_t rows = height - y < b->height ? height - y : b->height;
            uint8_t *to = (uint8_t *)layer + (y * width + x) * pixel;
            void *into = b->buffer ? b->buffer : to;
            const tmsize_t bytes = (b->are_tiles ? b->height : rows) * b->row_bytes;
            if ((b->are_tiles ? CALL(s, TIFFReadEncodedTile, *number, into, bytes)
                              : CALL(s, TIFFReadEncodedStrip, *number, into, bytes)) != bytes)
                return refuse_corrupt(d);
            if (b->are_deflated && !verify_deflate(d, *number, into, bytes))
                return refuse_corrupt(d);
            for (int64_t row = 0; b->buffer && row < rows; row++)
                unpack_row(d, b, to + row * width * pixel, b->buffer + row * b->row_bytes,
                           width - x < b->width ? width - x : b->width);
        }
    return true;
}

static bool plan_blocks(Decoder *d, Blocks *b)
{
    enum { LARGEST_TILE = 4096 * 4096 }; /* unless the page is larger */
    Session *s = &d->session;
    const Page *page = &d->page;
    b->are_tiles = GET(s, TILEWIDTH, &b->width) && GET(s, TILELENGTH, &b->height);
    if (!b->are_tiles) {
        GET(s, ROWSPERSTRIP, &b->height);
        b->width = page->width;
        b->height = b->height < page->height ? b->height : page->height;
    }
    const uint64_t area = (uint64_t)b->width * b->height;
    if (area == 0 || (area > LARGEST_TILE && area / 4 > (uint64_t)page->width * page->height) ||
        (d->has_palette && !GET(s, COLORMAP, &b->palette[0], &b->palette[1], &b->palette[2])))
        return reader_fail(d->r, "is corrupt: its tiles or its palette do not suit its pages");
    if (page->photometric == PHOTOMETRIC_YCBCR)
        SET(s, JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    b->row_bytes = ((int64_t)b->width * (page->samples / d->layers) * page->bits + 7) / 8;
    return (!b->are_tiles && page->bits >= 8 && !d->has_palette) ||
           (b->buffer = malloc(b->row_bytes * b->height)) ||
           report_no_memory(d->r->report, d->r->name);
}

static bool read_page(Decoder *d, int64_t plane)
{
    const Page page = describe_page(&d->session);
    if (memcmp(&page, &d->page, offsetof(Page, compression)) != 0)
        return refuse_corrupt(d); /* it has changed since it was counted */
    Blocks blocks = {.are_deflated = page.compression == COMPRESSION_ADOBE_DEFLATE ||
                                     page.compression == COMPRESSION_DEFLATE};
    uint32_t number = 0;
    bool read = plan_blocks(d, &blocks);
    for (int64_t layer = 0; read && layer < d->layers; layer++)
        read = read_layer(d, &blocks, place_of(d, plane, layer), &number);
    free(blocks.buffer);
    return read;
}

static bool read_pages(Decoder *d, const int64_t *planes)
{
    Session *s = &d->session;
    for (int64_t page = 0; page < d->pages; page++) {
        for (bool onward = page > 0; onward; onward = is_thumbnail(s))
            if (!CALL(s, TIFFReadDirectory))
                return refuse_corrupt(d);
        if (planes[page] >= 0 && !read_page(d, planes[page]))
            return false;
    }
    return true;
}

/* Past 4 GiB, ImageJ describes only the first page, and the samples of the others follow it. */
static bool read_undescribed(Decoder *d, const int64_t *planes)
{
    Reader *r = d->r;
    const int64_t each = image_sample_count(&r->image) / d->pages;
    const uint64_t offset = CALL(&d->session, TIFFGetStrileOffset, 0);
    stream_seek(d->file, offset < (uint64_t)d->file->size ? (int64_t)offset : d->file->size);
    r->swapped = CALL(&d->session, TIFFIsBigEndian) != machine_is_big_endian();
    r->has_footer = true;
    for (int64_t page = 0; page < d->pages; page++) {
        const int64_t place = place_of(d, planes[page], 0) - (char *)r->image.samples;
        if (!reader_take(r, d->file, 0, place / sample_bytes(r->stored), each))
            return false;
    }
    return true;
}

static bool read_samples(Decoder *d)
{
    enum { MOST_GROWTH = 1 << 16 }; /* of any codec */
    Reader *r = d->r;
    const Page *page = &d->page;
    const int64_t wanted = stack_planes(&d->stack);
    const bool is_raw = page->compression == COMPRESSION_NONE;
    const bool is_undescribed = d->stack.is_imagej && d->pages == 1 && wanted > 1 && is_raw &&
                                page->bits >= 8 && d->layers == 1;
    if (wanted > d->pages && !is_undescribed)
        return reader_fail(r,
                           "is truncated, or one file of several: it has %" PRId64
                           " of the %" PRId64 " pages that it describes",
                           d->pages, wanted);
    const double bytes =
        (double)wanted * page->width * page->height * page->samples * page->bits / 8;
    if (bytes > (double)d->file->size * (is_raw ? 1 : MOST_GROWTH))
        return reader_fail(r, "is truncated: it is too short for %.0f bytes of samples", bytes);
    d->pages = is_undescribed ? wanted : d->pages;
    int64_t *planes = stack_place_pages(r, &d->stack, d->pages);
    const bool read =
        planes && reader_allocate(r) && (is_undescribed ? read_undescribed : read_pages)(d, planes);
    free(planes);
    return read;
}

static bool read_tiff(Reader *r, Stream *file)
{
    if (file->size < 0)
        return reader_fail(r, "TIFF cannot be read from a pipe or through gzip; name a plain file");
    Decoder d = {.r = r, .file = file};
    stream_seek(file, 0);
    /* With `m` it is read, not mapped: a mapped file that shrinks under us would be a crash. */
    if (!begin_session(&d.session, file->fd, "rm", r->report, r->name))
        return false;
    if (!d.session.tiff)
        return refuse_corrupt(&d);
    bool has_others = false;
    SampleType type;
    const bool read = count_pages(&d, &has_others) && find_sample_type(&d, &type) &&
                      describe_stack(&d, has_others) && fit_axes(&d, type) &&
                      (r->header_only || read_samples(&d));
    CALL(&d.session, TIFFCleanup);
    return read;
}

/* ---- Writing ---- */

static void warn_of_lost_place(const Writer *w, const FileGrid *grid)
{
    for (int world = 0; world < grid->dim; world++)
        for (int column = 0; column <= MAX_DIM; column++)
            if (grid->affine.m[world][column] != (column == world ? grid_step(grid, world) : 0) &&
                (column < grid->dim || column == MAX_DIM)) {
                writer_warn(w,
                            "TIFF holds the steps of an image, but not its origin or directions");
                return;
            }
}

static void describe(char *text, const Writer *w, const FileGrid *grid)
{
    const int64_t components = output_components(w->array);
    char *end =
        text + sprintf(text,
                       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
                       "<OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\">"
                       "<Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\" "
                       "Type=\"%s\" SizeX=\"%" PRId64 "\" SizeY=\"%" PRId64 "\" SizeZ=\"%" PRId64
                       "\" SizeC=\"%" PRId64 "\" SizeT=\"1\" Interleaved=\"true\"",
                       sample_type_name(w->array->type), grid->size[0], grid->size[1],
                       grid->size[2], components);
    for (int axis = 0; axis < grid->dim; axis++) {
        end += sprintf(end, " PhysicalSize%c=\"%.17g\"", 'X' + axis, grid_step(grid, axis));
        /* OME's default is micrometres, whose name is not ASCII. */
        if (grid->unit != unit_named("um"))
            end += sprintf(end, " PhysicalSize%cUnit=\"%s\"", 'X' + axis,
                           grid->unit                     ? unit_name(grid->unit)
                           : grid->space == SPACE_UNNAMED ? "pixel"
                                                          : "mm");
    }
    sprintf(end,
            "><Channel ID=\"Channel:0:0\" SamplesPerPixel=\"%" PRId64
            "\"/><TiffData/></Pixels></Image></OME>",
            components);
}

static void set_fields(Session *s, const Writer *w, const FileGrid *grid)
{
    static const uint16_t unspecified[UINT8_MAX];
    const SampleType type = w->array->type;
    const int components = (int)output_components(w->array), colours = components >= 3 ? 3 : 1;
    SET(s, IMAGEWIDTH, (uint32_t)grid->size[0]);
    SET(s, IMAGELENGTH, (uint32_t)grid->size[1]);
    SET(s, ROWSPERSTRIP, (uint32_t)grid->size[1]);
    SET(s, BITSPERSAMPLE, 8 * sample_bytes(type));
    SET(s, SAMPLEFORMAT,
        type >= SAMPLE_F32 ? SAMPLEFORMAT_IEEEFP
        : type % 2         ? SAMPLEFORMAT_UINT
                           : SAMPLEFORMAT_INT);
    SET(s, SAMPLESPERPIXEL, components);
    SET(s, PLANARCONFIG, PLANARCONFIG_CONTIG);
    SET(s, PHOTOMETRIC, colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (components > colours)
        SET(s, EXTRASAMPLES, components - colours, unspecified);
    if (grid->dim == 0)
        return;
    const double centimetre = 10 / (grid->unit ? grid->unit : 1);
    SET(s, RESOLUTIONUNIT, RESUNIT_CENTIMETER);
    SET(s, XRESOLUTION, centimetre / grid_step(grid, 0));
    SET(s, YRESOLUTION, centimetre / grid_step(grid, 1));
}

static bool write_pages(Session *s, const Writer *w, const FileGrid *grid, int64_t page_bytes)
{
    char description[1024];
    describe(description, w, grid);
    SET(s, IMAGEDESCRIPTION, description);
    for (int64_t z = 0; z < grid->size[2]; z++) {
        set_fields(s, w, grid);
        /* It changes the samples only to swap their bytes, which ours never need. */
        if (CALL(s, TIFFWriteEncodedStrip, 0, (char *)w->array->data + z * page_bytes, page_bytes) <
                0 ||
            !CALL(s, TIFFWriteDirectory))
            return false;
    }
    return true;
}

static bool write_tiff(const Writer *w, FILE *to)
{
    enum { DIRECTORY_BYTES = 4096 }; /* or fewer */
    if ((fcntl(fileno(to), F_GETFL) & O_ACCMODE) != O_RDWR)
        return writer_fail(w, "TIFF can be written only to a plain file");
    FileGrid grid = writer_grid(w, SPACE_LPS);
    warn_of_lost_place(w, &grid);
    grid.size[2] = grid.count > 2 ? grid.size[2] : 1;
    const int64_t bytes = output_sample_count(w->array) * sample_bytes(w->array->type);
    const bool is_big = bytes + grid.size[2] * DIRECTORY_BYTES > UINT32_MAX;
    Session s = {0};
    if (!begin_session(&s, fileno(to), is_big ? "w8" : "w", w->report, w->name))
        return false;
    const bool written = s.tiff && write_pages(&s, w, &grid, bytes / grid.size[2]);
    const int cause = errno;
    if (s.tiff)
        CALL(&s, TIFFCleanup);
    errno = cause;
    return written || writer_fail(w, "cannot be written: %m (%s)", s.complaint);
}

#else

static bool read_tiff(Reader *r, Stream *file)
{
    (void)file;
    return plugin_is_missing(r->report, r->name, "libtiff 4.5", "libtiff-dev");
}

static bool write_tiff(const Writer *w, FILE *to)
{
    (void)to;
    return plugin_is_missing(w->report, w->name, "libtiff 4.5", "libtiff-dev");
}

#endif

static bool suits(const Writer *w)
{
    const OutputArray *array = w->array;
    const int count = writer_grid(w, SPACE_LPS).count;
    return (count == 2 || count == 3) && output_components(array) >= 1 &&
           output_components(array) <= UINT8_MAX && array->type != SAMPLE_I64;
}

const Format tiff_format = {
    .recognises = recognises,
    .read = read_tiff,
    .extensions = {".tif", ".tiff"},
    .write = write_tiff,
    .suits = suits,
    .needs = "TIFF holds a 2-D or 3-D array with 1 to 255 components, and no 64-bit integers",
    .is_oriented = true,
};
