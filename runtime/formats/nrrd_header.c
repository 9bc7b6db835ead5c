/* runtime/formats/nrrd_header.c: the text at the start of a NRRD file.
 *
 * Teem parses the fields, but we feed it one at a time, having checked the numbers: on its own it
 * takes `1,5` for 1, refuses harmless things such as a repeated field, and cannot name a line.
 * Told to keep no messages, as here, it touches no global state and so needs no lock. */
#include "runtime/files/number.h"
#include "runtime/formats/nrrd.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

typedef struct {
    Reader *r;
    NrrdHeader *header;
    char *text[NRRD_FIELD_MAX + 1]; /* by field; NULL if absent */
    int line[NRRD_FIELD_MAX + 1];
} Fields;

typedef enum { WORDS, COUNTS, REALS, VECTORS } Syntax;

/* The fields that matter, each after those that Teem needs in order to parse it. */
static const struct {
    int field;
    Syntax syntax;
    bool per_axis, required;
    const char *expected;
} rules[] = {
    {nrrdField_type, WORDS, false, true, "a sample type such as `short` or `float`"},
    {nrrdField_dimension, COUNTS, false, true, "a whole number from 1 to 16"},
    {nrrdField_sizes, COUNTS, true, true, "a whole number above 0 for each axis"},
    {nrrdField_encoding, WORDS, false, true, "raw, ascii, hex, gzip or bzip2"},
    {nrrdField_endian, WORDS, false, false, "little or big"},
    {nrrdField_kinds, WORDS, true, false, "a kind such as `domain` or `vector` for each axis"},
    {nrrdField_centers, WORDS, true, false, "cell, node or ??? for each axis"},
    {nrrdField_space, WORDS, false, false, "a space such as RAS or left-posterior-superior"},
    {nrrdField_space_dimension, COUNTS, false, false, "a whole number from 1 to 8"},
    {nrrdField_space_directions, VECTORS, false, false,
     "`none` or a vector such as (1.5,0,0) for each axis, as long as the `space` or `space "
     "dimension` says"},
    {nrrdField_space_origin, VECTORS, false, false,
     "one vector such as (1.5,0,0), as long as the `space` or `space dimension` says"},
    {nrrdField_spacings, REALS, true, false,
     "a number other than 0, such as 1.5, or nan, for each axis"},
    {nrrdField_axis_mins, REALS, true, false, "a number such as 1.5, or nan, for each axis"},
    {nrrdField_axis_maxs, REALS, true, false, "a number such as 1.5, or nan, for each axis"},
};

static bool starts_list(const char *text)
{
    return strncmp(text, "LIST", 4) == 0 && text[4 + strspn(text + 4, BLANKS "0123456789")] == '\0';
}

static bool record_line(Fields *f, char *line, int number)
{
    char *colon = strchr(line, ':');
    if (line[0] == '#' || (colon && colon[1] == '='))
        return true;
    const bool is_pair = strstr(line, ":=") != NULL; /* a key may hold a colon */
    if (colon)
        *colon = '\0';
    const int field = colon ? airEnumVal(nrrdField, trimmed(line)) : nrrdField_unknown;
    if (is_pair && (field == nrrdField_unknown || colon[1] != ' '))
        return true;
    if (field == nrrdField_unknown)
        return reader_fail(f->r,
                           "line %d: `%.40s` is not a NRRD field; the header is "
                           "mistyped or truncated, or lacks the empty line at its end",
                           number, line);

    const char *text = trimmed(colon + 1);
    if (f->text[field])
        return strcmp(f->text[field], text) == 0 ||
               reader_fail(f->r, "line %d: `%s` was given differently on line %d", number,
                           airEnumStr(nrrdField, field), f->line[field]);
    f->text[field] = strdup(text);
    f->line[field] = number;
    f->header->is_list = field == nrrdField_data_file && starts_list(text);
    return f->text[field] || report_no_memory(f->r->report, f->r->name);
}

static bool record_lines(Fields *f, Stream *file)
{
    char *line = stream_line(file);
    if (!line || strlen(trimmed(line)) != 8 || strncmp(line, "NRRD000", 7) != 0 || line[7] < '1' ||
        line[7] > '6')
        return reader_fail(
            f->r, "line 1: the header is truncated, or of an unknown version of the NRRD format");
    for (int number = 2; !f->header->is_list && (line = stream_line(file)); number++) {
        line = trimmed(line);
        if (!*line)
            return true;
        if (!record_line(f, line, number))
            return false;
    }
    return f->text[nrrdField_data_file] ||
           reader_fail(f->r,
                       "is truncated: the header ends with neither samples nor a `data file`");
}

/* How many words `text` has; -1 if one is not what the syntax calls for. */
static int count_words(const char *text, Syntax syntax)
{
    const char *separators = syntax == VECTORS ? BLANKS "()," : BLANKS;
    int count = 0;
    for (; *(text += strspn(text, separators)); count++) {
        const size_t length = strcspn(text, separators);
        char *end;
        (void)strtod(text, &end);
        const bool is_none = syntax == VECTORS && length == 4 && strncmp(text, "none", 4) == 0;
        if (syntax == COUNTS && (length > 18 || strspn(text, "0123456789") != length))
            return -1;
        if (syntax != WORDS && end != text + length && !is_none)
            return -1;
        text += length;
    }
    return count;
}

static bool refuse_field(Fields *f, int field, const char *expected)
{
    return reader_fail(f->r, "line %d: cannot read `%s: %.200s`; expected %s", f->line[field],
                       airEnumStr(nrrdField, field), f->text[field], expected);
}

/* A named space has its dimension, and directions override the older ways to place axes. */
static bool is_overridden(const Fields *f, int rule)
{
    if (rules[rule].field == nrrdField_space_dimension)
        return f->header->nrrd->spaceDim > 0;
    return rules[rule].syntax == REALS && f->text[nrrdField_space_directions];
}

static bool parse_fields(Fields *f, NrrdIoState *io)
{
    Nrrd *nrrd = f->header->nrrd;
    for (int i = 0; i < COUNT_OF(rules); i++) {
        const int field = rules[i].field;
        char *text = f->text[field];
        if (!text && rules[i].required)
            return reader_fail(f->r, "the header has no `%s` field", airEnumStr(nrrdField, field));
        if (!text || is_overridden(f, i))
            continue;
        for (char *c = text; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        const int words = count_words(text, rules[i].syntax);
        const int wanted = rules[i].per_axis                              ? (int)nrrd->dim
                           : field == nrrdField_space_origin && words > 1 ? (int)nrrd->spaceDim
                           : rules[i].syntax == COUNTS                    ? 1
                                                                          : words;
        io->line = text;
        io->pos = 0;
        const bool parsed =
            words > 0 && words == wanted && !nrrdFieldInfoParse[field](NULL, nrrd, io, AIR_FALSE);
        io->line = NULL;
        if (!parsed)
            return refuse_field(f, field, rules[i].expected);
    }
    return true;
}

static bool parse_skip(Fields *f, int field, int64_t least, int64_t *skip)
{
    const char *text = f->text[field];
    return !text || (number_parse(text, SAMPLE_I64, skip) == NUMBER_EXACT && *skip >= least) ||
           refuse_field(f, field, least < 0 ? "a count of bytes, or -1" : "a count of lines");
}

static bool parse_storage(Fields *f, const NrrdIoState *io)
{
    const NrrdEncoding *const encodings[] = {[ENCODING_RAW] = nrrdEncodingRaw,
                                             [ENCODING_GZIP] = nrrdEncodingGzip,
                                             [ENCODING_BZIP2] = nrrdEncodingBzip2,
                                             [ENCODING_HEX] = nrrdEncodingHex,
                                             [ENCODING_TEXT] = nrrdEncodingAscii};
    NrrdHeader *header = f->header;
    while (encodings[header->encoding] != io->encoding)
        if (header->encoding++ == ENCODING_TEXT)
            return refuse_field(f, nrrdField_encoding, "raw, ascii, hex, gzip or bzip2");

    const int type = header->nrrd->type;
    if (type != nrrdTypeBlock && nrrdTypeSize[type] > 1 && header->encoding != ENCODING_TEXT) {
        if (!f->text[nrrdField_endian])
            return reader_fail(
                f->r,
                "the header has no `endian` field, so the byte order of its samples is unknown");
        header->swapped = (io->endian == airEndianBig) != machine_is_big_endian();
    }
    return parse_skip(f, nrrdField_line_skip, 0, &header->line_skip) &&
           parse_skip(f, nrrdField_byte_skip, -1, &header->byte_skip);
}

static bool is_identity(const char *text, unsigned dim)
{
    unsigned count = 0;
    for (char *end; *(text += strspn(text, BLANKS "(),")); text = end, count++)
        if (strtod(text, &end) != (count % (dim + 1) == 0) || end == text)
            return false;
    return count == dim * dim;
}

/* Neither is applied, so neither is worth refusing a file for. */
static void note_frame_and_unit(const Fields *f)
{
    Nrrd *nrrd = f->header->nrrd;
    const char *frame = f->text[nrrdField_measurement_frame];
    if (frame && !is_identity(frame, nrrd->spaceDim))
        nrrd->measurementFrame[0][0] = 0; /* all that matters is that it is no identity */
    char *units = f->text[nrrd->spaceDim ? nrrdField_space_units : nrrdField_units];
    const char *first = units ? strtok_r(units, BLANKS "\"", &units) : NULL;
    f->r->image.placement.unit = first ? unit_named(first) : 0;
}

bool nrrd_header_read(Reader *r, Stream *file, NrrdHeader *header)
{
    Fields f = {.r = r, .header = header};
    NrrdIoState *io = nrrdIoStateNew();
    header->nrrd = nrrdNew();
    const bool read = io && header->nrrd
                          ? record_lines(&f, file) && parse_fields(&f, io) && parse_storage(&f, io)
                          : report_no_memory(r->report, r->name);
    if (read)
        note_frame_and_unit(&f);
    header->data_file = f.text[nrrdField_data_file];
    header->data_file_line = f.line[nrrdField_data_file];
    for (int field = 0; field < COUNT_OF(f.text); field++)
        if (field != nrrdField_data_file)
            free(f.text[field]);
    if (io)
        nrrdIoStateNix(io);
    return read;
}

void nrrd_header_clear(NrrdHeader *header)
{
    nrrdNix(header->nrrd);
    free(header->data_file);
}
