#include "runtime/files/figures.h"
#include "runtime/files/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* 2 or 3 if the values are made of such vectors, in at most one fixed sequence; otherwise 0. */
static int position_dim(const OutputArray *array)
{
    const RtType *type = array->declared;
    const bool is_position = type && !type->image_dim && type->depth <= 1 && type->rank == 1 &&
                             type->width > 0 && (type->shape[0] == 2 || type->shape[0] == 3);
    return is_position ? type->shape[0] : 0;
}

bool holds_points(const Writer *w)
{
    return position_dim(w->array) && w->array->declared->depth == 0 && !w->array->lengths;
}

bool holds_lines(const Writer *w)
{
    return position_dim(w->array) &&
           (w->array->declared->depth == 1 || w->array->declared->dynamic);
}

bool holds_triangles(const Writer *w)
{
    return position_dim(w->array) == 3 && w->array->declared->width == 9;
}

int64_t point_count(const OutputArray *array)
{
    return output_sample_count(array) / array->declared->shape[0];
}

static Point point_at(const OutputArray *array, int64_t index)
{
    const int dim = array->declared->shape[0];
    Point point = {{0}};
    for (int world = 0; world < dim; world++)
        point.at[world] = sample_value(array->type, array->data, index * dim + world);
    return point;
}

Point point_in_ras(const Writer *w, int64_t index)
{
    Point point = point_at(w->array, index);
    for (int world = 0; world < MAX_DIM; world++)
        point.at[world] *= image_scale_to_ras(w->style->reference, world);
    return point;
}

const char *space_remark(const Writer *w)
{
    const ImageSpace space = w->style->reference ? w->style->reference->space : SPACE_UNNAMED;
    return space == SPACE_UNNAMED ? "" : space == SPACE_LPS ? "SPACE=LPS" : "SPACE=RAS";
}

Point point_in_model(const Writer *w, int64_t index)
{
    Point point = point_at(w->array, index);
    if (w->style->reference && w->style->reference->space == SPACE_LAS)
        point.at[0] = -point.at[0];
    return point;
}

/* ---- Lines ---- */

int64_t line_count(const OutputArray *array)
{
    if (array->declared->depth == 1)
        return output_value_count(array);
    return array->lengths ? output_value_count(array->lengths) : 1;
}

Line line_at(const OutputArray *array, int64_t index)
{
    if (array->declared->depth == 1)
        return (Line){index * array->declared->lengths[0], array->declared->lengths[0]};
    if (!array->lengths)
        return (Line){0, point_count(array)};
    const int32_t *extent = (const int32_t *)array->lengths->data + 2 * index;
    return (Line){extent[0], extent[1]};
}

int64_t filled_line_count(const OutputArray *array)
{
    int64_t filled = 0;
    for (int64_t i = line_count(array) - 1; i >= 0; i--)
        filled += line_at(array, i).count > 0;
    return filled;
}

bool check_tracts(const Writer *w)
{
    for (int64_t i = 0, count = point_count(w->array); i < count; i++) {
        const Point p = point_in_ras(w, i);
        if (!isfinite((float)p.at[0]) || !isfinite((float)p.at[1]) || !isfinite((float)p.at[2]))
            return writer_fail(w, "point %" PRId64 " is not finite, which no tract can be", i);
    }
    const RtImage *reference = w->style->reference;
    if (reference && reference->space != image_assumed_space(reference))
        report_note(w->report, w->name,
                    "is in RAS, so the image's unnamed space was taken for LPS, as ITK takes it");
    return true;
}

/* ---- Triangles ---- */

static uint64_t hash_point(Point point)
{
    uint64_t hash = 0;
    for (int world = 0; world < MAX_DIM; world++) {
        uint64_t bits;
        memcpy(&bits, &(double){point.at[world] + 0.0}, sizeof bits); /* -0 is 0 */
        hash = (hash ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return hash;
}

static bool same_point(Point a, Point b)
{
    return a.at[0] == b.at[0] && a.at[1] == b.at[1] && a.at[2] == b.at[2];
}

/* A hash table of vertices' numbers, plus 1. */
typedef struct {
    int32_t *slots;
    uint64_t mask;
} Vertices;

static int32_t vertex_for(const OutputArray *array, Mesh *mesh, Vertices *table, int32_t index)
{
    const Point point = point_at(array, index);
    uint64_t at = hash_point(point);
    for (int32_t known; (known = table->slots[at & table->mask]); at++)
        if (same_point(point, point_at(array, mesh->vertices[known - 1])))
            return known - 1;
    mesh->vertices[mesh->vertex_count] = index;
    table->slots[at & table->mask] = ++mesh->vertex_count;
    return mesh->vertex_count - 1;
}

static bool add_triangle(const Writer *w, Mesh *mesh, Vertices *table, int32_t first)
{
    const OutputArray *array = w->array;
    const Point p[] = {point_at(array, first), point_at(array, first + 1),
                       point_at(array, first + 2)};
    for (int i = 0; i < 3; i++)
        if (!isfinite(p[i].at[0]) || !isfinite(p[i].at[1]) || !isfinite(p[i].at[2]))
            return writer_fail(w, "triangle %d has a vertex that is not finite", first / 3);
    if (same_point(p[0], p[1]) || same_point(p[1], p[2]) || same_point(p[2], p[0]))
        return true;
    /* point_in_model mirrors LAS, which would turn the surface inside out. */
    const bool mirrored = w->style->reference && w->style->reference->space == SPACE_LAS;
    for (int i = 0; i < 3; i++)
        mesh->triangles[mesh->triangle_count][mirrored ? 2 - i : i] =
            vertex_for(array, mesh, table, first + i);
    mesh->triangle_count++;
    return true;
}

static bool join_vertices(const Writer *w, Mesh *mesh)
{
    const int64_t points = point_count(w->array);
    if (points > INT32_MAX)
        return writer_fail(w, "a mesh holds at most %d triangles", INT32_MAX / 3);
    Vertices table = {.mask = 1};
    while (table.mask < (uint64_t)(points + points / 2))
        table.mask = 2 * table.mask + 1;
    table.slots = calloc(table.mask + 1, sizeof *table.slots);
    mesh->vertices = malloc((points + 1) * sizeof *mesh->vertices);
    mesh->triangles = malloc((points / 3 + 1) * sizeof *mesh->triangles);
    bool joined =
        (table.slots && mesh->vertices && mesh->triangles) || report_no_memory(w->report, w->name);
    for (int32_t first = 0; joined && first < points; first += 3)
        joined = add_triangle(w, mesh, &table, first);
    free(table.slots);
    return joined;
}

bool write_mesh(const Writer *w, FILE *to, void (*put)(const Writer *, FILE *, const Mesh *))
{
    Mesh mesh = {0};
    const bool joined = join_vertices(w, &mesh);
    if (joined)
        put(w, to, &mesh);
    free(mesh.vertices);
    free(mesh.triangles);
    return joined;
}

/* ---- Bytes ---- */

void put_number(FILE *to, long double value, SampleType type, bool big_endian)
{
    uint64_t sample = 0;
    number_store(value, type, &sample);
    if (big_endian != machine_is_big_endian())
        swap_bytes(&sample, sample_bytes(type), 1);
    fwrite_unlocked(&sample, sample_bytes(type), 1, to);
}

void put_point(FILE *to, Point point, SampleType type, bool big_endian)
{
    for (int world = 0; world < MAX_DIM; world++)
        put_number(to, point.at[world], type, big_endian);
}
