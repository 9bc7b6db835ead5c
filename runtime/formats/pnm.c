/* runtime/formats/pnm.c: PGM and PPM pictures, binary or plain, with samples as stored. */
#include "runtime/files/reader.h"
#include "runtime/files/writer.h"

#include <ctype.h>
#include <inttypes.h>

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

bool read_pnm(Reader *r, Stream *file)
{
    char magic[2];
    stream_read(file, magic, sizeof magic);
    const bool plain = magic[1] == '2' || magic[1] == '3',
               grey = magic[1] == '2' || magic[1] == '5';
    const int64_t width = read_number(file), height = read_number(file), most = read_number(file);
    if (width < 0 || height < 0 || most < 1 || most > UINT16_MAX)
        return reader_fail(r,
                           "the %s header is truncated or corrupt: expected a width, a height and "
                           "a maximum up to 65535",
                           grey ? "PGM" : "PPM");

    FileAxes axes = {.count = 3, .size = {3, width, height}, .component_axis = 0};
    if (grey)
        axes = (FileAxes){2, {width, height}, NO_AXIS, .first_is_unmarked = true};
    if (!reader_fit(r, &axes, most > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8))
        return false;
    if (r->header_only)
        return true;
    r->swapped = !plain && !machine_is_big_endian();
    Stream *data = plain ? stream_decode(file, ENCODING_TEXT, r->stored) : file;
    const bool read = data && reader_take_all(r, data, 0);
    if (plain)
        stream_close(data);
    return read;
}

bool write_pnm(const Writer *w, FILE *to)
{
    const int64_t *size = output_sizes(w->array);
    return fprintf(to, "P%d\n%" PRId64 " %" PRId64 "\n255\n",
                   output_components(w->array) == 1 ? 5 : 6, size[0], size[1]) > 0 &&
           write_raw(w, to);
}
