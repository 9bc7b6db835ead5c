/* runtime/lanes/patches_body.h: the functions of patches.h, compiled once for each real and CPU. */
#define INT_BITS 32
#include "runtime/lanes/windows.h"

/* With longer steps, most of the sums along a row would be thrown away. */
enum { LONGEST_STEP = 4, ORDERS = MAX_KERNEL_DEGREE + 1 };

static const Taps ONE_TAP = {1, {0}, {1}};

/* A patch that so far only says which of its places are within the image. */
static Patch patch_within(const Stretch *x, const Stretch *y, bool z_inside)
{
    const bool all = z_inside && x->to - x->from == x->count && y->to - y->from == y->count;
    return (Patch){.strays = !all, .from = {x->from, y->from}, .to = {z_inside ? x->to : 0, y->to}};
}

Patch rt_patch_voxels(RtWorker *w, const RtTile *tile, image im, const PatchPlan *plan,
                      const int64_t *first, const int64_t *steps, const int *more, real fill)
{
    if (!im) /* on a path that nothing takes */
        return (Patch){.values =
                           reals_buffer(w, plan->buffer, (size_t)tile->length + (size_t)more[0])};
    Window window = {im,
                     plan->leaves->border,
                     fill,
                     stretch_of(first[0], steps[0], tile->length + more[0], im->size[0]),
                     stretch_of(first[1], steps[1], tile->rows + more[1], im->size[1]),
                     first[2],
                     plan->leaves->component,
                     1,
                     whole_vectors(tile->length + more[0])};
    const bool z_inside = window.z >= 0 && window.z < im->size[2];
    Patch patch = patch_within(&window.x, &window.y, z_inside);
    if (!patch.strays && holds_reals(im) && window_stride(&window) == 1) {
        patch.values = inner_row(&window, row_start(&window, first[1], first[2]), NULL);
        patch.pitch = window.y.count > 1 ? steps[1] * im->size[0] * im->components : 0;
        return patch;
    }
    real *values = reals_buffer(w, plan->buffer, (size_t)window.pitch * (size_t)window.y.count);
    sum_window(w, &window, &ONE_TAP, 1, &values);
    patch.values = values;
    patch.pitch = window.pitch;
    return patch;
}

/* ---- Probes ---- */

/* Where the tile's probes lie along one axis of the image. */
typedef struct {
    int64_t cell, step;
    real fraction;
    int lowest, highest; /* the offsets that its taps reach */
    Taps taps[ORDERS];   /* with a count of 0 for an order that no leaf has */
    unsigned orders;     /* a bit for each that some leaf has */
} Track;

/* Whether a step is so nearly `whole` that rounding hides the difference after `count` samples. */
static bool is_nearly(real step, real whole, int count, real rounding)
{
    return real_abs(step - whole) * (real)(count - 1) <= rounding;
}

/* Only axis 0 may move along a row, and only axis 1 from row to row. */
static bool follow_course(Track *track, const Course *course, int axis, const RtTile *tile)
{
    const real most = (real)1 / 256, rounding = course->rounding > most ? most : course->rounding;
    const real along = axis > 0 ? 0 : tile->length > 1 ? real_round(course->along) : 1;
    const real down = axis != 1 ? 0 : tile->rows > 1 ? real_round(course->down) : 1;
    if (!(is_nearly(course->along, along, tile->length, rounding) &&
          is_nearly(course->down, down, tile->rows, rounding) &&
          real_abs(along + down) <= LONGEST_STEP && real_abs(course->first) < 1 << 30))
        return false;
    const real nearest = real_round(course->first);
    const real first = real_abs(course->first - nearest) <= rounding ? nearest : course->first;
    track->step = (int64_t)(along + down);
    track->cell = (int64_t)real_floor(first);
    track->fraction = first - real_floor(first);
    return true;
}

/* Finding weights would be much of a tile's work, and most tiles want the same. */
static Taps taps_at(RtWorker *w, Kernel kernel, int order, int axis, real fraction)
{
    typedef struct {
        int kernel; /* plus 1 */
        real fraction;
        Taps taps;
    } Memo;
    enum { KERNEL_PLACES = 4 };
    Memo *memo = rt_tile_buffer(w, BUFFER_MEMO, sizeof *memo * KERNEL_PLACES * MAX_DIM * ORDERS);
    memo += ((int)kernel % KERNEL_PLACES * MAX_DIM + axis) * ORDERS + order;
    if (memo->kernel == (int)kernel + 1 && memo->fraction == fraction)
        return memo->taps;
    Taps taps = {0};
    for (int tap = 0; tap < 2 * kernel_support(kernel); tap++) {
        double polynomial[MAX_KERNEL_DEGREE + 1], weight = 0;
        kernel_weight(kernel, order, tap, polynomial);
        for (int power = kernel_degree(kernel); power >= 0; power--)
            weight = weight * fraction + polynomial[power];
        taps.offset[taps.count] = tap + 1 - kernel_support(kernel);
        taps.weight[taps.count] = (real)weight;
        taps.count += weight != 0;
    }
    *memo = (Memo){(int)kernel + 1, fraction, taps};
    return taps;
}

static void find_taps(RtWorker *w, Track *track, const PatchPlan *plan, int axis)
{
    track->orders = 0;
    track->lowest = track->highest = 0;
    for (int k = 0; k < plan->count; k++)
        track->orders |= 1U << plan->leaves[k].order[axis];
    for (int order = 0; track->orders >> order; order++) {
        Taps *taps = &track->taps[order];
        taps->count = 0;
        if (track->orders >> order & 1)
            *taps = axis < plan->dim
                        ? taps_at(w, plan->leaves->kernel, order, axis, track->fraction)
                        : ONE_TAP;
        for (int t = 0; t < taps->count; t++) {
            track->lowest = taps->offset[t] < track->lowest ? taps->offset[t] : track->lowest;
            track->highest = taps->offset[t] > track->highest ? taps->offset[t] : track->highest;
        }
    }
}

/* Every index that the stencils of `count` probes cover. */
static Stretch covered(const Track *track, int count, int64_t size)
{
    const int travel = (int)track->step * (count - 1);
    return stretch_of(track->cell + track->lowest + (travel < 0 ? travel : 0), 1,
                      (travel < 0 ? -travel : travel) + track->highest - track->lowest + 1, size);
}

/* The probes whose own positions are within the image. */
static Stretch probed(const Track *track, int count, int64_t size)
{
    return stretch_of(track->cell, track->step, count, size - (track->fraction > 0));
}

typedef struct {
    RtWorker *w;
    const RtTile *tile;
    const PatchPlan *plan;
    Track tracks[MAX_DIM];
    Window window;
} Sweep;

static bool has_orders(const RtProbe *leaf, int x, int y, int z)
{
    return (x < 0 || leaf->order[0] == x) && leaf->order[1] == y && leaf->order[2] == z;
}

static bool is_wanted(const PatchPlan *plan, int x, int y, int z)
{
    for (int k = 0; k < plan->count; k++)
        if (has_orders(&plan->leaves[k], x, y, z))
            return true;
    return false;
}

/* out[r * out_pitch + i] is the sum over the taps of in[r * in_pitch + offset * gap + i]. */
static void sum_rows(real *out, ptrdiff_t out_pitch, const real *in, ptrdiff_t in_pitch, int rows,
                     const Taps *taps, ptrdiff_t gap, int count)
{
    const bool flat = out_pitch == in_pitch;
    for (int r = 0; r < (flat ? 1 : rows); r++, out += out_pitch, in += in_pitch) {
        const real *from[MAX_TAPS];
        for (int t = 0; t < taps->count; t++)
            from[t] = in + taps->offset[t] * gap;
        combine(out, from, taps, flat ? (int)out_pitch * (rows - 1) + count : count);
    }
}

/* Of the sums at every place of some rows, those of one component at the tile's own. */
static void pick_leaf(const Sweep *s, real *out, const real *sums, int component)
{
    const ptrdiff_t stride = s->tracks[0].step * s->window.width;
    const real *row = sums + (stride < 0 ? -stride * (s->tile->length - 1) : 0) + component;
    for (int r = 0; r < s->tile->rows; r++, row += s->window.pitch)
        for (int i = 0; i < s->tile->length; i++)
            *out++ = row[i * stride];
}

/* From lines that are summed along y and z, the leaves that have these orders. */
static void sum_along_x(const Sweep *s, const real *lines, const int *order, Patch *patches)
{
    const Track *track = &s->tracks[0];
    const Window *window = &s->window;
    const int length = s->tile->length, rows = s->tile->rows, width = window->width;
    const real *cells = lines - (ptrdiff_t)track->lowest * width;
    const Taps *taps = &track->taps[order[0]];
    real *all = NULL;
    if (track->step != 1 || width > 1) {
        all = reals_buffer(s->w, BUFFER_SPARE, (size_t)window->pitch * (size_t)rows);
        sum_rows(all, window->pitch, cells, window->pitch, rows, taps, width,
                 (window->x.count - track->highest + track->lowest) * width);
    }
    for (int k = 0; k < s->plan->count; k++) {
        const RtProbe *leaf = &s->plan->leaves[k];
        if (!has_orders(leaf, order[0], order[1], order[2]))
            continue;
        real *out = reals_buffer(s->w, s->plan->buffer + k, (size_t)length * (size_t)rows);
        if (all)
            pick_leaf(s, out, all, leaf->component);
        else
            sum_rows(out, length, cells, window->pitch, rows, taps, 1, length);
        patches[k].values = out;
    }
}

static void sum_along_y(const Sweep *s, const real *plane, int order_y, int order_z, Patch *patches)
{
    const Track *track = &s->tracks[1];
    const ptrdiff_t pitch = s->window.pitch;
    real *lines = reals_buffer(s->w, BUFFER_LINES, (size_t)pitch * (size_t)s->tile->rows);
    sum_rows(lines, pitch, plane + (track->cell - s->window.y.first) * pitch, track->step * pitch,
             s->tile->rows, &track->taps[order_y], pitch, (int)pitch);
    for (int order_x = 0; s->tracks[0].orders >> order_x; order_x++)
        if (is_wanted(s->plan, order_x, order_y, order_z))
            sum_along_x(s, lines, (int[]){order_x, order_y, order_z}, patches);
}

static void sum_all(const Sweep *s, Patch *patches)
{
    const Track *z = &s->tracks[2];
    real *planes[ORDERS] = {0};
    int sets = 0;
    for (; z->orders >> sets; sets++)
        planes[sets] = reals_buffer(s->w, BUFFER_SUMS + sets,
                                    (size_t)s->window.pitch * (size_t)s->window.y.count);
    sum_window(s->w, &s->window, z->taps, sets, planes);
    for (int order_z = 0; order_z < sets; order_z++)
        for (int order_y = 0; s->tracks[1].orders >> order_y; order_y++)
            if (is_wanted(s->plan, -1, order_y, order_z))
                sum_along_y(s, planes[order_z], order_y, order_z, patches);
}

bool rt_patch_probes(RtWorker *w, const RtTile *tile, image im, const PatchPlan *plan,
                     const Course *courses, real fill, Patch *patches)
{
    static const Course missing = {0};
    Sweep s;
    s.w = w, s.tile = tile, s.plan = plan;
    for (int axis = 0; axis < MAX_DIM; axis++)
        if (!im || !follow_course(&s.tracks[axis], axis < plan->dim ? &courses[axis] : &missing,
                                  axis < plan->dim ? axis : MAX_DIM, tile))
            return false;
    for (int axis = 0; axis < MAX_DIM; axis++)
        find_taps(w, &s.tracks[axis], plan, axis);
    const Stretch x = covered(&s.tracks[0], tile->length, im->size[0]);
    s.window = (Window){im,
                        plan->leaves->border,
                        fill,
                        x,
                        covered(&s.tracks[1], tile->rows, im->size[1]),
                        s.tracks[2].cell,
                        0,
                        im->components,
                        whole_vectors(x.count * im->components)};

    const Stretch columns = probed(&s.tracks[0], tile->length, im->size[0]);
    const Stretch rows = probed(&s.tracks[1], tile->rows, im->size[1]);
    Patch shape = patch_within(&columns, &rows, probed(&s.tracks[2], 1, im->size[2]).to > 0);
    shape.pitch = tile->length;
    for (int k = 0; k < plan->count; k++)
        patches[k] = shape;
    sum_all(&s, patches);
    return true;
}
