/* runtime/formats/png.c: PNG pictures, read with their samples as stored: no gamma, no blending. */
#include "runtime/formats/format.h"

#include <inttypes.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    return stream_starts_with(file, "\x89PNG");
}

static void on_error(png_structp png, png_const_charp message)
{
    Reader *r = png_get_error_ptr(png);
    report_error(r->report, r->name, "the PNG data is corrupt: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void on_read(png_structp png, png_bytep to, size_t count)
{
    Stream *file = png_get_io_ptr(png);
    if (stream_read(file, to, count) == count)
        return;
    report_error(file->report, file->name, "is truncated: the PNG data breaks off at byte %" PRId64,
                 file->position);
    png_longjmp(png, 1);
}

/* Ask for whole bytes in this machine's order, and give the number of channels that will come. */
static int choose_transforms(png_structp png, png_infop info)
{
    const int depth = png_get_bit_depth(png, info);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
        png_set_palette_to_rgb(png);
        return png_get_valid(png, info, PNG_INFO_tRNS) ? 4 : 3;
    }
    if (depth < 8)
        png_set_expand_gray_1_2_4_to_8(png);
    if (depth == 16 && !machine_is_big_endian())
        png_set_swap(png);
    return png_get_channels(png, info);
}

static bool read_picture(Reader *r, Stream *file, png_structp png, png_infop info)
{
    const int64_t file_bytes = stream_most_left(file);
    png_set_read_fn(png, file, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* all but the picture's */
    png_read_info(png, info);

    const int64_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    const int channels = choose_transforms(png, info);
    FileAxes axes = {.count = 3, .size = {channels, width, height}, .component_axis = 0};
    if (channels == 1)
        axes = (FileAxes){2, {width, height}, NO_AXIS, .first_is_unmarked = false};
    if (!reader_fit(r, &axes, png_get_bit_depth(png, info) == 16 ? SAMPLE_U16 : SAMPLE_U8))
        return false;
    if (r->header_only)
        return true;
    if ((int64_t)png_get_rowbytes(png, info) * height / DEFLATE_MOST_GROWTH > file_bytes)
        return reader_fail(r, "is truncated: it is too short for %" PRId64 " x %" PRId64 " pixels",
                           width, height);
    if (!reader_allocate(r))
        return false;

    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const size_t row_bytes = width * channels * sample_bytes(r->stored);
    if (png_get_rowbytes(png, info) != row_bytes)
        png_error(png, "its transparency does not match its palette");
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < height; y++)
            png_read_row(png, (png_bytep)r->image.samples + y * row_bytes, NULL);
    png_read_end(png, NULL);
    return true;
}

static bool read_guarded(Reader *r, Stream *file, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_picture(r, file, png, info);
}

static bool read_png(Reader *r, Stream *file)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, r, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool read =
        info ? read_guarded(r, file, png, info) : report_no_memory(r->report, r->name);
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

/* ---- Writing ---- */

/* The values that become 0 and 255. */
typedef struct {
    double low, high;
} Range;

static Range choose_range(const Writer *w)
{
    if (w->style->has_range)
        return (Range){w->style->low, w->style->high};
    Range all = {INFINITY, -INFINITY};
    int64_t finite = 0, outside = 0;
    for (int64_t i = output_sample_count(w->array) - 1; i >= 0; i--) {
        const double value = sample_value(w->array->type, w->array->data, i);
        if (!isfinite(value))
            continue;
        finite++;
        outside += value < 0 || value > 1;
        all.low = value < all.low ? value : all.low;
        all.high = value > all.high ? value : all.high;
    }
    if (outside <= finite / 100) {
        report_note(w->report, w->name, "shows the range 0..1; --range LO HI sets another");
        return (Range){0, 1};
    }
    if (all.low == all.high)
        all = (Range){fmin(all.low, 0), fmax(all.high, 0)};
    report_note(
        w->report, w->name,
        "shows the range %g..%g, the least to the greatest value; --range LO HI sets another",
        all.low + 0.0, all.high + 0.0); /* no -0 */
    return all;
}

static uint8_t shade(double value, Range range)
{
    const double level = (value - range.low) / (range.high - range.low);
    return level >= 1 ? UINT8_MAX : level > 0 ? (uint8_t)lrint(level * UINT8_MAX) : 0; /* NaN too */
}

static void on_write_error(png_structp png, png_const_charp message)
{
    const Writer *w = png_get_error_ptr(png);
    FILE *to = png_get_io_ptr(png);
    if (!to || !ferror(to)) /* otherwise errno says it better */
        report_error(w->report, w->name, "cannot be written as PNG: %s", message);
    png_longjmp(png, 1);
}

static void write_rows(const Writer *w, png_structp png, png_infop info, uint8_t *row)
{
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const OutputArray *array = w->array;
    const bool as_stored = w->style->has_type && !w->style->has_range &&
                           (array->type == SAMPLE_U8 || array->type == SAMPLE_U16);
    const int64_t bytes = as_stored ? sample_bytes(array->type) : 1;
    const int64_t *size = output_sizes(array), row_length = size[0] * output_components(array);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(png, 3); /* time matters more than the last few bytes */
    png_set_IHDR(png, info, (png_uint_32)size[0], (png_uint_32)size[1], 8 * (int)bytes,
                 colours[output_components(array) - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (!machine_is_big_endian())
        png_set_swap(png);
    const Range range = as_stored ? (Range){0, 1} : choose_range(w);
    for (int64_t y = 0; y < size[1]; y++) {
        for (int64_t i = 0; !as_stored && i < row_length; i++)
            row[i] = shade(sample_value(array->type, array->data, y * row_length + i), range);
        png_write_row(png, as_stored ? (png_const_bytep)array->data + y * row_length * bytes : row);
    }
    png_write_end(png, NULL);
}

static bool write_guarded(const Writer *w, FILE *to, png_structp png, png_infop info, uint8_t *row)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, to);
    write_rows(w, png, info, row);
    return true;
}

static bool write_png(const Writer *w, FILE *to)
{
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, (void *)w, on_write_error, on_warning);
    png_infop info = png_create_info_struct(png);
    uint8_t *row = malloc(output_sizes(w->array)[0] * output_components(w->array));
    const bool written = info && row && write_guarded(w, to, png, info, row);
    free(row);
    png_destroy_write_struct(&png, &info);
    return written;
}

static bool suits(const Writer *w)
{
    const int64_t components = output_components(w->array);
    return output_dim(w->array) == 2 && components >= 1 && components <= 4;
}

const Format png_format = {
    .recognises = recognises,
    .read = read_png,
    .extensions = {".png"},
    .write = write_png,
    .suits = suits,
    .needs = "PNG holds a 2-D array with 1 to 4 components",
};
