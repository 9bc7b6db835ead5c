/* runtime/lanes/patches_body.h: the functions of patches.h, compiled once for each real and CPU. */
#define INT_BITS 32
#include "runtime/lanes/separable.h"
#include "runtime/lanes/windows.h"

/* With longer steps, most of the sums along a row would be thrown away. */
enum { LONGEST_STEP = 4, ORDERS = MAX_KERNEL_DEGREE + 1 };

/* The tile's buffers below FIRST_PATCH_BUFFER. */
enum { BUFFER_MEMO, BUFFER_ROWS, BUFFER_PLANES, BUFFER_SUMS, BUFFER_UNPICKED };

/* With room for the vectors that run past the last row's end. */
static real *reals_buffer(RtWorker *w, int number, ptrdiff_t count)
{
    return rt_tile_buffer(w, number, sizeof(real) * ((size_t)count + 3 * (size_t)LANES));
}

static Window window_of(const RtWorker *w, image im, const PatchPlan *plan, real fill, Stretch x,
                        Stretch y)
{
    return (Window){im,
                    plan->leaves->border,
                    fill,
                    plan->leaves->component,
                    x,
                    y,
                    w->program->long_int,
                    whole_vectors(x.count)};
}

/* A patch that so far only says which of its places are within the image. */
static Patch patch_within(const Stretch *x, const Stretch *y, bool z_inside)
{
    const bool all = z_inside && x->to - x->from == x->count && y->to - y->from == y->count;
    return (Patch){.strays = !all, .from = {x->from, y->from}, .to = {z_inside ? x->to : 0, y->to}};
}

/* What the next tile will probably want from memory, if `y` and `z` are the first row and the last
 * plane that this one reads. */
static Forecast forecast(const RtTile *tile, const Window *window, int64_t y, int64_t z)
{
    const RtImage *im = window->im;
    const int bytes = sample_bytes(im->type);
    y += tile->next[1] - tile->first[1];
    z += tile->next[2] - tile->first[2];
    if (window->x.from == window->x.to || y >= im->size[1] || z < 0 || z >= im->size[2])
        return (Forecast){tile, 0};
    const int64_t x = index_at(window, 0, window->x.from) + tile->next[0] - tile->first[0];
    return (Forecast){(const char *)im->samples + sample_place(window, x, y < 0 ? 0 : y, z) * bytes,
                      bytes};
}

Patch rt_patch_voxels(RtWorker *w, const RtTile *tile, image im, const PatchPlan *plan,
                      const int64_t *first, const int64_t *steps, const int *more, real fill)
{
    const int columns = tile->length + more[0], rows = tile->rows + more[1];
    if (!im) /* on a path that nothing takes */
        return (Patch){.values = reals_buffer(w, plan->buffer, (ptrdiff_t)columns * rows)};
    Window window =
        window_of(w, im, plan, fill, stretch_of(first[0], steps[0], columns, im->size[0]),
                  stretch_of(first[1], steps[1], rows, im->size[1]));
    Patch patch = patch_within(&window.x, &window.y, first[2] >= 0 && first[2] < im->size[2]);
    patch.next =
        forecast(tile, &window, window.y.from < window.y.to ? first[1] : 0, (int32_t)first[2]);
    const bool dense = !more[0] && !more[1];
    window.pitch = dense ? columns : window.pitch;
    if (!patch.strays && lies_as_reals(&window)) {
        patch.values =
            (const real *)im->samples + sample_place(&window, first[0], first[1], first[2]);
        patch.pitch = rows > 1 ? steps[1] * im->size[0] : columns;
        if (!dense || patch.pitch == columns)
            return patch;
    }
    real *values = reals_buffer(w, plan->buffer, window.pitch * rows);
    fetch_window(values, &window, first[2]);
    patch.values = values;
    patch.pitch = window.pitch;
    return patch;
}

/* ---- Where the probes lie ---- */

/* Along one axis of the image. */
typedef struct {
    int64_t cell, step;
    real fraction;
    int lowest, taps; /* the offsets from the cell that are summed */
    int orders;       /* one more than the highest that a leaf has */
    bool centred;     /* its weights have a Symmetry */
    Weights weights[ORDERS];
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
    const real along = axis > 0 ? 0 : tile->length > 1 ? real_floor(course->along + (real)0.5) : 1;
    const real down = axis != 1 ? 0 : tile->rows > 1 ? real_floor(course->down + (real)0.5) : 1;
    if (!(is_nearly(course->along, along, tile->length, rounding) &&
          is_nearly(course->down, down, tile->rows, rounding) &&
          real_abs(along + down) <= LONGEST_STEP && real_abs(course->first) < 1 << 30))
        return false;
    const real nearest = real_floor(course->first + (real)0.5);
    const real first = real_abs(course->first - nearest) <= rounding ? nearest : course->first;
    track->step = (int64_t)(along + down);
    track->cell = (int64_t)real_floor(first);
    track->fraction = first - real_floor(first);
    return true;
}

/* Finding weights would be much of a tile's work, and most tiles want the same. */
static const real *weights_at(RtWorker *w, Kernel kernel, int order, int axis, real fraction)
{
    typedef struct {
        int kernel; /* plus 1 */
        real fraction;
        Weights weights;
    } Memo;
    enum { KERNEL_PLACES = 4 };
    Memo *memo = rt_tile_buffer(w, BUFFER_MEMO, sizeof *memo * KERNEL_PLACES * MAX_DIM * ORDERS);
    memo += ((int)kernel % KERNEL_PLACES * MAX_DIM + axis) * ORDERS + order;
    if (memo->kernel == (int)kernel + 1 && memo->fraction == fraction)
        return memo->weights;
    *memo = (Memo){(int)kernel + 1, fraction, {0}};
    for (int tap = 0; tap < 2 * kernel_support(kernel); tap++) {
        double polynomial[MAX_KERNEL_DEGREE + 1], weight = 0;
        kernel_weight(kernel, order, tap, polynomial);
        for (int power = kernel_degree(kernel); power >= 0; power--)
            weight = weight * fraction + polynomial[power];
        memo->weights[tap] = (real)weight;
    }
    return memo->weights;
}

static bool tap_is_idle(const Track *tracks, int count, int tap)
{
    for (const Track *track = tracks; track < tracks + count; track++)
        for (int order = 0; order < track->orders; order++)
            if (track->weights[order][tap] != 0)
                return false;
    return true;
}

/* Leaves out the taps at either end that have no weight in any of these tracks. */
static void trim_taps(Track *tracks, int count, int support)
{
    int first = 0, end = 2 * support;
    while (end > 1 && tap_is_idle(tracks, count, end - 1))
        end--;
    while (first + 1 < end && tap_is_idle(tracks, count, first))
        first++;
    for (Track *track = tracks; track < tracks + count; track++) {
        track->lowest = first + 1 - support;
        track->taps = end - first;
        for (int order = 0; first > 0 && order < track->orders; order++)
            for (int t = 0; t < track->taps; t++)
                track->weights[order][t] = track->weights[order][first + t];
    }
}

/* A derivative that jumps at the samples is taken from one side, and is not symmetric. */
static bool is_centred(const Track *track)
{
    const int last = track->taps - 1;
    if (last != 2 && last != 4)
        return false;
    for (int order = 0; order < track->orders; order++)
        for (int t = 0; t <= last / 2; t++)
            if (track->weights[order][t] != (order % 2 ? -1 : 1) * track->weights[order][last - t])
                return false;
    return true;
}

/* x and y get the same taps, so that one loop serves for each number of them. */
static void find_weights(RtWorker *w, Track *tracks, const PatchPlan *plan)
{
    const Kernel kernel = plan->leaves->kernel;
    for (int axis = 0; axis < plan->dim; axis++) {
        Track *track = &tracks[axis];
        track->orders = 0;
        for (int k = 0; k < plan->count; k++)
            for (; track->orders <= plan->leaves[k].order[axis]; track->orders++)
                __builtin_memcpy(track->weights[track->orders],
                                 weights_at(w, kernel, track->orders, axis, track->fraction),
                                 sizeof(Weights));
    }
    trim_taps(tracks, plan->dim < 2 ? 1 : 2, kernel_support(kernel));
    trim_taps(tracks + 2, plan->dim > 2, kernel_support(kernel));
    for (int axis = 0; axis < plan->dim; axis++)
        tracks[axis].centred = is_centred(&tracks[axis]);
}

/* Every index that the stencils of `count` probes cover. */
static Stretch covered(const Track *track, int count, int64_t size)
{
    const int travel = (int)track->step * (count - 1);
    return stretch_of(track->cell + track->lowest + (travel < 0 ? travel : 0), 1,
                      (travel < 0 ? -travel : travel) + track->taps, size);
}

/* The probes whose own positions are within the image. */
static Stretch probed(const Track *track, int count, int64_t size)
{
    return stretch_of(track->cell, track->step, count, size - (track->fraction > 0));
}

/* ---- Summing them ---- */

/* Whether the planes can be summed where they lie, and the margins copied from the sums. */
static bool needs_no_copy(const Window *window)
{
    if (!lies_as_reals(window) || window->border == BORDER_CONSTANT)
        return false;
    FOR_MARGINS(column, window->x)
    if (twin_of(window, column) < 0)
        return false;
    return true;
}

static Stack stack_planes(RtWorker *w, const Window *window, const Track *z, bool in_place)
{
    const int height = window->y.count;
    const ptrdiff_t area = window->pitch * height;
    const RtImage *im = window->im;
    ptrdiff_t *rows = rt_tile_buffer(w, BUFFER_ROWS, sizeof *rows * (size_t)height);
    real *copies = in_place ? NULL : reals_buffer(w, BUFFER_PLANES, area * z->taps);
    Stack stack = {{0},
                   rows,
                   z->taps,
                   height,
                   in_place ? window->x.from : 0,
                   in_place ? window->x.to : window->x.count,
                   window->pitch,
                   z->centred};
    for (int t = 0; t < z->taps; t++) {
        const int64_t plane = z->cell + z->lowest + t;
        if (copies)
            fetch_window(copies + area * t, window, plane);
        stack.planes[t] =
            copies ? copies + area * t
                   : (const real *)im->samples +
                         sample_place(window, window->x.first + stack.from, 0,
                                      image_border_index(window->border, plane, im->size[2]));
    }
    for (int row = 0; row < height; row++)
        rows[row] = copies ? window->pitch * row : index_at(window, 1, row) * im->size[0];
    return stack;
}

/* The window summed along z, for each order in turn. */
static void sum_along_z(RtWorker *w, const Window *window, const Track *z, real **sums)
{
    const ptrdiff_t area = window->pitch * window->y.count + LANES;
    const bool in_place = needs_no_copy(window);
    real *room = reals_buffer(w, BUFFER_SUMS, area * z->orders);
    for (int order = 0; order < z->orders; order++)
        sums[order] = room + area * order;
    if (z->taps == 1 && z->orders == 1 && z->weights[0][0] == 1) {
        fetch_window(room, window, z->cell + z->lowest);
        return;
    }
    const Stack stack = stack_planes(w, window, z, in_place);
    sum_planes(&stack, sums, z->weights, z->orders);
    FOR_MARGINS(column, window->x)
    {
        const int twin = twin_of(window, column);
        for (int order = 0; in_place && order < z->orders; order++)
            copy_column(sums[order], window, column, twin);
    }
}

static Symmetry symmetry_of(const Track *tracks, const RtProbe *leaf, int axis)
{
    return !tracks[0].centred || !tracks[1].centred ? LOPSIDED : leaf->order[axis] % 2 ? ODD : EVEN;
}

static void sum_leaf(RtWorker *w, const RtTile *tile, const Window *window, const Track *tracks,
                     const real *plane, const RtProbe *leaf, real *out)
{
    const Track *x = &tracks[0], *y = &tracks[1];
    const Sheet sheet = {plane + (y->cell + y->lowest - window->y.first) * window->pitch,
                         y->taps > 1 ? window->pitch : 0,
                         y->step * window->pitch,
                         window->x.count - x->taps + 1,
                         tile->rows,
                         x->taps,
                         symmetry_of(tracks, leaf, 0),
                         symmetry_of(tracks, leaf, 1)};
    real *all =
        x->step == 1 ? out : reals_buffer(w, BUFFER_UNPICKED, (ptrdiff_t)sheet.length * sheet.rows);
    sum_sheet(&sheet, all, x->weights[leaf->order[0]], y->weights[leaf->order[1]]);
    const real *row = all + (x->step < 0 ? sheet.length - 1 : 0);
    for (int r = 0; x->step != 1 && r < tile->rows; r++, row += sheet.length)
        for (int i = 0; i < tile->length; i++)
            *out++ = row[i * x->step];
}

static bool is_first_of_component(const PatchPlan *plan, int k)
{
    for (int earlier = 0; earlier < k; earlier++)
        if (plan->leaves[earlier].component == plan->leaves[k].component)
            return false;
    return true;
}

static void sum_component(RtWorker *w, const RtTile *tile, const PatchPlan *plan,
                          const Window *window, const Track *tracks, Patch *patches)
{
    real *planes[ORDERS] = {0};
    sum_along_z(w, window, &tracks[2], planes);
    for (int k = 0; k < plan->count; k++) {
        const RtProbe *leaf = &plan->leaves[k];
        if (leaf->component != window->component)
            continue;
        real *values = reals_buffer(w, plan->buffer + k, (ptrdiff_t)tile->length * tile->rows);
        sum_leaf(w, tile, window, tracks, planes[leaf->order[2]], leaf, values);
        patches[k].values = values;
    }
}

bool rt_patch_probes(RtWorker *w, const RtTile *tile, image im, const PatchPlan *plan,
                     const Course *courses, real fill, Patch *patches)
{
    Track tracks[MAX_DIM];
    for (int axis = 0; axis < MAX_DIM; axis++) {
        tracks[axis] = (Track){.taps = 1, .orders = 1, .weights = {{1}}};
        if (!im || (axis < plan->dim && !follow_course(&tracks[axis], &courses[axis], axis, tile)))
            return false;
    }
    find_weights(w, tracks, plan);
    Window window = window_of(w, im, plan, fill, covered(&tracks[0], tile->length, im->size[0]),
                              covered(&tracks[1], tile->rows, im->size[1]));
    const Stretch columns = probed(&tracks[0], tile->length, im->size[0]);
    const Stretch rows = probed(&tracks[1], tile->rows, im->size[1]);
    Patch shape = patch_within(&columns, &rows, probed(&tracks[2], 1, im->size[2]).to > 0);
    shape.pitch = tile->length;
    shape.next = forecast(tile, &window, tracks[1].cell,
                          tracks[2].cell + tracks[2].lowest + tracks[2].taps - 1);
    for (int k = 0; k < plan->count; k++)
        patches[k] = shape;
    for (int k = 0; k < plan->count; k++) {
        window.component = plan->leaves[k].component;
        if (is_first_of_component(plan, k))
            sum_component(w, tile, plan, &window, tracks, patches);
    }
    return true;
}
