/* runtime/formats/obj.c: Wavefront's OBJ, for triangles. */
#include "runtime/files/figures.h"
#include "runtime/formats/format.h"

static void put_mesh(const Writer *w, FILE *to, const Mesh *mesh)
{
    const int digits = w->array->type == SAMPLE_F32 ? 9 : 17;
    fprintf(to, "# %s\n", space_remark(w));
    for (int32_t i = 0; i < mesh->vertex_count; i++) {
        const Point p = point_in_model(w, mesh->vertices[i]);
        fprintf(to, "v %.*g %.*g %.*g\n", digits, p.at[0], digits, p.at[1], digits, p.at[2]);
    }
    for (int32_t i = 0; i < mesh->triangle_count; i++) {
        const int32_t *corners = mesh->triangles[i];
        fprintf(to, "f %d %d %d\n", corners[0] + 1, corners[1] + 1, corners[2] + 1);
    }
}

static bool write_obj(const Writer *w, FILE *to)
{
    return write_mesh(w, to, put_mesh);
}

const Format obj_format = {
    .extensions = {".obj"},
    .write = write_obj,
    .suits = holds_triangles,
    .needs = "OBJ holds triangles, of the type `vec3[3]`",
    .holds_sequences = true,
    .may_be_empty = true,
};
