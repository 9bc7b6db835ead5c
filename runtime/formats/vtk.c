/* runtime/formats/vtk.c: VTK's legacy polygonal data, in binary: points, lines or triangles. */
#include "runtime/files/figures.h"
#include "runtime/files/number.h"
#include "runtime/formats/format.h"

#include <inttypes.h>

/* By SampleType. */
static const char *const type_names[] = {
    "signed_char",  "unsigned_char", "short",         "unsigned_short", "int",
    "unsigned_int", "vtktypeint64",  "vtktypeuint64", "float",          "double"};

static void put_int(FILE *to, int64_t number)
{
    put_number(to, number, SAMPLE_I32, true);
}

/* `chosen` lists the points to be written, or is NULL for all. */
static void put_points(const Writer *w, FILE *to, int64_t count, const int32_t *chosen)
{
    const SampleType type = w->array->type == SAMPLE_F64 ? SAMPLE_F64 : SAMPLE_F32;
    fprintf(to,
            "# vtk DataFile Version 3.0\nDiderot %s\nBINARY\nDATASET POLYDATA\nPOINTS %" PRId64
            " %s\n",
            space_remark(w), count, type_names[type]);
    for (int64_t i = 0; i < count; i++)
        put_point(to, point_in_model(w, chosen ? chosen[i] : i), type, true);
}

static void put_attribute(FILE *to, const OutputArray *array)
{
    fprintf(to, "%s %" PRId64 " %" PRId64 " %s\n", array->name, output_components(array),
            output_value_count(array), type_names[array->type]);
    for (int64_t i = 0, count = output_sample_count(array); i < count; i++)
        put_number(to, number_at(array->type, array->data, i), array->type, true);
    fputc('\n', to);
}

static void put_vertices(const Writer *w, FILE *to, int64_t count)
{
    fprintf(to, "\nVERTICES %" PRId64 " %" PRId64 "\n", count, 2 * count);
    for (int64_t i = 0; i < count; i++) {
        put_int(to, 1);
        put_int(to, i);
    }
    if (w->style->attribute_count > 0)
        fprintf(to, "\nPOINT_DATA %" PRId64 "\nFIELD outputs %d\n", count,
                w->style->attribute_count);
    for (int i = 0; i < w->style->attribute_count; i++)
        put_attribute(to, &w->style->attributes[i]);
}

static void put_lines(const Writer *w, FILE *to, int64_t points)
{
    const int64_t filled = filled_line_count(w->array);
    fprintf(to, "\nLINES %" PRId64 " %" PRId64 "\n", filled, filled + points);
    for (int64_t i = 0, lines = line_count(w->array); i < lines; i++) {
        const Line line = line_at(w->array, i);
        if (line.count > 0)
            put_int(to, line.count);
        for (int64_t at = 0; at < line.count; at++)
            put_int(to, line.first + at);
    }
}

static void put_mesh(const Writer *w, FILE *to, const Mesh *mesh)
{
    put_points(w, to, mesh->vertex_count, mesh->vertices);
    if (mesh->triangle_count > 0)
        fprintf(to, "\nPOLYGONS %d %" PRId64 "\n", mesh->triangle_count,
                4 * (int64_t)mesh->triangle_count);
    for (int32_t i = 0; i < mesh->triangle_count; i++) {
        put_int(to, 3);
        for (int corner = 0; corner < 3; corner++)
            put_int(to, mesh->triangles[i][corner]);
    }
}

static bool write_vtk(const Writer *w, FILE *to)
{
    if (holds_triangles(w))
        return write_mesh(w, to, put_mesh);
    const int64_t count = point_count(w->array);
    if (count > INT32_MAX / 2)
        return writer_fail(w, "a VTK file holds at most %d points", INT32_MAX / 2);
    put_points(w, to, count, NULL);
    if (count > 0)
        (holds_points(w) ? put_vertices : put_lines)(w, to, count);
    return true;
}

static bool suits(const Writer *w)
{
    return holds_points(w) || holds_lines(w);
}

const Format vtk_format = {
    .extensions = {".vtk"},
    .write = write_vtk,
    .suits = suits,
    .needs = "a .vtk holds positions, sequences of them, or triangles",
    .holds_sequences = true,
    .holds_attributes = true,
    .may_be_empty = true,
};
