/* runtime/image/write_nrrd.c: NRRD, attached or detached, and plain text. */
#include "runtime/image/number.h"
#include "runtime/image/writer.h"

#include <inttypes.h>
#include <string.h>

const char *axis_kind_name(AxisKind kind)
{
    static const char *const names[] = {
        [AXIS_SPACE] = "space",         [AXIS_LIST] = "list",
        [AXIS_2_VECTOR] = "2-vector",   [AXIS_3_VECTOR] = "3-vector",
        [AXIS_4_VECTOR] = "4-vector",   [AXIS_2D_MATRIX] = "2D-matrix",
        [AXIS_3D_MATRIX] = "3D-matrix",
    };
    return names[kind];
}

static void print_vector(FILE *to, int dim, double x, double y, double z)
{
    const double vector[] = {x, y, z};
    for (int i = 0; i < dim && i < MAX_DIM; i++)
        fprintf(to, "%s%.17g", i ? "," : " (", vector[i]);
    fputc(')', to);
}

/* The header names the image's own space, so no coordinate has to change. */
static void print_orientation(FILE *to, const RtImage *like, bool has_components)
{
    static const char *const spaces[] = {[SPACE_RAS] = "right-anterior-superior",
                                         [SPACE_LAS] = "left-anterior-superior",
                                         [SPACE_LPS] = "left-posterior-superior"};
    if (like->dim == MAX_DIM && like->space != SPACE_UNNAMED)
        fprintf(to, "space: %s\n", spaces[like->space]);
    else
        fprintf(to, "space dimension: %d\n", like->dim);
    fprintf(to, "space directions:%s", has_components ? " none" : "");
    for (int axis = 0; axis < like->dim; axis++)
        print_vector(to, like->dim, like->axes[0][axis], like->axes[1][axis], like->axes[2][axis]);
    fputs("\nspace origin:", to);
    print_vector(to, like->dim, like->origin[0], like->origin[1], like->origin[2]);
    fputc('\n', to);
}

static void print_fields(const Writer *w, FILE *to)
{
    const OutputArray *array = w->array;
    fprintf(to, "NRRD000%d\ntype: %s\ndimension: %d\nsizes:", w->like ? 4 : 3,
            sample_codes[array->type].nrrd_name, array->axis_count);
    for (int axis = 0; axis < array->axis_count; axis++)
        fprintf(to, " %" PRId64, array->size[axis]);
    fputs("\nkinds:", to);
    for (int axis = 0; axis < array->axis_count; axis++)
        fprintf(to, " %s", axis_kind_name(array->kind[axis]));
    fputc('\n', to);
    if (w->like)
        print_orientation(to, w->like, array->has_components);
    if (sample_bytes(array->type) > 1)
        fprintf(to, "endian: %s\n", machine_is_big_endian() ? "big" : "little");
    fputs("encoding: raw\n", to);
}

bool write_raw(const Writer *w, FILE *to)
{
    const size_t count = output_sample_count(w->array);
    return count == 0 || fwrite(w->array->data, sample_bytes(w->array->type), count, to) == count;
}

bool write_nrrd(const Writer *w, FILE *to)
{
    print_fields(w, to);
    return fputc('\n', to) != EOF && write_raw(w, to);
}

bool write_nrrd_header(const Writer *w, FILE *to)
{
    print_fields(w, to);
    /* The ./ keeps a name that starts with a blank or with LIST from meaning anything else. */
    const char *name = basename(w->path);
    return fprintf(to, "data file: ./%.*s.raw\n", (int)(strlen(name) - strlen(".nhdr")), name) > 0;
}

bool write_text(const Writer *w, FILE *to)
{
    const OutputArray *array = w->array;
    const int64_t count = output_sample_count(array);
    const int64_t columns = array->axis_count == 2 ? array->size[0] : 1;
    /* Enough digits to give the same number when read back. */
    const int digits = array->type == SAMPLE_F32 ? 9 : array->type == SAMPLE_F64 ? 17 : 20;
    for (int64_t i = 0; i < count; i++)
        if (fprintf(to, "%.*Lg%c", digits, number_at(array->type, array->data, i),
                    (i + 1) % columns ? ' ' : '\n') < 0)
            return false;
    return true;
}
