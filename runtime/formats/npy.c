/* runtime/formats/npy.c: NumPy's arrays. `array[i, j, k]` lies at (i, j, k), and the last axes are
 * the components. */
#include "runtime/formats/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

/* NumPy's own limit on the length of a header. */
enum { MOST_HEADER_BYTES = 10000, ALIGNMENT = 64 };

/* By SampleType. */
static const char *const codes[] = {"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"};

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    return stream_starts_with(file, MAGIC);
}

static bool read_header(Reader *r, Stream *file, char text[MOST_HEADER_BYTES + 1])
{
    stream_skip(file, strlen(MAGIC));
    const int length_bytes = stream_byte(file) > 1 ? 4 : 2;
    stream_byte(file);
    uint8_t little[4] = {0};
    const bool has_length = stream_read(file, little, length_bytes) == (size_t)length_bytes;
    const size_t length = little[0] | little[1] << 8;
    if (length > MOST_HEADER_BYTES || little[2] || little[3])
        return reader_fail(r, "is corrupt: its header is over %d bytes long", MOST_HEADER_BYTES);
    text[length] = '\0';
    return (has_length && stream_read(file, text, length) == length) ||
           reader_fail(r, "is truncated: it ends within its header");
}

/* The header is a dictionary, as Python prints one. Gives "" for a key that it lacks. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key) + (found[strlen(key)] != '\0');
    return found + strspn(found, " :");
}

static bool parse_type(Reader *r, const char *text, SampleType *type)
{
    if (*text == '[')
        return reader_fail(r, "holds records; save one field as a plain array of numbers");
    if (!*text || !strchr("'\"", *text) || !text[1] || !strchr("<>|=", text[1]))
        return reader_fail(r, "is corrupt: its header has no `descr`");
    r->swapped = text[1] == (machine_is_big_endian() ? '<' : '>');
    const char *code = text + 2;
    const int length = (int)strcspn(code, "'\"");
    for (*type = SAMPLE_I8; length == 2 && *type <= SAMPLE_F64; ++*type)
        if (strncmp(strncmp(code, "b1", 2) == 0 ? "u1" : code, codes[*type], 2) == 0)
            return true;
    if (*code == 'O')
        return reader_fail(r, "holds Python objects, which are never unpickled; save numbers");
    if (*code == 'c')
        return reader_fail(r, "its samples are complex; save their magnitude, or each part");
    return reader_fail(r,
                       "its dtype `%.*s` cannot be read; save it as integers, float32 or float64",
                       length < 20 ? length : 20, code);
}

static bool parse_shape(Reader *r, const char *text, FileAxes *axes)
{
    const bool opens = *text == '(';
    for (text += opens; opens && isdigit((unsigned char)*text) && axes->count < MAX_FILE_AXES;) {
        char *end;
        axes->size[axes->count++] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    return (opens && *text == ')') ||
           reader_fail(r, "is corrupt: its header has no `shape` of up to %d sizes", MAX_FILE_AXES);
}

/* The elements are on the first axis, as Python lists them. */
static bool fit_sequence(Reader *r, const FileAxes *axes, SampleType type)
{
    int64_t width = 1;
    for (int axis = 1; axis < axes->count; axis++)
        if (__builtin_mul_overflow(width, axes->size[axis], &width))
            width = INT64_MAX;
    if (axes->count == 0 || width != r->type->width)
        return reader_fail(r, "has the shape (%s), but %s needs (N x %d): a row for each element",
                           sizes_text(axes->size, axes->count).text, r->type->spelling,
                           r->type->width);
    return axes->size[0] == 0 ||
           reader_fit(r, &(FileAxes){2, {width, axes->size[0]}, .bundle = 1}, type);
}

static int spatial_axes(const Reader *r, const FileAxes *axes)
{
    const int wanted = r->type->image_dim, most = axes->count < MAX_DIM ? axes->count : MAX_DIM;
    const bool has_components = r->type->width != 1 && wanted != ANY_SIZE;
    return has_components && wanted < axes->count && axes->size[most - 1] != 1 ? wanted : most;
}

static bool read_npy(Reader *r, Stream *file)
{
    char header[MOST_HEADER_BYTES + 1];
    FileAxes axes = {0};
    SampleType type;
    if (!read_header(r, file, header) || !parse_type(r, value_of(header, "descr"), &type) ||
        !parse_shape(r, value_of(header, "shape"), &axes))
        return false;
    const char order = *value_of(header, "fortran_order");
    if (order != 'T' && order != 'F')
        return reader_fail(r, "is corrupt: its header has no `fortran_order`");
    const int dim = r->as_sequence ? 1 : spatial_axes(r, &axes);
    if (!(r->as_sequence ? fit_sequence(r, &axes, type) : reader_fit_volumes(r, axes, dim, type)))
        return false;
    if (r->header_only || axes.size[0] == 0)
        return true;

    r->image.placement.volumes = 0;
    if (order == 'F') {
        r->reversal = (Reversal){.count = dim, .bundle = r->image.components};
        memcpy(r->reversal.size, axes.size, sizeof axes.size);
    } else if (r->as_sequence) {
        r->reversal = (Reversal){.count = axes.count, .bundle = 1};
        for (int axis = 0; axis < axes.count; axis++)
            r->reversal.size[axis] = axes.size[axes.count - 1 - axis];
    }
    return reader_take_all(r, file, 0);
}

/* ---- Writing ---- */

/* A list is in C's order as it lies. A grid has its first axis fastest, which is Fortran's. */
static bool write_npy(const Writer *w, FILE *to)
{
    const OutputArray *array = w->array;
    const bool fortran = output_dim(array) > 1;
    const bool of_bools =
        array->type == SAMPLE_U8 && array->declared && array->declared->item == TY_BOOL;
    int64_t shape[2 * OUTPUT_MAX_AXES];
    memcpy(shape, output_sizes(array), output_dim(array) * sizeof *shape);
    const int rank = output_dim(array) + output_shape(array, shape + output_dim(array));

    char header[1024];
    int length = sprintf(header, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                         machine_is_big_endian() ? '>' : '<', of_bools ? "b1" : codes[array->type],
                         fortran ? "True" : "False");
    for (int axis = 0; axis < rank; axis++)
        length += sprintf(header + length, "%" PRId64 ", ", shape[axis]);
    length += sprintf(header + length, "), }");
    const int lead = sizeof MAGIC - 1 + 4,
              padded = (lead + length) / ALIGNMENT * ALIGNMENT + ALIGNMENT - lead;
    fprintf(to, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1, header);
    return fortran ? write_planes(w, to, true) : write_raw(w, to);
}

const Format npy_format = {
    .recognises = recognises,
    .read = read_npy,
    .extensions = {".npy"},
    .write = write_npy,
    .may_be_empty = true,
};
