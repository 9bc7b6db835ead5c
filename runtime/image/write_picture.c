/* runtime/image/write_picture.c: PNG, with values mapped to 8 bits, and PGM and PPM as they are. */
#include "runtime/image/writer.h"

#include <inttypes.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>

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

static void on_error(png_structp png, png_const_charp message)
{
    const Writer *w = png_get_error_ptr(png);
    FILE *to = png_get_io_ptr(png);
    if (!to || !ferror(to)) /* otherwise errno says it better */
        report_error(w->report, w->name, "cannot be written as PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void write_rows(const Writer *w, png_structp png, png_infop info, uint8_t *row)
{
    static const int colours[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const OutputArray *array = w->array;
    const int64_t *size = output_sizes(array), row_length = size[0] * output_components(array);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(png, 3); /* time matters more than the last few bytes */
    png_set_IHDR(png, info, (png_uint_32)size[0], (png_uint_32)size[1], 8,
                 colours[output_components(array) - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    const Range range = choose_range(w);
    for (int64_t y = 0; y < size[1]; y++) {
        for (int64_t i = 0; i < row_length; i++)
            row[i] = shade(sample_value(array->type, array->data, y * row_length + i), range);
        png_write_row(png, row);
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

bool write_png(const Writer *w, FILE *to)
{
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, (void *)w, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    uint8_t *row = malloc(output_sizes(w->array)[0] * output_components(w->array));
    const bool written = info && row && write_guarded(w, to, png, info, row);
    free(row);
    png_destroy_write_struct(&png, &info);
    return written;
}

bool write_pnm(const Writer *w, FILE *to)
{
    const int64_t *size = output_sizes(w->array);
    return fprintf(to, "P%d\n%" PRId64 " %" PRId64 "\n255\n",
                   output_components(w->array) == 1 ? 5 : 6, size[0], size[1]) > 0 &&
           write_raw(w, to);
}
