/* runtime/formats/metaimage.c: ITK's MetaImage, as one .mha or as a .mhd and its data. */
#include "runtime/formats/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

enum { MOST_AXES = 10, MOST_NUMBERS = MOST_AXES * MOST_AXES };

/* By SampleType. A MET_LONG has 32 bits too. */
static const char *const element_types[] = {
    "MET_CHAR", "MET_UCHAR",     "MET_SHORT",      "MET_USHORT", "MET_INT",
    "MET_UINT", "MET_LONG_LONG", "MET_ULONG_LONG", "MET_FLOAT",  "MET_DOUBLE"};

typedef enum {
    AXIS_COUNT,
    SIZES,
    CHANNELS,
    STEPS,
    WIDTHS,
    ORIGIN,
    DIRECTIONS,
    SKIP,
    TYPE,
    IS_BINARY,
    IS_BIG_ENDIAN,
    IS_COMPRESSED,
    DATA_FILE,
    FIELD_COUNT
} Field;

static const char *const keys[FIELD_COUNT][4] = {
    [AXIS_COUNT] = {"NDims"},
    [SIZES] = {"DimSize"},
    [CHANNELS] = {"ElementNumberOfChannels"},
    [STEPS] = {"ElementSpacing"},
    [WIDTHS] = {"ElementSize"},
    [ORIGIN] = {"Offset", "Position", "Origin"},
    [DIRECTIONS] = {"TransformMatrix", "Rotation", "Orientation"},
    [SKIP] = {"HeaderSize"},
    [TYPE] = {"ElementType"},
    [IS_BINARY] = {"BinaryData"},
    [IS_BIG_ENDIAN] = {"BinaryDataByteOrderMSB", "ElementByteOrderMSB"},
    [IS_COMPRESSED] = {"CompressedData"},
    [DATA_FILE] = {"ElementDataFile"},
};

typedef struct {
    Reader *r;
    char *text[FIELD_COUNT]; /* NULL if absent */
    int64_t line[FIELD_COUNT];
} Header;

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    const uint8_t *start;
    const size_t count = stream_peek(file, 1024, &start);
    size_t at = 0;
    while (at < count && (isalpha(start[at]) || isspace(start[at])))
        at++;
    return stream_starts_with(file, "ObjectType") ||
           (at < count && start[at] == '=' && memmem(start, count, "NDims", strlen("NDims")));
}

static Field field_named(const char *key)
{
    for (Field field = 0; field < FIELD_COUNT; field++)
        for (const char *const *known = keys[field]; *known; known++)
            if (strcmp(key, *known) == 0)
                return field;
    return FIELD_COUNT;
}

static bool read_fields(Header *h, Stream *file)
{
    for (int64_t number = 1; !h->text[DATA_FILE]; number++) {
        char *line = stream_line(file);
        if (!line)
            return reader_fail(h->r, "is truncated: the header ends before `ElementDataFile`");
        const char *key = trimmed(strsep(&line, "="));
        const Field field = line ? field_named(key) : FIELD_COUNT;
        if (field == FIELD_COUNT)
            continue;
        free(h->text[field]);
        h->line[field] = number;
        if (!(h->text[field] = strdup(trimmed(line))))
            return report_no_memory(h->r->report, h->r->name);
    }
    static const Field needed[] = {AXIS_COUNT, SIZES, TYPE};
    for (int i = 0; i < COUNT_OF(needed); i++)
        if (!h->text[needed[i]])
            return reader_fail(h->r, "the header has no `%s` field", keys[needed[i]][0]);
    return true;
}

static bool refuse_field(const Header *h, Field field, const char *expected)
{
    return reader_fail(h->r, "line %" PRId64 ": cannot read `%s = %.200s`; expected %s",
                       h->line[field], keys[field][0], h->text[field], expected);
}

/* If the field is absent, `numbers` stay as they are. */
static bool parse_numbers(const Header *h, Field field, int count, double *numbers)
{
    const bool whole = field <= CHANNELS || field == SKIP;
    char *text = h->text[field], *end;
    if (!text)
        return true;
    int found = 0;
    for (; found < count; found++, text = end) {
        const double number = numbers[found] = strtod(text, &end);
        if (end == text || !strchr(BLANKS, *end) || !(fabs(number) < 1e18) ||
            (whole && number != floor(number)))
            break;
    }
    char expected[48];
    snprintf(expected, sizeof expected, "%d%s number%s", count, whole ? " whole" : "",
             count == 1 ? "" : "s");
    return (found == count && !*text) || refuse_field(h, field, expected);
}

static bool is_true(const Header *h, Field field)
{
    return h->text[field] && *h->text[field] && strchr("Tt1", *h->text[field]);
}

static bool parse_type(const Header *h, SampleType *type)
{
    const char *name = strcmp(h->text[TYPE], "MET_LONG") == 0    ? "MET_INT"
                       : strcmp(h->text[TYPE], "MET_ULONG") == 0 ? "MET_UINT"
                                                                 : h->text[TYPE];
    for (*type = SAMPLE_I8; *type <= SAMPLE_F64; ++*type)
        if (strcmp(name, element_types[*type]) == 0)
            return true;
    return refuse_field(h, TYPE, "a type such as MET_SHORT or MET_FLOAT");
}

static bool fit_axes(const Header *h, int *count)
{
    double axis_count = 0, sizes[MOST_AXES], channels = 1;
    SampleType type;
    if (!parse_numbers(h, AXIS_COUNT, 1, &axis_count) || !parse_numbers(h, CHANNELS, 1, &channels))
        return false;
    if (axis_count < 1 || axis_count > MOST_AXES)
        return refuse_field(h, AXIS_COUNT, "a dimension from 1 to 10");
    if (channels < 1 || channels > INT32_MAX)
        return refuse_field(h, CHANNELS, "a count above 0");
    *count = (int)axis_count;
    if (!parse_numbers(h, SIZES, *count, sizes) || !parse_type(h, &type))
        return false;
    FileAxes axes = {.count = *count, .bundle = (int)channels};
    for (int axis = 0; axis < *count; axis++)
        axes.size[axis] = (int64_t)sizes[axis];
    return reader_fit_volumes(h->r, axes, *count < MAX_DIM ? *count : MAX_DIM, type);
}

/* The matrix has each axis's direction in turn. */
static bool place(const Header *h, int count)
{
    double steps[MOST_AXES] = {1, 1, 1}, origin[MOST_AXES] = {0}, directions[MOST_NUMBERS] = {0};
    for (int axis = 0; axis < count; axis++)
        directions[axis * count + axis] = 1;
    if (!parse_numbers(h, h->text[STEPS] ? STEPS : WIDTHS, count, steps) ||
        !parse_numbers(h, ORIGIN, count, origin) ||
        !parse_numbers(h, DIRECTIONS, count * count, directions))
        return false;
    Affine affine = AFFINE_IDENTITY;
    for (int world = 0; world < count && world < MAX_DIM; world++) {
        for (int axis = 0; axis < count && axis < MAX_DIM; axis++)
            affine.m[world][axis] = directions[axis * count + world] * steps[axis];
        affine.m[world][MAX_DIM] = origin[world];
    }
    return reader_place(h->r, &affine, SPACE_LPS);
}

static bool take_samples(const Header *h, Stream *file)
{
    Reader *r = h->r;
    const bool is_text = h->text[IS_BINARY] && !is_true(h, IS_BINARY);
    double skip = 0;
    if (!parse_numbers(h, SKIP, 1, &skip))
        return false;
    if (skip == -1 && file->size >= 0 && !is_text && !is_true(h, IS_COMPRESSED))
        skip =
            fmax((double)(file->size - image_sample_count(&r->image) * sample_bytes(r->stored)), 0);
    if (skip < 0)
        return refuse_field(h, SKIP, "a count of bytes, or -1 for raw data in a regular file");
    if ((int64_t)skip > file->position)
        stream_skip(file, (int64_t)skip - file->position);
    r->swapped = !is_text && is_true(h, IS_BIG_ENDIAN) != machine_is_big_endian();
    return reader_take_encoded(r, file,
                               is_true(h, IS_COMPRESSED) ? ENCODING_GZIP
                               : is_text                 ? ENCODING_TEXT
                                                         : ENCODING_RAW);
}

static bool find_samples(const Header *h, Stream *header)
{
    Reader *r = h->r;
    const char *data = h->text[DATA_FILE];
    if (strcasecmp(data, "LOCAL") == 0)
        return take_samples(h, header);
    if (strncmp(data, "LIST", 4) == 0 && strchr(BLANKS, data[4]))
        return refuse_field(h, DATA_FILE, "LOCAL or the name of one file");
    char *path = path_with_ending(r->path, *data == '/' ? 0 : basename(r->path) - r->path, data);
    Stream *file = reader_open_data(r, path);
    const bool taken = file && take_samples(h, file);
    stream_close(file);
    free(path);
    return taken;
}

static bool read_metaimage(Reader *r, Stream *file)
{
    Header h = {.r = r};
    int count;
    const bool read = read_fields(&h, file) && fit_axes(&h, &count) && place(&h, count) &&
                      (r->header_only || find_samples(&h, file));
    for (Field field = 0; field < FIELD_COUNT; field++)
        free(h.text[field]);
    return read;
}

/* ---- Writing ---- */

static void print_grid(FILE *to, const FileGrid *grid)
{
    fprintf(to, "NDims = %d\nDimSize =", grid->count);
    for (int axis = 0; axis < grid->count; axis++)
        fprintf(to, " %" PRId64, grid->size[axis]);
    fputs("\nElementSpacing =", to);
    for (int axis = 0; axis < grid->count; axis++)
        fprintf(to, " %.17g", grid_step(grid, axis));
    fputs("\nOffset =", to);
    for (int world = 0; world < grid->count; world++)
        fprintf(to, " %.17g", world < grid->dim ? grid->affine.m[world][MAX_DIM] : 0);
    fputs("\nTransformMatrix =", to);
    for (int axis = 0; axis < grid->count; axis++)
        for (int world = 0; world < grid->count; world++)
            fprintf(to, " %.17g",
                    axis < grid->dim && world < grid->dim
                        ? grid->affine.m[world][axis] / grid_step(grid, axis)
                        : axis == world);
    fputc('\n', to);
}

static void print_fields(const Writer *w, FILE *to)
{
    const FileGrid grid = writer_grid_for_itk(w, SPACE_LPS);
    if (grid.unit && grid.unit != 1)
        writer_warn(w, "its lengths are in %s, but MetaImage cannot say so", unit_name(grid.unit));
    fputs("ObjectType = Image\n", to);
    print_grid(to, &grid);
    fprintf(to,
            "BinaryData = True\nBinaryDataByteOrderMSB = %s\nElementNumberOfChannels = %" PRId64
            "\nElementType = %s\nElementDataFile = ",
            machine_is_big_endian() ? "True" : "False", output_components(w->array),
            element_types[w->array->type]);
}

static bool write_mha(const Writer *w, FILE *to)
{
    print_fields(w, to);
    return fputs("LOCAL\n", to) >= 0 && write_raw(w, to);
}

static bool write_mhd(const Writer *w, FILE *to)
{
    print_fields(w, to);
    /* The ./ keeps a name that starts with a blank or with LIST from meaning anything else. */
    const char *name = basename(w->path);
    return fprintf(to, "./%.*s.raw\n", (int)(strlen(name) - strlen(".mhd")), name) > 0;
}

static bool suits_mha(const Writer *w)
{
    return output_dim(w->array) >= 1 && output_dim(w->array) < MOST_AXES &&
           output_components(w->array) >= 1;
}

static bool suits_mhd(const Writer *w)
{
    return suits_mha(w) && !strpbrk(basename(w->path), "\r\n%");
}

#define NEEDS "MetaImage holds 1 to 9 axes, and at least 1 component"

const Format mha_format = {
    .recognises = recognises,
    .read = read_metaimage,
    .extensions = {".mha"},
    .write = write_mha,
    .suits = suits_mha,
    .needs = NEEDS,
    .ends_raw = true,
    .is_oriented = true,
};

const Format mhd_format = {
    .extensions = {".mhd"},
    .write = write_mhd,
    .suits = suits_mhd,
    .needs = NEEDS ", and a .mhd needs a name with no line break or %",
    .is_detached = true,
    .is_oriented = true,
};
