/* Writing output arrays: what each format holds, and that files appear whole or not at all. */
#include "runtime/files/common.h"
#include "runtime/formats/teem.h"

#include <CUnit/Basic.h>
#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const OutputStyle plain = {0};
static const float twelve[] = {0, 0.1F, 2, 3, 4, 5, 6, 7, 8, 9, 10, 255};
static const RtType vec2 = {.item = TY_REAL, .rank = 1, .shape = (int[]){2}, .width = 2};

/* vec2s on a grid of 3 x 2. */
static OutputArray grid(void)
{
    OutputArray array = output_array_of(&vec2, SAMPLE_F32);
    output_array_add_axis(&array, 3, AXIS_SPACE);
    output_array_add_axis(&array, 2, AXIS_SPACE);
    array.data = twelve;
    return array;
}

static bool save(const char *path, const OutputArray *array, const OutputStyle *style)
{
    OutputBatch batch = {0};
    FileReport report = {0};
    const bool saved =
        output_draft(&batch, path, array, style, &report) && output_commit(&batch, &report);
    CU_ASSERT_EQUAL(saved, !report.error);
    output_discard(&batch);
    file_report_clear(&report);
    return saved;
}

static bool starts_with(const char *path, const char *text)
{
    char found[512] = "";
    FILE *file = fopen(path, "r");
    const bool same = file && fread(found, 1, sizeof found - 1, file) >= strlen(text) &&
                      strncmp(found, text, strlen(text)) == 0;
    if (file)
        fclose(file);
    return same;
}

/* Empty the current folder, and give the number of files that it held. */
static int sweep(void)
{
    int count = 0;
    DIR *folder = opendir(".");
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += unlink(entry->d_name) == 0;
    closedir(folder);
    return count;
}

static void components_have_their_kinds(void)
{
    static const struct {
        int rank, shape[2], width, axes;
        AxisKind kind;
    } cases[] = {{0, {0}, 1, 0, AXIS_SPACE},        {0, {0}, 3, 1, AXIS_LIST},
                 {1, {3}, 3, 1, AXIS_3_VECTOR},     {1, {2}, 4, 1, AXIS_LIST},
                 {1, {5}, 5, 1, AXIS_LIST},         {2, {2, 2}, 4, 1, AXIS_2D_MATRIX},
                 {2, {3, 3}, 9, 1, AXIS_3D_MATRIX}, {2, {2, 3}, 6, 1, AXIS_LIST}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const RtType type = {
            .rank = cases[i].rank, .shape = cases[i].shape, .width = cases[i].width};
        const OutputArray array = output_array_of(&type, SAMPLE_F32);
        CU_ASSERT(array.axis_count == cases[i].axes && array.kind[0] == cases[i].kind);
    }
}

static void headers_and_text_are_exact(void)
{
    OutputArray array = grid();
    CU_ASSERT(save("a.nrrd", &array, &plain));
    CU_ASSERT(starts_with("a.nrrd",
                          "NRRD0003\ntype: float\ndimension: 3\nsizes: 2 3 2\n"
                          "kinds: 2-vector space space\nendian: little\nencoding: raw\n\n"));
    CU_ASSERT_FALSE(save("a.txt", &array, &plain));
    CU_ASSERT_FALSE(save("a.pgm", &array, &plain));
    array.axis_count = 2;
    CU_ASSERT(save("a.txt", &array, &plain) && starts_with("a.txt", "0 0.100000001\n2 3\n4 5\n"));
    CU_ASSERT_FALSE(save("a.png", &array, &plain));
    const OutputArray bytes = {SAMPLE_U8,     false, 2, {2, 1}, {AXIS_SPACE, AXIS_SPACE},
                               .data = "\1\1"};
    CU_ASSERT(save("a.pgm", &bytes, &plain) && starts_with("a.pgm", "P5\n2 1\n255\n\1\1"));
    CU_ASSERT_EQUAL(sweep(), 3);
}

static void every_format_reads_back(void)
{
    static const char *const paths[] = {"a.nrrd", "LIST 100%d.nhdr", "a.nii", "a.NII.GZ", "a.png"};
    const OutputArray array = grid();
    const RtType type = {.spelling = "", .width = 2, .image_dim = 2};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        FileReport report = {0};
        CU_ASSERT(save(paths[i], &array, &plain));
        RtImage *image = image_read(paths[i], &type, false, &report);
        CU_ASSERT_PTR_NOT_NULL_FATAL(image);
        CU_ASSERT(image->size[0] == 3 && image->size[1] == 2);
        for (int at = 0; at < COUNT_OF(twelve); at++)
            CU_ASSERT_EQUAL(sample_value(image->type, image->samples, at),
                            image->type == SAMPLE_U8 ? roundf(twelve[at]) : twelve[at]);
        image_free(image);
    }
    CU_ASSERT_EQUAL(sweep(), COUNT_OF(paths) + 1);
}

static void a_nrrd_is_filled_in_place(void)
{
    OutputArray array = grid();
    FileReport report = {0};
    Nrrd *nrrd = nrrdNew();
    CU_ASSERT(output_to_nrrd(&array, "out", nrrd, &report));
    const void *first = nrrd->data;
    CU_ASSERT(output_to_nrrd(&array, "out", nrrd, &report) && nrrd->data == first);
    CU_ASSERT(!nrrdCheck(nrrd) && nrrd->dim == 3 && nrrd->axis[0].kind == nrrdKind2Vector);
    CU_ASSERT_EQUAL(((const float *)nrrd->data)[11], 255);
    array.size[2] = 0;
    CU_ASSERT(output_to_nrrd(&array, "out", nrrd, &report) && !nrrd->data && nrrd->dim == 0);
    nrrdNuke(nrrd);
}

static void a_failed_write_leaves_the_old_file(void)
{
    static const char *const paths[] = {"a.nrrd", "a.nii", "a.nii.gz", "a.png"};
    const OutputArray array = grid();
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < COUNT_OF(paths); i++) {
        struct stat before, after;
        CU_ASSERT(save(paths[i], &array, &plain) && stat(paths[i], &before) == 0);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){before.st_size - 1, limit.rlim_max});
        const bool saved = save(paths[i], &array, &plain);
        setrlimit(RLIMIT_FSIZE, &limit);
        CU_ASSERT(!saved && stat(paths[i], &after) == 0 && after.st_ino == before.st_ino);
        CU_ASSERT_EQUAL(sweep(), 1);
    }
}

static void a_kill_leaves_nothing(void)
{
    const OutputArray array = grid();
    const pid_t child = fork();
    if (child == 0) {
        if (output_draft(&(OutputBatch){0}, "a.nhdr", &array, &plain, &(FileReport){0}))
            raise(SIGKILL);
        _exit(1);
    }
    int status;
    CU_ASSERT(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    CU_ASSERT_EQUAL(sweep(), 0);
}

static void a_failed_commit_is_undone(void)
{
    const OutputArray array = grid();
    OutputBatch batch = {0};
    FileReport report = {0};
    mkdir("gone", 0777);
    CU_ASSERT(output_draft(&batch, "a.nrrd", &array, &plain, &report) &&
              output_draft(&batch, "gone/b.nrrd", &array, &plain, &report) &&
              output_draft(&batch, "c.nrrd", &array, &plain, &report));
    CU_ASSERT_EQUAL(rmdir("gone"), 0);
    CU_ASSERT_FALSE(output_commit(&batch, &report));
    CU_ASSERT(report.error && strstr(report.error, "gone/b.nrrd"));
    file_report_clear(&report);
    CU_ASSERT_EQUAL(sweep(), 0);
}

static void links_and_permissions_are_kept(void)
{
    const OutputArray array = grid();
    struct stat status;
    CU_ASSERT_EQUAL(symlink("real", "link"), 0);
    CU_ASSERT(save("link", &array, &plain) && chmod("real", 0640) == 0);
    CU_ASSERT(save("link", &array, &plain) && starts_with("real", "NRRD"));
    CU_ASSERT(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    CU_ASSERT(stat("real", &status) == 0 && (status.st_mode & 0777) == 0640);
    CU_ASSERT_EQUAL(sweep(), 2);
}

static void paths_are_checked_without_a_trace(void)
{
    char long_name[300] = "";
    memset(long_name, 'x', sizeof long_name - 1);
    CU_ASSERT(symlink("loop", "loop") == 0 && mkfifo("pipe", 0600) == 0);
    const char *const bad[] = {"", ".", "absent/", "absent/a.nrrd", "loop", "pipe/a", long_name};
    FileReport report = {0};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        CU_ASSERT(!output_check_path(bad[i], &report) && report.error);
        file_report_clear(&report);
    }
    CU_ASSERT(output_check_path("a.nhdr", &report) && output_check_path("pipe", &report));
    CU_ASSERT_EQUAL(sweep(), 2);
}

static void a_large_result_s_memory_serves_the_next(void)
{
    const RtImage header = {.dim = 2, .components = 1, .size = {1500, 1000, 1}, .type = SAMPLE_F32};
    RtImage *image = image_create(&header, NULL);
    const uintptr_t block = (uintptr_t)image->storage;
    image_recycle(image);
    void *rival = aligned_alloc(2 << 20, 6 << 20); /* would get the block, had it been freed */
    image = image_create(&header, NULL);
    CU_ASSERT(rival && (uintptr_t)image->storage == block);
    image_free(image);
    free(rival);
}

int main(void)
{
    char folder[] = "image-write-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("writing outputs", NULL, NULL);
    CU_ADD_TEST(suite, components_have_their_kinds);
    CU_ADD_TEST(suite, headers_and_text_are_exact);
    CU_ADD_TEST(suite, every_format_reads_back);
    CU_ADD_TEST(suite, a_nrrd_is_filled_in_place);
    CU_ADD_TEST(suite, a_failed_write_leaves_the_old_file);
    CU_ADD_TEST(suite, a_kill_leaves_nothing);
    CU_ADD_TEST(suite, a_failed_commit_is_undone);
    CU_ADD_TEST(suite, links_and_permissions_are_kept);
    CU_ADD_TEST(suite, paths_are_checked_without_a_trace);
    CU_ADD_TEST(suite, a_large_result_s_memory_serves_the_next);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0 || chdir("..") != 0 || rmdir(folder) != 0;
}
