/* runtime/formats/stl.c: binary STL, which lists each triangle's normal and vertices. */
#include "runtime/files/figures.h"
#include "runtime/formats/format.h"

#include <math.h>

static Point normal_of(const Point p[3])
{
    Point normal;
    for (int i = 0; i < MAX_DIM; i++) {
        const int j = (i + 1) % MAX_DIM, k = (i + 2) % MAX_DIM;
        normal.at[i] = (p[1].at[j] - p[0].at[j]) * (p[2].at[k] - p[0].at[k]) -
                       (p[1].at[k] - p[0].at[k]) * (p[2].at[j] - p[0].at[j]);
    }
    const double length = hypot(hypot(normal.at[0], normal.at[1]), normal.at[2]);
    for (int i = 0; length > 0 && i < MAX_DIM; i++)
        normal.at[i] /= length;
    return normal;
}

static void put_mesh(const Writer *w, FILE *to, const Mesh *mesh)
{
    fprintf(to, "%-80s", space_remark(w));
    put_number(to, mesh->triangle_count, SAMPLE_U32, false);
    for (int32_t i = 0; i < mesh->triangle_count; i++) {
        Point corners[3];
        for (int corner = 0; corner < 3; corner++)
            corners[corner] = point_in_model(w, mesh->vertices[mesh->triangles[i][corner]]);
        put_point(to, normal_of(corners), SAMPLE_F32, false);
        for (int corner = 0; corner < 3; corner++)
            put_point(to, corners[corner], SAMPLE_F32, false);
        put_number(to, 0, SAMPLE_U16, false); /* no attributes */
    }
}

static bool write_stl(const Writer *w, FILE *to)
{
    return write_mesh(w, to, put_mesh);
}

const Format stl_format = {
    .extensions = {".stl"},
    .write = write_stl,
    .suits = holds_triangles,
    .needs = "STL holds triangles, of the type `vec3[3]`",
    .holds_sequences = true,
    .may_be_empty = true,
};
