/* runtime/formats/jpeg.c: JPEG pictures, grey or RGB, through libjpeg. */
#include "runtime/files/plugin.h"
#include "runtime/formats/format.h"

#include <config.h>

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    return stream_starts_with(file, "\xff\xd8\xff");
}

#ifdef JPEG_LIBRARY

#include <inttypes.h>
#include <jpeglib.h>
#include <setjmp.h>

#include <jerror.h> /* after jpeglib.h */

#define FUNCTIONS(X)          \
    X(jpeg_std_error)         \
    X(jpeg_CreateDecompress)  \
    X(jpeg_resync_to_restart) \
    X(jpeg_read_header)       \
    X(jpeg_start_decompress)  \
    X(jpeg_read_scanlines)    \
    X(jpeg_finish_decompress) \
    X(jpeg_destroy_decompress)

typedef struct {
    struct {
        FUNCTIONS(PLUGIN_MEMBER)
    } library;
    Reader *r;
    Stream *file;
    struct jpeg_decompress_struct picture;
    struct jpeg_error_mgr errors;
    struct jpeg_source_mgr source;
    jmp_buf escape;
    JOCTET buffer[4096];
} Decoder;

static void on_error(j_common_ptr picture)
{
    Decoder *d = picture->client_data;
    char message[JMSG_LENGTH_MAX];
    d->errors.format_message(picture, message);
    if (d->errors.msg_code == JERR_OUT_OF_MEMORY)
        report_error(d->r->report, d->r->name, "out of memory");
    report_error(d->r->report, d->r->name, "the JPEG data is corrupt or unsupported: %s", message);
    longjmp(d->escape, 1);
}

/* After most warnings libjpeg would go on, with grey for the pixels that it lacks. */
static void on_message(j_common_ptr picture, int level)
{
    const int code = picture->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(picture);
}

static void do_nothing(j_decompress_ptr picture)
{
    (void)picture;
}

static boolean fill_buffer(j_decompress_ptr picture)
{
    Decoder *d = picture->client_data;
    d->source.next_input_byte = d->buffer;
    d->source.bytes_in_buffer = stream_read(d->file, d->buffer, sizeof d->buffer);
    if (d->source.bytes_in_buffer > 0)
        return TRUE;
    report_error(d->r->report, d->r->name,
                 "is truncated: the JPEG data breaks off at byte %" PRId64, d->file->position);
    longjmp(d->escape, 1);
}

static void skip_bytes(j_decompress_ptr picture, long count)
{
    Decoder *d = picture->client_data;
    if (count <= 0)
        return;
    const size_t held = d->source.bytes_in_buffer,
                 here = (size_t)count < held ? (size_t)count : held;
    d->source.next_input_byte += here;
    d->source.bytes_in_buffer -= here;
    stream_skip(d->file, count - (long)here);
}

static bool read_picture(Decoder *d)
{
    Reader *r = d->r;
    j_decompress_ptr picture = &d->picture;
    const int64_t file_bytes = stream_most_left(d->file);
    d->library.jpeg_CreateDecompress(picture, JPEG_LIB_VERSION, sizeof *picture);
    picture->src = &d->source;
    d->library.jpeg_read_header(picture, TRUE);

    const int64_t width = picture->image_width, height = picture->image_height;
    const int channels = picture->num_components;
    if (channels != 1 && channels != 3)
        return reader_fail(r, "has %d channels, as CMYK has; save it as RGB or grey", channels);
    if (!reader_fit_volumes(r, (FileAxes){2, {width, height}, .bundle = channels}, 2, SAMPLE_U8))
        return false;
    if (r->header_only)
        return true;
    /* Huffman coding spends at least a bit on each block. */
    if (!picture->arith_code && width * height / DCTSIZE2 / 8 > file_bytes)
        return reader_fail(r, "is truncated: it is too short for %" PRId64 " x %" PRId64 " pixels",
                           width, height);
    if (!reader_allocate(r))
        return false;
    d->library.jpeg_start_decompress(picture);
    for (int64_t y = 0; y < height; y++)
        d->library.jpeg_read_scanlines(
            picture, &(JSAMPROW){(JSAMPROW)r->image.samples + y * width * channels}, 1);
    return d->library.jpeg_finish_decompress(picture);
}

static bool read_guarded(Decoder *d)
{
    if (setjmp(d->escape))
        return false;
    return read_picture(d);
}

static bool read_jpeg(Reader *r, Stream *file)
{
    static const char *const names[] = {FUNCTIONS(PLUGIN_NAME) NULL};
    Decoder d = {.r = r, .file = file, .picture.client_data = &d};
    if (!plugin_load(JPEG_LIBRARY, names, &d.library, r->report, r->name))
        return false;
    d.picture.err = d.library.jpeg_std_error(&d.errors);
    d.errors.error_exit = on_error;
    d.errors.emit_message = on_message;
    d.source = (struct jpeg_source_mgr){.init_source = do_nothing,
                                        .fill_input_buffer = fill_buffer,
                                        .skip_input_data = skip_bytes,
                                        .resync_to_restart = d.library.jpeg_resync_to_restart,
                                        .term_source = do_nothing};
    const bool read = read_guarded(&d);
    d.library.jpeg_destroy_decompress(&d.picture);
    return read;
}

#else

static bool read_jpeg(Reader *r, Stream *file)
{
    (void)file;
    return plugin_is_missing(r->report, r->name, "libjpeg", "libjpeg-dev");
}

#endif

const Format jpeg_format = {.recognises = recognises, .read = read_jpeg};
