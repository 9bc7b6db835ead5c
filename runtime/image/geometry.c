/* runtime/image/geometry.c: where an image lies in the world. */
#include "runtime/image/image.h"

#include <math.h>

/* Gauss-Jordan elimination, which is exact where the axes are those of the world. `rows` holds
 * the matrix and then the identity. Gives the determinant's magnitude. */
static double invert(double rows[MAX_DIM][2 * MAX_DIM])
{
    double determinant = 1;
    for (int column = 0; column < MAX_DIM; column++) {
        int best = column;
        for (int row = column + 1; row < MAX_DIM; row++)
            if (fabs(rows[row][column]) > fabs(rows[best][column]))
                best = row;
        const double pivot = rows[best][column];
        if (pivot == 0)
            return 0;
        determinant *= fabs(pivot);
        for (int i = 0; i < 2 * MAX_DIM; i++) {
            const double scaled = rows[best][i] / pivot;
            rows[best][i] = rows[column][i];
            rows[column][i] = scaled;
        }
        for (int row = 0; row < MAX_DIM; row++) {
            const double factor = row == column ? 0 : rows[row][column];
            for (int i = 0; i < 2 * MAX_DIM; i++)
                rows[row][i] -= factor * rows[column][i];
        }
    }
    return determinant;
}

const char *image_orient(RtImage *image)
{
    double rows[MAX_DIM][2 * MAX_DIM] = {{0}}, box = 1;
    for (int i = 0; i < MAX_DIM; i++) {
        if (!isfinite(image->origin[i]))
            return "its origin is not finite";
        for (int j = 0; j < MAX_DIM; j++)
            rows[i][j] = image->axes[i][j];
        rows[i][MAX_DIM + i] = 1;
        box *= hypot(hypot(image->axes[0][i], image->axes[1][i]), image->axes[2][i]);
    }
    /* A cell's volume is judged against a box with the same edges, so the scale does not matter.
     * The bound is above the rounding of a header's single-precision numbers. */
    if (!(invert(rows) > 1e-6 * box))
        return "its axes are singular: a direction is zero, is not finite, or depends on the "
               "others";
    for (int axis = 0; axis < MAX_DIM; axis++) {
        double offset = 0;
        for (int world = 0; world < MAX_DIM; world++) {
            image->to_index[axis][world] = rows[axis][MAX_DIM + world] + 0.0; /* no -0 */
            offset -= image->to_index[axis][world] * image->origin[world];
        }
        image->to_index[axis][MAX_DIM] = offset;
    }
    return NULL;
}

/* Only signs change, so it is exact. Subtracting from 0 makes no -0. */
void image_convert_space(RtImage *image, ImageSpace space)
{
    for (int world = 0; world < image->dim; world++) {
        if (space_sign(image->space, space, world) > 0)
            continue;
        image->origin[world] = 0 - image->origin[world];
        for (int axis = 0; axis < MAX_DIM; axis++) {
            image->axes[world][axis] = 0 - image->axes[world][axis];
            image->to_index[axis][world] = 0 - image->to_index[axis][world];
        }
    }
    image->space = space;
}

const char *image_space_name(ImageSpace space)
{
    static const char *const names[] = {
        [SPACE_RAS] = "RAS", [SPACE_LAS] = "LAS", [SPACE_LPS] = "LPS"};
    return names[space];
}
