/* runtime/files/decode.c: streams that decode another: gzip, bzip2, hexadecimal and numbers. */
#include "runtime/files/number.h"
#include "runtime/files/stream.h"

#include <bzlib.h>
#include <ctype.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    Stream stream;
    z_stream gzip;
    bz_stream bzip2;
    bool in_member; /* compressed data can be several members, each with its checksum */
    SampleType type;
    int64_t numbers; /* read so far */
    bool has_commas; /* between those numbers */
} Decoder;

static const char *compression_name(const Stream *s)
{
    return s->encoding == ENCODING_GZIP ? "gzip" : "bzip2";
}

static bool begin_member(Decoder *d)
{
    Stream *s = &d->stream;
    const bool gzip = s->encoding == ENCODING_GZIP;
    /* After the first member, whatever is not another is padding. */
    if (s->source->position > s->source_start &&
        !stream_starts_with(s->source, gzip ? "\x1f\x8b" : "BZh"))
        return false;
    enum { GZIP_OR_ZLIB_HEADER = 32 };
    d->in_member = gzip ? inflateInit2(&d->gzip, MAX_WBITS + GZIP_OR_ZLIB_HEADER) == Z_OK
                        : BZ2_bzDecompressInit(&d->bzip2, 0, 0) == BZ_OK;
    return d->in_member || report_no_memory(s->report, s->name);
}

static void end_member(Stream *s)
{
    Decoder *d = (Decoder *)s;
    if (d->in_member && s->encoding == ENCODING_GZIP)
        inflateEnd(&d->gzip);
    else if (d->in_member)
        BZ2_bzDecompressEnd(&d->bzip2);
    d->in_member = false;
}

typedef enum { STEP_MORE, STEP_END, STEP_CORRUPT, STEP_NO_MEMORY } Step;

/* Each leaves in `in` and `out` how much of them it did not use. */
static Step step_gzip(z_stream *z, const uint8_t *from, unsigned *in, uint8_t *to, unsigned *out)
{
    z->next_in = from;
    z->avail_in = *in;
    z->next_out = to;
    z->avail_out = *out;
    const int status = inflate(z, Z_NO_FLUSH);
    *in = z->avail_in;
    *out = z->avail_out;
    if (status == Z_OK || status == Z_BUF_ERROR)
        return STEP_MORE;
    return status == Z_STREAM_END  ? STEP_END
           : status == Z_MEM_ERROR ? STEP_NO_MEMORY
                                   : STEP_CORRUPT;
}

static Step step_bzip2(bz_stream *z, const uint8_t *from, unsigned *in, uint8_t *to, unsigned *out)
{
    z->next_in = (char *)from;
    z->avail_in = *in;
    z->next_out = (char *)to;
    z->avail_out = *out;
    const int status = BZ2_bzDecompress(z);
    *in = z->avail_in;
    *out = z->avail_out;
    if (status == BZ_OK)
        return STEP_MORE;
    return status == BZ_STREAM_END  ? STEP_END
           : status == BZ_MEM_ERROR ? STEP_NO_MEMORY
                                    : STEP_CORRUPT;
}

/* One step within a member, which may give nothing. */
static size_t decompress_some(Decoder *d, uint8_t *to, size_t room)
{
    Stream *s = &d->stream;
    const uint8_t *from;
    const unsigned had = (unsigned)stream_peek(s->source, 1, &from);
    const unsigned space = room < INT32_MAX ? (unsigned)room : INT32_MAX;
    unsigned in = had, out = space;
    const Step step = s->encoding == ENCODING_GZIP ? step_gzip(&d->gzip, from, &in, to, &out)
                                                   : step_bzip2(&d->bzip2, from, &in, to, &out);
    stream_skip(s->source, had - in);
    if (step == STEP_END)
        end_member(s);
    else if (step == STEP_NO_MEMORY)
        report_error(s->report, s->name, "out of memory");
    else if (step == STEP_CORRUPT)
        report_error(s->report, s->name, "the %s data is corrupt, at or before byte %" PRId64,
                     compression_name(s), s->source->position);
    else if (had == 0 && out == space)
        report_error(s->report, s->name,
                     "the %s data is truncated or corrupt: it breaks off at byte %" PRId64,
                     compression_name(s), s->source->position);
    return space - out;
}

static size_t produce_decompressed(Stream *s, uint8_t *to, size_t room)
{
    Decoder *d = (Decoder *)s;
    size_t count = 0;
    while (count == 0 && !s->report->error && (d->in_member || begin_member(d)))
        count = decompress_some(d, to, room);
    return count;
}

static bool separates_numbers(int c)
{
    return isspace(c) || c == ',';
}

static int next_hex_digit(Stream *source)
{
    int c;
    do
        c = stream_byte(source);
    while (isspace(c));
    if (isxdigit(c))
        return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
    if (c >= 0)
        report_error(source->report, source->name, "byte %" PRId64 " is not a hexadecimal digit",
                     source->position);
    return -1;
}

/* Hexadecimal and text give one item a call, so as never to look past the last sample. */
static size_t produce_from_hex(Stream *s, uint8_t *to, size_t room)
{
    (void)room;
    const int high = next_hex_digit(s->source), low = next_hex_digit(s->source);
    if (high < 0 || low < 0)
        return 0;
    *to = (uint8_t)(high << 4 | low);
    return 1;
}

static int first_of_word(Stream *source)
{
    int c;
    do
        c = stream_byte(source);
    while (separates_numbers(c));
    return c;
}

static size_t produce_from_text(Stream *s, uint8_t *to, size_t room)
{
    (void)room;
    Decoder *d = (Decoder *)s;
    char word[512]; /* the largest double, written out in full, has 309 digits */
    size_t length = 0;
    int c = first_of_word(s->source);
    for (; c >= 0 && !separates_numbers(c) && length < sizeof word - 1; c = stream_byte(s->source))
        word[length++] = (char)(isprint(c) ? c : '?');
    word[length] = '\0';
    if (length == 0)
        return 0;
    d->numbers++;
    d->has_commas |= c == ',';
    if (length == sizeof word - 1 || number_parse(word, d->type, to) != NUMBER_EXACT) {
        report_error(s->report, s->name, "sample %" PRId64 " is `%.40s`, which is not a valid %s",
                     d->numbers, word, sample_type_name(d->type));
        return 0;
    }
    return sample_bytes(d->type);
}

static bool is_from_regular_file(const Stream *s)
{
    return s->source ? is_from_regular_file(s->source) : s->size >= 0;
}

/* A last line break or a remark is no data. Nothing waits for a pipe to end. */
static bool has_surplus(Stream *s)
{
    const uint8_t *more;
    if (s->encoding == ENCODING_TEXT || s->encoding == ENCODING_HEX) {
        const bool can_look = s->source->start < s->source->end || is_from_regular_file(s);
        const int c = can_look ? first_of_word(s->source) : -1;
        return s->encoding == ENCODING_HEX ? isxdigit(c) : isdigit(c) || c == '-';
    }
    while (s->source && s->start == s->end && ((Decoder *)s)->in_member && !s->report->error) {
        s->start = 0;
        s->end = decompress_some((Decoder *)s, s->buffer, STREAM_BUFFER);
    }
    const size_t count = stream_peek(s, is_from_regular_file(s) ? 3 : 0, &more);
    return count > 2 || (count > 0 && (more[count - 1] != '\n' || !isspace(more[0])));
}

bool stream_verify(Stream *s, bool should_be_last)
{
    const bool is_doubtful = should_be_last && has_surplus(s);
    if (is_doubtful && s->source && ((Decoder *)s)->has_commas)
        return report_fail(s->report, s->name,
                           "has more numbers than its sizes call for; if its commas are decimal "
                           "marks, write points instead");
    for (Stream *layer = s; layer->source; layer = layer->source) {
        layer->start = layer->end = 0;
        while (((Decoder *)layer)->in_member && !s->report->error)
            decompress_some((Decoder *)layer, layer->buffer, STREAM_BUFFER);
    }
    if (is_doubtful && !s->report->error)
        report_warn(s->report, s->name,
                    "has more data than its header calls for; if its type or sizes are wrong, or "
                    "it was copied as text, its samples are misread");
    return !s->report->error;
}

Stream *stream_decode(Stream *source, Encoding encoding, SampleType type)
{
    Decoder *d = calloc(1, sizeof *d);
    if (!d) {
        report_error(source->report, source->name, "out of memory");
        return NULL;
    }
    d->type = type;
    Stream *s = &d->stream;
    s->name = source->name;
    s->report = source->report;
    s->produce = encoding == ENCODING_HEX    ? produce_from_hex
                 : encoding == ENCODING_TEXT ? produce_from_text
                                             : produce_decompressed;
    s->release = end_member;
    s->size = -1;
    s->encoding = encoding;
    s->source = source;
    s->source_start = source->position;
    return s;
}

bool stream_suits_whole_inflation(const Stream *s, size_t count)
{
    enum { SPARE_BYTES = 16 << 20 };
    return s->encoding == ENCODING_GZIP && s->source->size > s->source_start &&
           (size_t)(s->source->size - s->source_start) <= SPARE_BYTES + count / 4;
}

/* MetaImage has zlib's wrapping in place of gzip's. */
static bool inflate_members(const uint8_t *from, size_t in, uint8_t *to, size_t out)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t used, made;
    while (inflater && in > 0 &&
           (*from == 0x1f ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
               inflater, from, in, to, out, &used, &made) == LIBDEFLATE_SUCCESS) {
        from += used;
        in -= used;
        to += made;
        out -= made;
    }
    libdeflate_free_decompressor(inflater);
    return out == 0 && (in == 0 || *from != 0x1f);
}

bool stream_inflate_whole(const Stream *s, void *to, size_t count)
{
    /* Read, not mapped: a mapped file that shrinks under us would be a crash. */
    const size_t size = (size_t)(s->source->size - s->source_start);
    uint8_t *packed = samples_allocate(size);
    size_t done = 0;
    for (ssize_t more = 1; packed && done < size && more > 0; done += more > 0 ? (size_t)more : 0)
        more = pread(s->source->fd, packed + done, size - done, s->source_start + (off_t)done);
    const bool whole = packed && inflate_members(packed, done, to, count);
    free(packed);
    return whole;
}
