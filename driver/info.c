#include "driver/info.h"

#include "driver/complain.h"
#include "runtime/files/common.h"
#include "runtime/formats/read.h"

#include <inttypes.h>
#include <math.h>

/* ---- Percentiles ----
 * Sorting would need a copy of the samples. Instead each pass over them settles 16 more bits of the
 * values at a few ranks, by counting those that begin as each does so far. */

static const int percents[] = {0, 1, 5, 25, 50, 75, 95, 99, 100};

enum { RANKS = 2 * COUNT_OF(percents), DIGIT_BITS = 16, DIGITS = 1 << DIGIT_BITS, PART = 1024 };

typedef struct {
    const RtImage *image;
    int64_t finite;
    int settled;         /* bits of the keys */
    uint64_t fractions;  /* every bit that is set in some sample */
    uint64_t key[RANKS]; /* in rising order */
    int64_t rank[RANKS]; /* among the samples whose keys begin so */
    int64_t (*counts)[DIGITS];
} Search;

/* Keys are in the order of their numbers, and keep a number's trailing zeros. */
static uint64_t key_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &(double){fabs(value)}, sizeof bits);
    return (UINT64_C(1) << 63) + (value < 0 ? -bits : bits);
}

static double value_of(uint64_t key)
{
    const bool is_negative = key >> 63 == 0;
    const uint64_t bits = (is_negative ? -key : key) ^ UINT64_C(1) << 63;
    double value;
    memcpy(&value, &bits, sizeof value);
    return is_negative ? -value : value;
}

/* Ranks whose keys begin alike share the counts of the first. */
static int first_like(const Search *s, uint64_t key)
{
    const uint64_t start = s->settled ? key >> (64 - s->settled) << (64 - s->settled) : 0;
    int first = 0;
    while (first < RANKS && s->key[first] != start)
        first++;
    return first;
}

static void count_digits(Search *s)
{
    const RtImage *image = s->image;
    const int64_t count = image_sample_count(image);
    memset(s->counts, 0, (RANKS + 1) * sizeof *s->counts);
    s->finite = 0;
    for (int64_t at = 0; at < count; at += PART) {
        const int length = count - at < PART ? (int)(count - at) : PART;
        double part[PART];
        samples_to_reals(part, SAMPLE_F64, (char *)image->samples + at * sample_bytes(image->type),
                         image->type, length);
        for (int i = 0; i < length; i++) {
            if (!isfinite(part[i]))
                continue;
            const uint64_t key = key_of(part[i]);
            s->counts[first_like(s, key)][key << s->settled >> (64 - DIGIT_BITS)]++;
            s->fractions |= key;
            s->finite++;
        }
    }
}

static void settle_digits(Search *s)
{
    for (int i = RANKS - 1; i >= 0; i--) {
        const int64_t *counts = s->counts[first_like(s, s->key[i])];
        uint64_t digit = 0;
        while (s->rank[i] >= counts[digit])
            s->rank[i] -= counts[digit++];
        s->key[i] |= digit << (64 - DIGIT_BITS - s->settled);
    }
    s->settled += DIGIT_BITS;
}

/* As NumPy's, of the finite samples. Gives how many of those there are. */
static int64_t find_percentiles(Arena *a, const RtImage *image, double *values)
{
    Search s = {image, .counts = arena_alloc(a, RANKS + 1, sizeof *s.counts)};
    count_digits(&s);
    if (s.finite == 0)
        return 0;
    for (int i = 0; i < RANKS; i++)
        s.rank[i] = ((s.finite - 1) * percents[i / 2] + (i % 2 ? 99 : 0)) / 100;
    for (settle_digits(&s); s.settled < 64 && s.fractions << s.settled; settle_digits(&s))
        count_digits(&s);
    for (int i = 0; i < RANKS; i += 2) {
        const double share = (double)((s.finite - 1) * percents[i / 2] % 100) / 100;
        values[i / 2] = (1 - share) * value_of(s.key[i]) + share * value_of(s.key[i + 1]);
    }
    return s.finite;
}

/* ---- The description ---- */

static void print_vector(const char *before, int dim, double x, double y, double z)
{
    const double vector[] = {x, y, z};
    for (int i = 0; i < dim; i++)
        printf("%s%g", i ? ", " : before, vector[i] + 0.0); /* no -0 */
    putchar(']');
}

static void print_place(const RtImage *image)
{
    const double(*axes)[MAX_DIM] = image->axes;
    for (int a = 0; a < image->dim; a++)
        printf("%s%g", a ? " x " : "spacing      ",
               hypot(hypot(axes[0][a], axes[1][a]), axes[2][a]));
    if (image->placement.unit)
        printf(" %s", unit_name(image->placement.unit));
    printf("\nspace        %s", image->space ? image_space_name(image->space) : "none named");
    print_vector("\norigin       [", image->dim, image->origin[0], image->origin[1],
                 image->origin[2]);
    for (int a = 0; a < image->dim; a++)
        print_vector(a ? " [" : "\nsteps        [", image->dim, axes[0][a], axes[1][a], axes[2][a]);
    putchar('\n');
}

static void print_values(Arena *a, const RtImage *image)
{
    enum { LAST = COUNT_OF(percents) - 1 };
    double values[LAST + 1];
    const int64_t finite = find_percentiles(a, image, values);
    if (finite > 0) {
        printf("range        %.7g to %.7g\npercentiles", values[0], values[LAST]);
        for (int i = 1; i < LAST; i++)
            printf("  %d%%: %g", percents[i], values[i]);
        putchar('\n');
    }
    if (finite < image_sample_count(image))
        printf("not finite   %" PRId64 " of %" PRId64 "\n", image_sample_count(image) - finite,
               image_sample_count(image));
}

bool info_print(Compiler *c, const char *path)
{
    const RtType any = {
        .spelling = "any image", .item = TY_REAL, .width = ANY_SIZE, .image_dim = ANY_SIZE};
    FileReport report = {0};
    RtImage *image = image_read(path, &any, c->settings.use_double, &report);
    for (const char *line = report.warning; line && *line; line += *line == '\n') {
        const int length = (int)strcspn(line, "\n");
        fprintf(c->messages, "diderotc: warning: %.*s\n", length, line);
        line += length;
    }
    const bool read = image || complain(c, "%s", report.error);
    file_report_clear(&report);
    if (!read)
        return false;
    printf("sizes        %s\n", sizes_text(image->size, image->dim).text);
    printf("components   %d\ntype         %s\n", image->components, sample_type_name(image->type));
    print_place(image);
    print_values(&c->arena, image);
    printf("declare as   input image(%d)[%s] img;\n", image->dim,
           image->components > 1 ? arena_format(&c->arena, "%d", image->components) : "");
    image_free(image);
    return true;
}
