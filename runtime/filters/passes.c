/* runtime/filters/passes.c: a filter in two passes over memory.
 *
 * The first takes each plane of the image along x and then y. The second takes the result along z,
 * in place, seeing each plane as one long row. Either cuts its planes into tiles that fit the
 * cache. A tile's rows are brought into a buffer, and a border control is then only a choice of
 * pointers. */
#include "runtime/filters/passes.h"

#include "runtime/base/counts.h"
#include "runtime/filters/convolver.h"

#include <stdlib.h>

enum {
    TILE_BYTES = 1 << 18,
    ROWS_AHEAD = 4,
    NARROWEST = 128, /* a tile's width, in reals */
    WIDEST = 4096,
    MOST_PRODUCTS = 1 << 28, /* in a row of a tile, after which a worker looks for a halt */
    ROWS_FOR_A_MARGIN = 16,  /* so that rows which two tiles bring in are few */
};

typedef struct {
    RtWorld *world;
    const Filter *filter;
    const RtConvolver *convolver;
    const RtImage *from;
    int64_t width, height, planes; /* in samples */
    RealTaps along, across;
    int64_t real_bytes, sample_bytes; /* of the result */
    const char *fill;                 /* one sample of it */

    int64_t tile_width, tile_height, tiles_across, tiles_down;
    int64_t row_bytes, buffered_rows;
    char *buffers; /* one for each worker */
    int64_t buffer_bytes;
    _Atomic int64_t *done; /* samples, in both passes */
    int64_t total;
} Pass;

typedef struct {
    int64_t x, y, plane, width, height;
    char *line;        /* a row with its margins, on its way to being filtered along */
    char *buffered;    /* the rows, and after them one of the fill */
    const void **rows; /* by their y in the tile, margins included */
} Tile;

/* ---- One tile ---- */

static void convert(const Pass *p, char *to, int64_t first, int64_t count)
{
    const RtImage *from = p->from;
    const int64_t bytes = (int64_t)from->components * sample_bytes(from->type);
    samples_to_reals(to, p->filter->to->type, (const char *)from->samples + first * bytes,
                     from->type, count * from->components);
}

static void prefetch(const Pass *p, int64_t first, int64_t count)
{
    const int64_t bytes = (int64_t)p->from->components * sample_bytes(p->from->type);
    for (int64_t at = first * bytes; at < (first + count) * bytes; at += CACHE_LINE)
        __builtin_prefetch((const char *)p->from->samples + at, 0, 2);
}

/* The `count` samples past one end of a row: `edge` is its own last on that side, and `outward` is
 * 1 or -1. No radius is greater than the row is long. */
static void add_margin(const Pass *p, char *edge, int outward, int64_t row, int64_t count)
{
    const int64_t bytes = p->sample_bytes, step = outward * bytes;
    const Border border = p->filter->border;
    if (border != BORDER_WRAP)
        samples_copy(edge + step, step, border == BORDER_CONSTANT ? p->fill : edge,
                     border == BORDER_MIRROR ? -step : 0, bytes, count);
    else if (outward > 0)
        convert(p, edge + bytes, row, count);
    else
        convert(p, edge - count * bytes, row + p->width - count, count);
}

static void bring_row(const Pass *p, const Tile *t, int64_t y, char *to)
{
    const int64_t row = (t->plane * p->height + y) * p->width, radius = p->along.radius;
    if (radius == 0) {
        convert(p, to, row + t->x, t->width);
        return;
    }
    const int64_t before = least(radius, t->x), after = least(radius, p->width - t->x - t->width);
    const int64_t bytes = p->sample_bytes, components = p->from->components;
    prefetch(p, row + ROWS_AHEAD * p->width + t->x, t->width);
    char *centre = t->line + radius * bytes;
    convert(p, centre - before * bytes, row + t->x - before, before + t->width + after);
    add_margin(p, centre - before * bytes, -1, row, radius - before);
    add_margin(p, centre + (t->width + after - 1) * bytes, 1, row, radius - after);
    p->convolver->along(to, centre, t->width * components, components, p->along);
}

static bool goes_on(const Pass *p)
{
    return atomic_load_explicit(&p->world->halt, memory_order_relaxed) == HALT_NONE;
}

/* A tile as high as the plane has every row already, for its margins to point to. */
static void bring_rows(const Pass *p, const Tile *t)
{
    const bool whole = p->tiles_down == 1;
    char *fill = t->buffered + p->buffered_rows * p->row_bytes;
    if (p->filter->border == BORDER_CONSTANT)
        samples_copy(fill, p->sample_bytes, p->fill, 0, p->sample_bytes, t->width);
    for (int64_t i = -p->across.radius; i < t->height + p->across.radius && goes_on(p); i++) {
        const int64_t y = image_border_index(p->filter->border, t->y + i, p->height);
        char *row = y < 0 ? fill : t->buffered + (whole ? y : i + p->across.radius) * p->row_bytes;
        if (whole ? y == i && y >= 0 : y >= 0)
            bring_row(p, t, y, row);
        t->rows[i] = row;
    }
}

/* The last rows overlap those before them, as they cost least in full groups. What is wanted next
 * is the next tile if the pass is in place, and otherwise the next rows. */
static void write_rows(const Pass *p, const Tile *t)
{
    const int64_t components = p->from->components, count = least(ROWS_AT_ONCE, t->height);
    const int64_t ahead =
        (p->from == p->filter->to ? t->width : count * p->width) * p->sample_bytes;
    for (int64_t next = 0; next < t->height && goes_on(p); next += ROWS_AT_ONCE) {
        const int64_t i = least(next, t->height - count);
        const int64_t first = (t->plane * p->height + t->y + i) * p->width + t->x;
        p->convolver->across((char *)p->filter->to->samples + first * p->sample_bytes,
                             p->width * components, t->rows + i, (int)count, t->width * components,
                             p->across, ahead);
    }
}

static void show_progress(void *pass)
{
    const Pass *p = pass;
    world_show_progress(p->world, *p->done, p->total);
}

static int64_t line_bytes(const Pass *p)
{
    return p->row_bytes + pieces(2 * p->along.radius * p->sample_bytes, CACHE_LINE) * CACHE_LINE;
}

static bool run_tile(void *pass, int worker, int64_t number)
{
    const Pass *p = pass;
    Tile t = {.x = number % p->tiles_across * p->tile_width,
              .y = number / p->tiles_across % p->tiles_down * p->tile_height,
              .plane = number / p->tiles_across / p->tiles_down,
              .line = p->buffers + worker * p->buffer_bytes};
    t.width = least(p->tile_width, p->width - t.x);
    t.height = least(p->tile_height, p->height - t.y);
    t.buffered = t.line + line_bytes(p);
    t.rows = (const void **)(t.buffered + (p->buffered_rows + 1) * p->row_bytes) + p->across.radius;
    bring_rows(p, &t);
    write_rows(p, &t);
    *p->done += t.width * t.height;
    if (worker == 0)
        show_progress(pass);
    return goes_on(p);
}

/* ---- A pass ---- */

/* In place, a tile must be as high as the plane, or it would read rows that another has written. */
static void cut_into_tiles(Pass *p)
{
    const int64_t components = p->from->components;
    const int64_t rows = greatest(ROWS_FOR_A_MARGIN * greatest(p->across.radius, ROWS_AT_ONCE),
                                  TILE_BYTES / (p->width * p->sample_bytes));
    p->tile_height =
        p->from == p->filter->to ? p->height : pieces(p->height, pieces(p->height, rows));
    p->tiles_down = pieces(p->height, p->tile_height);

    const int64_t reals = least(least(WIDEST, TILE_BYTES / (p->tile_height * p->real_bytes)),
                                MOST_PRODUCTS / (1 + p->along.radius + p->across.radius));
    const int64_t samples = pieces(greatest(NARROWEST, reals), components);
    const int64_t unit = samples >= NARROWEST / 4 ? CACHE_LINE / p->real_bytes : 1;
    p->tile_width = pieces(pieces(p->width, pieces(p->width, samples)), unit) * unit;
    p->tiles_across = pieces(p->width, p->tile_width);

    /* An odd number of lines to a row spreads a column over the cache's sets. */
    p->row_bytes =
        (pieces(p->tile_width * p->sample_bytes + CONVOLVER_SLACK, CACHE_LINE) | 1) * CACHE_LINE;
    const int64_t with_margins = p->tile_height + 2 * p->across.radius;
    p->buffered_rows = p->tiles_down == 1 ? p->height : with_margins;
    p->buffer_bytes = line_bytes(p) + (p->buffered_rows + 1) * p->row_bytes +
                      pieces(with_margins * (int64_t)sizeof(void *), CACHE_LINE) * CACHE_LINE;
}

static void run_pass(Pass *p)
{
    RtWorld *world = p->world;
    cut_into_tiles(p);
    const int64_t tiles = p->tiles_across * p->tiles_down * p->planes;
    const int workers = world->pool ? (int)least(world->workers, tiles) : 1;
    const size_t bytes = (size_t)(workers * p->buffer_bytes) + CACHE_LINE;
    worker_check_memory(&world->host, bytes);
    /* Lanes past the end of a row are summed too, and any but zeros could be slow ones. */
    char *block = worker_calloc(&world->host, bytes, 1);
    p->buffers = block + (-(uintptr_t)block & (CACHE_LINE - 1));
    pool_run(world->pool, &(PoolJob){run_tile, p, tiles, workers, .pulse = show_progress});
    free(block);
    world_check_halt(world);
}

/* ---- Both ---- */

static RealTaps real_taps(const Filter *filter, int axis, char **room)
{
    const FilterTaps *taps = &filter->taps[axis];
    const RealTaps reals = {taps->radius, *room};
    samples_to_reals(*room, filter->to->type, taps->weights, SAMPLE_F64, taps->radius + 1);
    *room += (taps->radius + 1) * sample_bytes(filter->to->type);
    return reals;
}

void filter_on_cpu(RtWorld *world, const Filter *filter, const RtConvolver *convolver)
{
    const int64_t *size = filter->to->size, components = filter->to->components;
    const int64_t real_bytes = sample_bytes(filter->to->type);
    int64_t reals = components;
    for (int axis = 0; axis < MAX_DIM; axis++)
        reals += filter->taps[axis].radius + 1;
    char *fill = worker_resize(&world->host, &world->filter_reals, (size_t)(reals * real_bytes));
    if (filter->border == BORDER_CONSTANT)
        samples_copy(fill, real_bytes, (const char *)filter->fill, sizeof(RtCell), real_bytes,
                     components);
    char *room = fill + components * real_bytes;
    _Atomic int64_t done = 0;
    const bool solid = filter->taps[2].radius > 0;
    Pass pass = {world,
                 filter,
                 convolver,
                 filter->from,
                 size[0],
                 size[1],
                 size[2],
                 .real_bytes = real_bytes,
                 .sample_bytes = components * real_bytes,
                 .fill = fill,
                 .done = &done,
                 .total = size[0] * size[1] * size[2] * (1 + solid)};
    pass.along = real_taps(filter, 0, &room);
    pass.across = real_taps(filter, 1, &room);
    run_pass(&pass);
    if (!solid)
        return;
    pass.from = filter->to;
    pass.width = size[0] * size[1];
    pass.height = size[2];
    pass.planes = 1;
    pass.along.radius = 0;
    pass.across = real_taps(filter, 2, &room);
    run_pass(&pass);
}
