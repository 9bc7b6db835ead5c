/* runtime/formats/ply.c: PLY. Its vertices are read; points or triangles are written. */
#include "runtime/files/figures.h"
#include "runtime/files/number.h"
#include "runtime/formats/format.h"

#include <inttypes.h>
#include <string.h>

#define BLANKS " \t"

enum { MOST_PROPERTIES = 256, MOST_ELEMENTS = 8 };

/* By SampleType. PLY has no integers of 64 bits. */
static const char *const type_names[][2] = {
    {"char", "int8"},     {"uchar", "uint8"},   {"short", "int16"}, {"ushort", "uint16"},
    {"int", "int32"},     {"uint", "uint32"},   {"double", ""},     {"double", ""},
    {"float", "float32"}, {"double", "float64"}};

typedef struct {
    SampleType type, length_type;
    bool is_list;
    int world; /* which of x, y and z it is; otherwise MAX_DIM */
} Property;

typedef struct {
    int64_t count;
    int first, end; /* of its properties */
} Element;

/* The elements up to the vertices, which are the last of them. */
typedef struct {
    Reader *r;
    int64_t line;
    bool has_format, is_text, has_vertices, is_past_vertices;
    int element_count, property_count;
    Element elements[MOST_ELEMENTS];
    Property properties[MOST_PROPERTIES];
} Header;

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    const uint8_t *start;
    const size_t count = stream_peek(file, 1024, &start);
    return stream_starts_with(file, "ply") && memmem(start, count, "format ", strlen("format "));
}

static const char *next_word(char **rest)
{
    const char *word = strtok_r(*rest, BLANKS, rest);
    return word ? word : "";
}

static bool parse_type(const char *name, SampleType *type)
{
    for (int i = SAMPLE_F64; *name && i >= 0; i--) {
        *type = (SampleType)i;
        if (strcmp(name, type_names[i][0]) == 0 || strcmp(name, type_names[i][1]) == 0)
            return true;
    }
    return false;
}

static bool parse_format(Header *h, const char *name)
{
    const bool is_big = strcmp(name, "binary_big_endian") == 0;
    h->is_text = strcmp(name, "ascii") == 0;
    h->r->swapped = !h->is_text && is_big != machine_is_big_endian();
    return h->has_format = h->is_text || is_big || strcmp(name, "binary_little_endian") == 0;
}

static bool parse_element(Header *h, char *rest)
{
    h->is_past_vertices = h->has_vertices;
    if (h->is_past_vertices || h->element_count == MOST_ELEMENTS)
        return h->is_past_vertices;
    Element *element = &h->elements[h->element_count++];
    element->first = element->end = h->property_count;
    h->has_vertices = strcmp(next_word(&rest), "vertex") == 0;
    return number_parse(next_word(&rest), SAMPLE_I64, &element->count) == NUMBER_EXACT &&
           element->count >= 0;
}

static bool parse_property(Header *h, char *rest)
{
    if (h->is_past_vertices || h->element_count == 0 || h->property_count == MOST_PROPERTIES)
        return h->is_past_vertices;
    Property *property = &h->properties[h->property_count];
    h->elements[h->element_count - 1].end = ++h->property_count;
    const char *type = next_word(&rest);
    property->is_list = strcmp(type, "list") == 0;
    if (property->is_list && !parse_type(next_word(&rest), &property->length_type))
        return false;
    if (!parse_type(property->is_list ? next_word(&rest) : type, &property->type))
        return false;
    const char *name = next_word(&rest);
    const bool is_coordinate = !property->is_list && strlen(name) == 1 && strchr("xyz", *name);
    property->world = is_coordinate ? *name - 'x' : MAX_DIM;
    return true;
}

static bool parse_line(Header *h, const char *keyword, char *rest)
{
    if (strcmp(keyword, "format") == 0)
        return parse_format(h, next_word(&rest));
    if (strcmp(keyword, "element") == 0)
        return parse_element(h, rest);
    if (strcmp(keyword, "property") == 0)
        return parse_property(h, rest);
    if (strstr(rest, "SPACE=RAS") || strstr(rest, "SPACE=LPS"))
        h->r->image.space = strstr(rest, "SPACE=RAS") ? SPACE_RAS : SPACE_LPS;
    return true;
}

static bool has_coordinates(const Header *h)
{
    unsigned found = 0;
    for (int i = h->elements[h->element_count - 1].first; i < h->property_count; i++)
        found |= 1U << h->properties[i].world;
    return (found & 7) == 7;
}

static bool read_header(Header *h, Stream *file)
{
    for (char *line; (line = stream_line(file));) {
        h->line++;
        const char *keyword = next_word(&line);
        if (strcmp(keyword, "end_header") == 0)
            return (h->has_format && h->has_vertices && has_coordinates(h)) ||
                   reader_fail(h->r, "its header needs a `format`, and vertices with x, y and z");
        if (!parse_line(h, keyword, line))
            return reader_fail(h->r, "line %" PRId64 ": is corrupt, or one `%s` too many", h->line,
                               keyword);
    }
    return reader_fail(h->r, "is truncated: it has no `end_header`");
}

static bool read_number(const Header *h, Stream *data, SampleType type, double *number)
{
    char stored[sizeof(double)];
    type = h->is_text ? SAMPLE_F64 : type;
    if (stream_read(data, stored, sample_bytes(type)) < (size_t)sample_bytes(type))
        return reader_fail(h->r, "is truncated: it has fewer vertices than its header promises");
    *number = reader_number(h->r, type, stored);
    return true;
}

static bool read_row(const Header *h, Stream *data, const Element *element, double *point)
{
    for (const Property *p = h->properties + element->first; p < h->properties + element->end;
         p++) {
        double length = 1;
        if (p->is_list && !read_number(h, data, p->length_type, &length))
            return false;
        for (int64_t i = 0; (double)i < length; i++)
            if (!read_number(h, data, p->type, &point[p->world]))
                return false;
    }
    return true;
}

static bool read_elements(const Header *h, Stream *data)
{
    const Element *vertices = &h->elements[h->element_count - 1];
    double point[MAX_DIM + 1];
    for (const Element *element = h->elements; element <= vertices; element++)
        for (int64_t i = 0; element->end > element->first && i < element->count; i++)
            if (!read_row(h, data, element, point) ||
                (element == vertices && !reader_append(h->r, point)))
                return false;
    return h->is_past_vertices || stream_verify(data, true);
}

static bool read_ply(Reader *r, Stream *file)
{
    Header h = {.r = r};
    if (!reader_fit_points(r, false) || !read_header(&h, file))
        return false;
    Stream *data = h.is_text ? stream_decode(file, ENCODING_TEXT, SAMPLE_F64) : file;
    const bool read = data && read_elements(&h, data);
    if (h.is_text)
        stream_close(data);
    return read;
}

/* ---- Writing ---- */

static SampleType stored_type(const OutputArray *array)
{
    return array->type == SAMPLE_I64 || array->type == SAMPLE_U64 ? SAMPLE_F64 : array->type;
}

static SampleType coordinate_type(const Writer *w)
{
    return w->array->type == SAMPLE_F64 ? SAMPLE_F64 : SAMPLE_F32;
}

static void print_vertex_element(const Writer *w, FILE *to, int64_t count)
{
    fputs("ply\nformat binary_little_endian 1.0\n", to);
    if (*space_remark(w))
        fprintf(to, "comment %s\n", space_remark(w));
    fprintf(to, "element vertex %" PRId64 "\n", count);
    for (const char *name = "xyz"; *name; name++)
        fprintf(to, "property %s %c\n", type_names[coordinate_type(w)][0], *name);
}

static void print_properties(FILE *to, const OutputArray *attribute)
{
    const char *name = attribute->name;
    for (int64_t c = 0; c < output_components(attribute); c++) {
        fprintf(to, "property %s %s", type_names[attribute->type][0], name);
        if (attribute->has_components)
            fprintf(to, "_%" PRId64, c);
        else if (strlen(name) == 1 && strchr("xyz", *name))
            fputc('_', to);
        fputc('\n', to);
    }
}

static bool write_points(const Writer *w, FILE *to)
{
    const OutputArray *attributes = w->style->attributes;
    const int64_t count = point_count(w->array);
    print_vertex_element(w, to, count);
    for (int i = 0; i < w->style->attribute_count; i++)
        print_properties(to, &attributes[i]);
    fputs("end_header\n", to);
    for (int64_t at = 0; at < count; at++) {
        put_point(to, point_in_model(w, at), coordinate_type(w), false);
        for (const OutputArray *a = attributes; a < attributes + w->style->attribute_count; a++)
            for (int64_t c = 0, width = output_components(a); c < width; c++)
                put_number(to, number_at(a->type, a->data, at * width + c), stored_type(a), false);
    }
    return true;
}

static void put_mesh(const Writer *w, FILE *to, const Mesh *mesh)
{
    print_vertex_element(w, to, mesh->vertex_count);
    fprintf(to, "element face %d\nproperty list uchar int vertex_indices\nend_header\n",
            mesh->triangle_count);
    for (int32_t i = 0; i < mesh->vertex_count; i++)
        put_point(to, point_in_model(w, mesh->vertices[i]), coordinate_type(w), false);
    for (int32_t i = 0; i < mesh->triangle_count; i++) {
        fputc(3, to);
        for (int corner = 0; corner < 3; corner++)
            put_number(to, mesh->triangles[i][corner], SAMPLE_I32, false);
    }
}

static bool write_ply(const Writer *w, FILE *to)
{
    return holds_triangles(w) ? write_mesh(w, to, put_mesh) : write_points(w, to);
}

static bool suits(const Writer *w)
{
    return holds_points(w) || holds_triangles(w);
}

const Format ply_format = {
    .recognises = recognises,
    .read = read_ply,
    .extensions = {".ply"},
    .write = write_ply,
    .suits = suits,
    .needs = "PLY holds a position for each strand, or triangles, of the type `vec3[3]`",
    .holds_sequences = true,
    .holds_attributes = true,
    .may_be_empty = true,
};
