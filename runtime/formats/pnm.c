/* runtime/formats/pnm.c: PBM, PGM and PPM pictures, binary or plain, with samples as stored. */
#include "runtime/formats/format.h"

#include <ctype.h>
#include <inttypes.h>

/* A table may be headed P1 P2 P3. */
static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    const uint8_t *start;
    const size_t count = stream_peek(file, 64, &start);
    size_t next = 2;
    while (next < count && isspace(start[next]))
        next++;
    return count > 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6' &&
           (next == count || start[next] == '#' || (next > 2 && isdigit(start[next])));
}

/* The next number of the header, and the one blank after it; -1 if there is none. */
static int64_t read_number(Stream *file)
{
    int c = stream_byte(file);
    for (; isspace(c) || c == '#'; c = stream_byte(file))
        if (c == '#')
            stream_line(file);
    int64_t number = 0;
    for (; isdigit(c) && number <= INT32_MAX; c = stream_byte(file))
        number = 10 * number + (c - '0');
    return isspace(c) || (c == '#' && stream_line(file)) ? number : -1;
}

/* A plain bitmap has a digit for each pixel, and a binary one starts each row on a new byte. */
static bool read_bits(Reader *r, Stream *file, int64_t width, bool plain)
{
    const int64_t count = image_sample_count(&r->image);
    if (count / 8 > stream_most_left(file))
        return reader_fail(r, "is truncated: it is too short for %" PRId64 " pixels", count);
    if (!reader_allocate(r))
        return false;
    uint8_t *pixels = r->image.samples;
    int c = 0;
    for (int64_t i = 0; i < count; i++) {
        const int bit = (int)(i % width % 8);
        for (bool more = plain || bit == 0; more; more = plain && isspace(c))
            c = stream_byte(file);
        if (c < 0 || (plain && c != '0' && c != '1'))
            return reader_fail(r, "the PBM data is truncated or corrupt at pixel %" PRId64, i);
        pixels[i] = plain ? c - '0' : c >> (7 - bit) & 1;
    }
    return stream_verify(file, !plain);
}

static bool read_pnm(Reader *r, Stream *file)
{
    enum { BITS, GREY, COLOUR };
    char magic[2];
    stream_read(file, magic, sizeof magic);
    const bool plain = magic[1] <= '3';
    const int kind = (magic[1] - '1') % 3;
    const int64_t width = read_number(file), height = read_number(file);
    const int64_t most = kind == BITS ? 1 : read_number(file);
    if (width < 0 || height < 0 || most < 1 || most > UINT16_MAX)
        return reader_fail(
            r, "the P%cM header is truncated or corrupt: expected a width and a height%s",
            "BGP"[kind], kind == BITS ? "" : ", and a maximum up to 65535");

    FileAxes axes = {.count = 3, .size = {3, width, height}, .component_axis = 0};
    if (kind != COLOUR)
        axes = (FileAxes){2, {width, height}, NO_AXIS, .first_is_unmarked = kind == GREY};
    if (!reader_fit(r, &axes, most > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8))
        return false;
    r->swapped = !plain && !machine_is_big_endian();
    return r->header_only ||
           (kind == BITS ? read_bits(r, file, width, plain)
                         : reader_take_encoded(r, file, plain ? ENCODING_TEXT : ENCODING_RAW));
}

static bool write_pnm(const Writer *w, FILE *to)
{
    const int64_t *size = output_sizes(w->array);
    return fprintf(to, "P%d\n%" PRId64 " %" PRId64 "\n255\n",
                   output_components(w->array) == 1 ? 5 : 6, size[0], size[1]) > 0 &&
           write_raw(w, to);
}

static bool suits(const Writer *w)
{
    const int components = path_has_extension(w->path, ".pgm") ? 1 : 3;
    return output_dim(w->array) == 2 && output_components(w->array) == components &&
           w->array->type == SAMPLE_U8;
}

const Format pnm_format = {
    .recognises = recognises,
    .read = read_pnm,
    .extensions = {".pgm", ".ppm"},
    .write = write_pnm,
    .suits = suits,
    .needs = "PGM and PPM hold 2-D arrays of 1 and of 3 bytes, from `bool` or --type uint8",
};
