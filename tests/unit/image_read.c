/* Reading images and sequences, probing them and padding them. */
#include "runtime/files/common.h"
#include "runtime/formats/teem.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static RtType image_type(int dim, int width)
{
    return (RtType){.spelling = "IMAGE", .item = TY_REAL, .width = width, .image_dim = dim};
}

static RtType sequence_type(ValueType item, int width)
{
    return (RtType){.spelling = "LIST", .item = item, .width = width, .dynamic = true};
}

/* A file that exists only in memory, until the tests end. */
typedef struct {
    char path[32];
} Scratch;

static Scratch scratch(const char *content)
{
    Scratch file;
    const int fd = memfd_create("image", 0);
    CU_ASSERT_EQUAL(write(fd, content, strlen(content)), (ssize_t)strlen(content));
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", fd);
    return file;
}

static void expect_error(FileReport *report, const char *words)
{
    const bool said = report->error && strcasestr(report->error, words);
    if (!said)
        fprintf(stderr, "wanted `%s`, got `%s`\n", words, report->error ? report->error : "");
    CU_ASSERT(said);
    file_report_clear(report);
}

/* ---- The manifest ---- */

enum {
    FILE_NAME,
    EXPECT,
    DIM,
    SHAPE,
    SIZES,
    AT,
    VALUE,
    GRADIENT,
    VALUE_TOL,
    GRADIENT_TOL,
    WORD,
    CELLS
};

static bool probes_match(const RtImage *image, char **cell)
{
    double x[MAX_DIM] = {0};
    bool right = true;
    for (int world = 0; world < image->dim; world++) {
        const double p = strtod(cell[AT], &cell[AT]);
        for (int a = 0; a < image->dim; a++)
            x[a] += image->to_index[a][world] * p + (world ? 0 : image->to_index[a][MAX_DIM]);
        right &= image->size[world] == strtol(cell[SIZES], &cell[SIZES], 10);
    }
    for (int c = 0; c < image->components; c++) {
        const double value = image_probe(image, &(RtProbe){.component = c}, x, 0);
        right &= fabs(value - strtod(cell[VALUE], &cell[VALUE])) <= atof(cell[VALUE_TOL]);
        for (int world = 0; world < image->dim; world++) {
            double slope = 0;
            for (int a = 0; a < image->dim; a++) {
                RtProbe probe = {.component = c};
                probe.order[a] = 1;
                slope += image->to_index[a][world] * image_probe(image, &probe, x, 0);
            }
            right &=
                fabs(slope - strtod(cell[GRADIENT], &cell[GRADIENT])) <= atof(cell[GRADIENT_TOL]);
        }
    }
    return right;
}

static bool header_matches(const RtImage *image, const char *path, const RtType *type,
                           bool use_double)
{
    RtImage header;
    FileReport report = {0};
    const bool read = image_read_header(path, type, use_double, &header, &report);
    file_report_clear(&report);
    return read && !header.samples && header.type == image->type &&
           memcmp(header.size, image->size, sizeof header.size) == 0 &&
           header.to_index[0][MAX_DIM] == image->to_index[0][MAX_DIM];
}

static bool row_holds(const char *folder, char *row, bool use_double)
{
    char *cell[CELLS], path[4096];
    for (int i = 0; i < CELLS; i++)
        cell[i] = strsep(&row, "\t");
    snprintf(path, sizeof path, "%s/%s", folder, cell[FILE_NAME]);
    const bool readable = strcmp(cell[EXPECT], "ok") == 0;
    const int dim = readable ? atoi(cell[DIM]) : path_has_extension(path, ".png") ? 2 : 3;
    const RtType type = image_type(dim, atoi(cell[SHAPE]) ? atoi(cell[SHAPE]) : 1);

    FileReport report = {0};
    RtImage *image = image_read(path, &type, use_double, &report);
    const bool holds = readable ? image && probes_match(image, cell) &&
                                      header_matches(image, path, &type, use_double)
                                : !image && strcasestr(report.error + strlen(folder), cell[WORD]);
    if (!holds)
        fprintf(stderr, "%s: %s\n", path, report.error ? report.error : "misread");
    file_report_clear(&report);
    image_free(image);
    return holds;
}

typedef struct {
    bool use_double;
    int rows, failures;
} Tally;

static void *check_manifest(void *context)
{
    Tally *tally = context;
    char folder[2048], path[4096], *row = NULL;
    snprintf(folder, sizeof folder, "%s/tests/formats", getenv("srcdir") ? getenv("srcdir") : ".");
    snprintf(path, sizeof path, "%s/manifest.tsv", folder);
    FILE *manifest = fopen(path, "r");
    if (!manifest)
        return NULL;
    for (size_t room = 0; getline(&row, &room, manifest) > 0;)
        tally->failures += tally->rows++ > 0 && !row_holds(folder, row, tally->use_double);
    free(row);
    fclose(manifest);
    return NULL;
}

static void manifest_holds_in_two_threads(void)
{
    Tally single = {.use_double = false}, twice = {.use_double = true};
    pthread_t other;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&other, NULL, check_manifest, &twice), 0);
    check_manifest(&single);
    pthread_join(other, NULL);
    CU_ASSERT(single.rows > 100 && twice.rows == single.rows);
    CU_ASSERT_EQUAL(single.failures + twice.failures, 0);
}

/* ---- Headers as people type them ---- */

#define FILE_WITH(fields, data) "NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\n" fields "\n" data
#define RAW(fields) FILE_WITH("encoding: raw\n" fields, "abcd")

static void lenient_headers_give_the_right_place(void)
{
    static const struct {
        const char *text;
        double step, origin;
    } cases[] = {
        {"\xef\xbb\xbf" RAW("spacings: 2 3  \n"), 2, 0},
        {RAW("SPACINGS:2 3\nKinds: Domain DOMAIN\nmy: key:=value\nunits: mm mm\n"), 2, 0},
        {RAW("space origin: (5,6)\nspace directions: (2,0) (0,1)\nspace dimension: 2\nspacings: 9 "
             "9\n"),
         2, 5},
        {RAW("space dimension: 2\nspace directions: none (0,3)\nkinds: space space\n"), 1, 0},
        {RAW("centers: node node\nkinds: none none\naxismins: 1 1\naxismaxs: 4 4\n"), 3, 1},
        {FILE_WITH("encoding: ascii\n", "97, 98\n9.9e1\t100 and a remark"), 1, 0},
        {"P5 # a comment\n2 2\n255\nabcd", 1, 0},
        {"P2\n2 2 1000\n97 98 99 100", 1, 0},
        {"97 98\n99 100", 1, 0},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        FileReport report = {0};
        const RtType type = image_type(2, 1);
        RtImage *image = image_read(scratch(cases[i].text).path, &type, false, &report);
        CU_ASSERT_PTR_NULL_FATAL(report.error);
        CU_ASSERT(image->axes[0][0] == cases[i].step && image->origin[0] == cases[i].origin);
        for (int at = 0; at < 4; at++)
            CU_ASSERT_EQUAL(sample_value(image->type, image->samples, at), 'a' + at);
        image_free(image);
    }
}

static void bad_files_are_explained(void)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"NRRD0004\ntype: float\ndimen", "truncated"},
        {RAW("axis mins: 0,5 1\n"), "line 6: cannot read `axis mins: 0,5 1`"},
        {RAW("spacings: 1mm 1mm\n"), "spacings"},
        {RAW("spacings: 1 1 1\n"), "spacings"},
        {RAW("space dimension: 2\nspace origin: (1,5,2,5)\n"), "space origin"},
        {RAW("space dimension: 2\nspace origin: (1,5) (2,5)\n"), "space origin"},
        {RAW("space dimension: 2\nspace directions: (1,2) (2,4)\n"), "singular"},
        {RAW("spacing: 2 2\n"), "`spacing` is not a NRRD field"},
        {RAW("byte skip: -5\n"), "byte skip"},
        {RAW("line skip: 3\n"), "truncated"},
        {RAW("kinds: 2-vector domain\n"), "declare it as image(1)[2]"},
        {RAW("data file: s%s%n%d 1 2 1\n"), "cannot be opened"},
        {RAW("data file: s%d 1 2000000000 1\n"), "2000000000 files"},
        {FILE_WITH("encoding: ascii\n", "1 2 3 256"), "sample 4 is `256`"},
        {FILE_WITH("encoding: ascii\n", "1 2 3"), "truncated"},
        {FILE_WITH("encoding: ascii\n", "1,5 2,5 3,5 4,5"), "decimal marks"},
        {FILE_WITH("encoding: hex\n", "0102030g"), "hexadecimal"},
        {FILE_WITH("encoding: gzip\n", "abcd"), "corrupt"},
        {FILE_WITH("encoding: bzip2\n", "abcd"), "corrupt"},
        {"NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2000000000 900\nencoding: gzip\n\nabcd",
         "truncated"},
        {"NRRD0004\ntype: uchar\ndimension: 2\nsizes: 4294967298 2\nencoding: raw\n\nabcd",
         "sizes"},
        {"P5 2000000 2000000 255\nabcd", "truncated"},
        {"\xff\xd8\xff\xe0", "JPEG"},
        {"\1\2\3", "unknown format"},
        {"1 2\n3\n", "line 2"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        FileReport report = {0};
        const RtType type = image_type(2, 1);
        CU_ASSERT_PTR_NULL(image_read(scratch(cases[i][0]).path, &type, false, &report));
        expect_error(&report, cases[i][1]);
    }
}

static void a_header_is_never_read_from_a_pipe(void)
{
    int ends[2];
    CU_ASSERT_EQUAL_FATAL(pipe(ends), 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
    const RtType type = image_type(2, 1);
    RtImage header;
    FileReport report = {0};
    CU_ASSERT_FALSE(image_read_header(path, &type, false, &header, &report));
    expect_error(&report, "not a regular file");
    CU_ASSERT_FALSE(image_read_header("-", &type, false, &header, &report));
    expect_error(&report, "not a regular file");
}

/* ---- Point lists ---- */

static void point_lists_agree_however_saved(void)
{
    static const char *const lists[] = {
        "0.1 -2.5\n3e-300 4\n",
        "\ufeff0.1,-2.5\r\n3e-300, 4",
        "# seeds\n\n  0.1\t-2.5 # first\n\n+3E-300\t4\t\n",
        "Seed points\nx,y\n0.1,-2.5,\n3e-300,4,\n,,\n",
        "sep=;\r\"x\";\"y\"\r0,1;-2,5\r3e-300;4\r",
        "x1\tx2\n0,1\t-2,5\n3,0e-300\t4\n",
        "0,1 -2,5\n3e-300 4\n",
        "\"0,1\",\"-2,5\"\n\"3e-300\",4\n",
        "NRRD0001\ntype: double\ndimension: 2\nsizes: 2 2\nencoding: txt\n\n0.1 -2.5 3e-300 4",
    };
    for (int i = 0; i < COUNT_OF(lists); i++) {
        FileReport report = {0};
        RtSequence points;
        const RtType type = sequence_type(TY_REAL, 2);
        CU_ASSERT_FATAL(
            sequence_read(scratch(lists[i]).path, &type, SAMPLE_F64, &points, NULL, &report));
        const double *got = points.items;
        CU_ASSERT(points.length == 4 && got[0] == 0.1 && got[1] == -2.5 && got[2] == 3e-300 &&
                  got[3] == 4);
        free(points.items);
        file_report_clear(&report);
    }
}

static void doubtful_point_lists_are_refused(void)
{
    static const char *const cases[][2] = {
        {"1 2\n3 4 5\n", "line 2: has 3 numbers"},
        {"1,5,2,5\n", "decimal marks"},
        {"1,,2\n", "line 1: column 2 is empty"},
        {"1 2\nNA 4\n", "line 2: `NA` is not a number"},
        {"1mm 2mm\n3 4\n", "line 1: `1mm`"},
        {"\u22121 \u22122\n3 4\n", "minus sign"},
        {"1,234\t5\n", "thousands"},
        {"1.234;2,5\n", "one decimal mark"},
        {"x y\n", "no numbers"},
        {"1,2\n#DIV/0!,4\n", "line 2: `#DIV/0!`"},
        {"#N/A,4\n", "`#N/A`"},
        {RAW("space dimension: 2\n"), "space"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        FileReport report = {0};
        RtSequence points;
        const RtType type = sequence_type(TY_REAL, 2);
        CU_ASSERT_FALSE(
            sequence_read(scratch(cases[i][0]).path, &type, SAMPLE_F32, &points, NULL, &report));
        expect_error(&report, cases[i][1]);
    }
}

static void items_are_converted_by_value(void)
{
    FileReport report = {0};
    RtSequence s;
    RtType type = sequence_type(TY_INT, 1);
    const Scratch large = scratch("9007199254740993\n-2.75\n");
    CU_ASSERT_FATAL(sequence_read(large.path, &type, SAMPLE_I64, &s, NULL, &report));
    CU_ASSERT(((int64_t *)s.items)[0] == 9007199254740993 && ((int64_t *)s.items)[1] == -2);
    CU_ASSERT_PTR_NOT_NULL(report.warning);
    free(s.items);
    CU_ASSERT_FALSE(sequence_read(large.path, &type, SAMPLE_I32, &s, NULL, &report));
    expect_error(&report, "does not fit an int");

    CU_ASSERT(sequence_read(scratch("# none found\n").path, &type, SAMPLE_I32, &s, NULL, &report));
    CU_ASSERT_EQUAL(s.length, 0);
    free(s.items);

    type = sequence_type(TY_BOOL, 2);
    CU_ASSERT_FATAL(sequence_read(scratch(RAW("")).path, &type, SAMPLE_U8, &s, NULL, &report));
    CU_ASSERT(s.length == 4 && memcmp(s.items, "\1\1\1\1", 4) == 0);
    free(s.items);
}

/* ---- Memory ---- */

static const int16_t six[] = {0, 1, 2, 3, 4, 5};

static void a_nrrd_is_normalised_and_copied(void)
{
    Nrrd *nrrd = nrrdNew();
    FileReport report = {0};
    const RtType type = image_type(1, 2);
    CU_ASSERT_PTR_NULL(image_from_nrrd(nrrd, "img", &type, &report));
    expect_error(&report, "img: the Nrrd holds no array");

    nrrdWrap_va(nrrd, (void *)six, nrrdTypeShort, 2, (size_t)3, (size_t)2);
    nrrd->axis[0].spacing = 4;
    nrrd->axis[1].kind = nrrdKindList;
    RtImage *image = image_from_nrrd(nrrd, "img", &type, &report);
    CU_ASSERT_PTR_NOT_NULL_FATAL(image);
    CU_ASSERT(image->to_index[0][0] == 0.25);
    CU_ASSERT_EQUAL(memcmp(image->samples, (int16_t[]){0, 3, 1, 4, 2, 5}, sizeof six), 0);
    image_free(image);

    RtSequence s;
    const RtType vectors = sequence_type(TY_REAL, 3);
    CU_ASSERT_FATAL(sequence_from_nrrd(nrrd, "xs", &vectors, SAMPLE_F32, &s, &report));
    CU_ASSERT(s.length == 6 && ((float *)s.items)[5] == 5);
    free(s.items);
    nrrdNix(nrrd);
}

/* The samples 2 5, 1 4, 0 3: transposed and flipped. */
static RtImage *strided_image(void)
{
    const ImageArray array = {.data = six + 2,
                              .type = SAMPLE_I16,
                              .dim = 2,
                              .size = {2, 3},
                              .stride = {6, -2},
                              .components = 1,
                              .affine.m = {{0, 2, 0, 10}, {4, 0, 0, 20}}};
    const RtType type = image_type(2, 1);
    return image_from_array(&array, "img", &type, &(FileReport){0});
}

static void an_array_may_have_any_strides(void)
{
    RtImage *image = strided_image();
    CU_ASSERT_PTR_NOT_NULL_FATAL(image);
    CU_ASSERT_EQUAL(memcmp(image->samples, (int16_t[]){2, 5, 1, 4, 0, 3}, sizeof six), 0);
    CU_ASSERT(image->to_index[0][1] == 0.25 && image->to_index[0][MAX_DIM] == -5);
    image_free(image);
}

static void borders_pad_and_probe_alike(void)
{
    static const char *const from_minus_3[] = {"000012222", "000012222", "210012210", "012012012"};
    RtImage *image = strided_image();
    for (Border border = BORDER_NONE; border < BORDER_CONSTANT; border++) {
        for (int i = -3; i <= 5; i++)
            CU_ASSERT_EQUAL(image_border_index(border, i, 3), from_minus_3[border][i + 3] - '0');
        image_pad(image, border);
        const int margin = image->padded[border].margin;
        const int16_t *padded = image->padded[border].samples;
        CU_ASSERT_EQUAL_FATAL(margin, 2 * MAX_SUPPORT);
        for (int j = -margin; j < 3 + margin; j++)
            for (int i = -margin; i < 2 + margin; i++)
                CU_ASSERT_EQUAL(*padded++, image_probe(image, &(RtProbe){.border = border},
                                                       (double[]){i, j}, 0));
    }
    const RtProbe filled = {.kernel = KERNEL_C4HEXIC, .border = BORDER_CONSTANT};
    CU_ASSERT_DOUBLE_EQUAL(image_probe(image, &filled, (double[]){-1e300, INFINITY}, 7), 7, 1e-12);
    CU_ASSERT(isnan(image_probe(image, &filled, (double[]){NAN, 1}, 7)));
    CU_ASSERT(image_is_outside(image, (double[]){NAN, 1}) &&
              !image_is_outside(image, (double[]){1, 2}));
    image_free(image);
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("reading images", NULL, NULL);
    CU_ADD_TEST(suite, manifest_holds_in_two_threads);
    CU_ADD_TEST(suite, lenient_headers_give_the_right_place);
    CU_ADD_TEST(suite, bad_files_are_explained);
    CU_ADD_TEST(suite, a_header_is_never_read_from_a_pipe);
    CU_ADD_TEST(suite, point_lists_agree_however_saved);
    CU_ADD_TEST(suite, doubtful_point_lists_are_refused);
    CU_ADD_TEST(suite, items_are_converted_by_value);
    CU_ADD_TEST(suite, a_nrrd_is_normalised_and_copied);
    CU_ADD_TEST(suite, an_array_may_have_any_strides);
    CU_ADD_TEST(suite, borders_pad_and_probe_alike);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
