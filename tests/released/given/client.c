/* A C client of ramp.diderot, built with --namespace=Ramp --snapshot. It is run in a folder that
 * holds spare.nrrd (4 x 1 samples), picture.nrrd (as `picture` below) and weights.txt (10, 20). */
#include "check.h"
#include "ramp.h"

#include <signal.h>

#if !defined(DIDEROT_SINGLE_PRECISION) || !defined(DIDEROT_INT) || !defined(DIDEROT_TARGET_PARALLEL)
#error the header names the wrong precision or target
#endif

static const unsigned char picture[2][3] = {{0, 2, 4}, {10, 12, 14}};

/* The part of `value` that comes from neither the picture nor the weights. */
static const float rest = 1.5F + 25 + 4;

static bool keep_text(void *data, char *text)
{
    strcat(data, text);
    return false;
}

static Ramp_world_t *prepared_world(char *printed)
{
    Ramp_world_t *w = Ramp_new_world();
    CHECK(w && !Ramp_init_world(w));
    CHECK(!printed || !Ramp_set_printer_cb(w, keep_text, printed));
    return w;
}

static void check_values(Ramp_world_t *w, float gain, float added)
{
    Nrrd *out = nrrdNew();
    CHECK(!Ramp_output_get_value(w, out));
    CHECK(out->type == nrrdTypeFloat && out->dim == 2);
    CHECK(out->axis[0].size == 3 && out->axis[1].size == 2 && out->axis[0].kind == nrrdKindSpace);
    for (int k = 0; k < 6; k++)
        CHECK(((float *)out->data)[k] == gain * picture[k / 3][k % 3] + added);
    nrrdNuke(out);
}

static void defaults_can_be_read(void)
{
    Ramp_world_t *w = prepared_world(NULL);
    bool twice = true;
    int32_t rows, size_label;
    float gain, greek, latin, m[4], ends[2][2];
    char *label, *words[2];
    void *spare = w, *weights = w;
    Ramp_input_get_twice(w, &twice);
    Ramp_input_get_rows(w, &rows);
    Ramp_input_get_size_label(w, &size_label);
    Ramp_input_get_gain(w, &gain);
    Ramp_input_get_alpha_prime_2(w, &greek);
    Ramp_input_get_alpha_prime(w, &latin);
    Ramp_input_get_m(w, m);
    Ramp_input_get_ends(w, ends);
    Ramp_input_get_label(w, &label);
    Ramp_input_get_words(w, words);
    Ramp_input_get_spare(w, &spare);
    Ramp_input_get_weights(w, &weights);
    CHECK(!twice && rows == 2 && size_label == 7 && gain == 0.5F && greek == 1.5F && latin == 2.5F);
    CHECK(m[1] == 2 && m[2] == 3 && ends[0][1] == 6 && ends[1][0] == 7 && !spare && !weights);
    CHECK(!strcmp(label, "plain") && !strcmp(words[0], "a") && !strcmp(words[1], "b"));
    CHECK(Ramp_input_get_size_label_2(w) == 5);
    CHECK(!strcmp(Ramp_input_desc_img, "the picture"));
    CHECK(!strcmp(Ramp_input_desc_rows, "how many \"rows\" */ ?\?/ 100%\n"));
    CHECK(strstr(Ramp_describe(), "\"name\": \"gain\""));
    CHECK(!Ramp_any_errors(w));
    Ramp_shutdown(w);
}

static void set_every_input(Ramp_world_t *w)
{
    char label[] = "fancy";
    const char *words[2] = {"x", "y"};
    float m[4] = {0, 1, 2, 0}, ends[2][2] = {{0, 0}, {100, 200}};
    CHECK(!Ramp_input_set_twice(w, true) && !Ramp_input_set_rows(w, 2));
    CHECK(!Ramp_input_set_gain(w, 0.25F) && !Ramp_input_set_size_label(w, -3));
    CHECK(!Ramp_input_set_alpha_prime_2(w, 2) && !Ramp_input_set_alpha_prime(w, 3));
    CHECK(!Ramp_input_set_m(w, m) && !Ramp_input_set_ends(w, ends));
    CHECK(!Ramp_input_set_label(w, label) && !Ramp_input_set_words(w, words));
    label[0] = '?';

    /* Each is copied, so one Nrrd serves for all three. */
    Nrrd *n = nrrdNew();
    CHECK(!nrrdMaybeAlloc_va(n, nrrdTypeUChar, 2, (size_t)3, (size_t)2));
    memcpy(n->data, picture, sizeof picture);
    CHECK(!Ramp_input_set_img(w, n));
    memset(n->data, 0, sizeof picture);
    CHECK(!Ramp_input_set_spare(w, n) && Ramp_input_get_size_spare(w) == 6);
    CHECK(!nrrdMaybeAlloc_va(n, nrrdTypeInt, 1, (size_t)3));
    ((int *)n->data)[2] = 1000;
    CHECK(!Ramp_input_set_weights(w, n) && Ramp_input_get_size_weights(w) == 3);
    nrrdNuke(n);
}

static void a_run_in_steps(void)
{
    char printed[64] = "";
    Ramp_world_t *w = prepared_world(printed);
    set_every_input(w);
    CHECK(!Ramp_create_strands(w) && Ramp_num_strands(w) == 6 && Ramp_num_active_strands(w) == 6);
    CHECK(Ramp_run(w, 1) == 1 && Ramp_num_stable_strands(w) == 3 && Ramp_num_strands(w) == 6);
    CHECK(!strcmp(printed, "fancy y true 0.25 -3\n"));

    Nrrd *lengths = nrrdNew(), *data = nrrdNew();
    CHECK(!Ramp_snapshot_value(w, data) && ((float *)data->data)[5] == 0);
    CHECK(!Ramp_snapshot_mixed(w, data) && data->axis[0].kind == nrrdKind2Vector);
    CHECK(!Ramp_snapshot_seen(w, lengths, data) && data->axis[0].size == 4);
    CHECK(Ramp_run(w, 5) == 1 && Ramp_run(w, 0) == 0 && Ramp_num_steps(w) == 2);

    check_values(w, 0.5F, 2 + 30 + 3 + 1000);
    CHECK(!Ramp_output_get_mixed(w, data) && data->dim == 3);
    CHECK(((float *)data->data)[10] == 101 && ((float *)data->data)[11] == 204);
    static const int32_t extents[] = {0, 0, 0, 1, 1, 1, 2, 0, 2, 2, 4, 2};
    static const int32_t seen[] = {1, 1, 1, 2, 1, 2};
    CHECK(!Ramp_output_get_seen(w, lengths, data) && lengths->dim == 3 && data->axis[0].size == 6);
    CHECK(!memcmp(lengths->data, extents, sizeof extents) &&
          !memcmp(data->data, seen, sizeof seen));
    CHECK(!Ramp_any_errors(w));
    nrrdNuke(lengths);
    nrrdNuke(data);
    Ramp_shutdown(w);
}

/* With no callback, this prints on standard output. */
static void a_run_from_files(void)
{
    Ramp_world_t *w = prepared_world(NULL);
    const uint32_t cores = Ramp_get_num_cores(w);
    CHECK(Ramp_set_num_workers(w, cores + 1) && Ramp_get_num_workers(w) == cores);
    CHECK(!Ramp_set_num_workers(w, 1) && Ramp_get_num_workers(w) == 1);
    CHECK(!Ramp_set_num_workers(w, 0) && Ramp_get_num_workers(w) == cores);
    Ramp_set_verbose(w, true);
    CHECK(Ramp_get_verbose(w));
    Ramp_set_verbose(w, false);
    CHECK(!Ramp_input_set_by_name_img(w, "picture.nrrd"));
    CHECK(!Ramp_input_set_by_name_spare(w, "spare.nrrd"));
    CHECK(!Ramp_input_set_by_name_weights(w, "weights.txt"));
    CHECK(!Ramp_create_strands(w) && Ramp_run(w, 0) == 2);
    check_values(w, 0.5F, rest + 30);
    Ramp_shutdown(w);
}

static void a_run_without_teem(void)
{
    char printed[64] = "";
    Ramp_world_t *w = prepared_world(printed);
    int64_t count, axes[17];
    CHECK(!strcmp(Ramp_peek_image(w, "img", "picture.nrrd", &count), "uint8") && count == 6);
    CHECK(!Ramp_peek_image(w, "img", "absent.nrrd", &count) && !Ramp_any_errors(w));

    /* The rows are given last first, and the affine puts them back. */
    const int64_t sizes[] = {3, 2}, strides[] = {1, -3, 0};
    const double affine[] = {1, 0, 0, 0, -1, 1};
    const float weights[] = {8};
    CHECK(Ramp_set_image(w, "img", picture[1], "byte", sizes, strides, affine, NULL));
    CHECK(says(Ramp_get_errors(w), "no sample type 'byte'"));
    CHECK(Ramp_set_sequence(w, "img", weights, 1) && says(Ramp_get_errors(w), "named img"));
    CHECK(!Ramp_set_image(w, "img", picture[1], "uint8", sizes, strides, affine, "RAS"));
    CHECK(!Ramp_set_image(w, "spare", picture[1], "uint8", sizes, strides, affine, "LPS"));
    CHECK(!Ramp_set_sequence(w, "weights", weights, 1));
    CHECK(!Ramp_create_strands(w) && says(Ramp_get_warnings(w), "LPS") && !Ramp_finish(w, 0));
    check_values(w, 0.5F, rest - 1 + 8);

    const int32_t *lengths;
    const void *data;
    CHECK(!Ramp_view_output(w, "seen", false, axes, &lengths, &data));
    CHECK(axes[0] == 2 && axes[1] == 3 && axes[2] == -1);
    CHECK(lengths[11] == 2 && ((const int32_t *)data)[5] == 2);
    Ramp_shutdown(w);
}

static void mistakes_are_recorded(void)
{
    Ramp_world_t *w = Ramp_new_world();
    Nrrd *empty = nrrdNew();
    CHECK(Ramp_create_strands(w) && Ramp_any_errors(w) && says(Ramp_get_errors(w), "init_world"));
    CHECK(!Ramp_any_errors(w) && !says(Ramp_get_errors(w), "error"));
    CHECK(!Ramp_init_world(w) && Ramp_init_world(w) && says(Ramp_get_errors(w), "already"));
    CHECK(Ramp_run(w, 1) == 0 && says(Ramp_get_errors(w), "cannot run"));
    CHECK(Ramp_output_get_value(w, empty) && says(Ramp_get_errors(w), "cannot give an output"));
    CHECK(Ramp_create_strands(w) && says(Ramp_get_errors(w), "input img"));
    CHECK(Ramp_input_set_by_name_img(w, "absent.nrrd") && says(Ramp_get_errors(w), "absent.nrrd"));
    CHECK(Ramp_input_set_img(w, empty) && says(Ramp_get_errors(w), "no array"));
    CHECK(Ramp_input_set_label(w, NULL) && says(Ramp_get_errors(w), "null pointer"));
    CHECK(Ramp_set_device(w, NULL) && says(Ramp_get_errors(w), "device"));

    CHECK(!Ramp_input_set_by_name_img(w, "picture.nrrd") && !Ramp_create_strands(w));
    CHECK(Ramp_create_strands(w) && Ramp_input_set_rows(w, 3));
    CHECK(says(Ramp_get_errors(w), "too late"));
    Ramp_stop(w);
    CHECK(Ramp_run(w, 0) == 0 && says(Ramp_get_errors(w), "interrupted"));
    nrrdNuke(empty);
    Ramp_shutdown(w);
}

int main(void)
{
    defaults_can_be_read();
    a_run_in_steps();
    a_run_from_files();
    a_run_without_teem();
    mistakes_are_recorded();
    CHECK(signal(SIGINT, SIG_DFL) == SIG_DFL && signal(SIGPIPE, SIG_DFL) == SIG_DFL);
    return 0;
}
