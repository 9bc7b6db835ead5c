/* runtime/formats/tck.c: MRtrix's tracts, in millimetres and RAS. A point of NaNs ends a tract,
 * and one of infinities the file. */
#include "runtime/files/figures.h"
#include "runtime/files/number.h"
#include "runtime/formats/format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAGIC "mrtrix tracks"

typedef struct {
    int64_t offset, count;
} Header;

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    return stream_starts_with(file, MAGIC);
}

static bool parse_datatype(Reader *r, const char *text)
{
    static const char *const names[] = {"Float32LE", "Float32BE", "Float64LE", "Float64BE"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        r->stored = i < 2 ? SAMPLE_F32 : SAMPLE_F64;
        r->swapped = i % 2 != machine_is_big_endian();
        if (strcasecmp(text, names[i]) == 0)
            return true;
    }
    return reader_fail(r, "cannot read `datatype: %.40s`; expected one such as Float32LE", text);
}

static bool read_header(Reader *r, Stream *file, Header *header)
{
    bool has_type = false;
    for (char *line; (line = stream_line(file));) {
        const char *key = trimmed(strsep(&line, ":")), *value = line ? trimmed(line) : "";
        if (strcmp(key, "END") == 0)
            return (has_type && header->offset >= file->position) ||
                   reader_fail(r, "is corrupt: its header needs a `datatype`, and a `file: . "
                                  "OFFSET` that lies after it");
        if (strcmp(key, "datatype") == 0 && !(has_type = parse_datatype(r, value)))
            return false;
        if (strcmp(key, "file") == 0 && *value == '.')
            number_parse(value + 1, SAMPLE_I64, &header->offset);
        if (strcmp(key, "count") == 0)
            number_parse(value, SAMPLE_I64, &header->count);
    }
    return reader_fail(r, "is truncated: its header has no END");
}

/* A vec4 gets the number of its tract too. */
static bool read_points(Reader *r, Stream *file, int64_t *tracts)
{
    const size_t bytes = (size_t)MAX_DIM * sample_bytes(r->stored);
    for (char stored[MAX_DIM * sizeof(double)]; stream_read(file, stored, bytes) == bytes;) {
        double point[] = {0, 0, 0, (double)*tracts};
        for (int world = 0; world < MAX_DIM; world++)
            point[world] = reader_number(r, r->stored, stored + world * sample_bytes(r->stored));
        if (isinf(point[0]))
            return true;
        if (isnan(point[0]))
            ++*tracts;
        else if (!reader_append(r, point))
            return false;
    }
    return reader_fail(r, "is truncated: it breaks off after %" PRId64 " tracts", *tracts);
}

static bool read_tck(Reader *r, Stream *file)
{
    Header header = {.count = -1};
    int64_t tracts = 0;
    if (!reader_fit_points(r, true) || !read_header(r, file, &header))
        return false;
    r->image.space = SPACE_RAS;
    r->image.placement.unit = 1;
    stream_skip(file, header.offset - file->position);
    if (!read_points(r, file, &tracts))
        return false;
    if (header.count >= 0 && header.count != tracts)
        reader_warn(r, "has %" PRId64 " tracts, but its header counts %" PRId64, tracts,
                    header.count);
    return stream_verify(file, false);
}

/* ---- Writing ---- */

static bool write_tck(const Writer *w, FILE *to)
{
    enum { HEADER_BYTES = 128 };
    if (!check_tracts(w))
        return false;
    char header[HEADER_BYTES] = "";
    snprintf(header, sizeof header,
             MAGIC "\ncount: %" PRId64 "\ndatatype: Float32LE\nfile: . %d\nEND\n",
             filled_line_count(w->array), HEADER_BYTES);
    fwrite(header, 1, sizeof header, to);
    for (int64_t i = 0, lines = line_count(w->array); i < lines; i++) {
        const Line line = line_at(w->array, i);
        for (int64_t at = 0; at < line.count; at++)
            put_point(to, point_in_ras(w, line.first + at), SAMPLE_F32, false);
        if (line.count > 0)
            put_point(to, (Point){{NAN, NAN, NAN}}, SAMPLE_F32, false);
    }
    put_point(to, (Point){{INFINITY, INFINITY, INFINITY}}, SAMPLE_F32, false);
    return true;
}

const Format tck_format = {
    .recognises = recognises,
    .read = read_tck,
    .extensions = {".tck"},
    .write = write_tck,
    .suits = holds_lines,
    .needs = "tracts are sequences of positions, such as a `vec3[]` for each strand",
    .holds_sequences = true,
    .may_be_empty = true,
};
