/* A libFuzzer target for runtime/formats/: any bytes, read as each kind of image and sequence. */
#include "runtime/formats/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* The header must agree with a whole read, and every sample must be there. */
static void read_image(const char *path, int dim, int width, bool use_double)
{
    const RtType type = {.spelling = "image", .item = TY_REAL, .width = width, .image_dim = dim};
    FileReport report = {0};
    RtImage header;
    const bool has_header = image_read_header(path, &type, use_double, &header, &report);
    require(has_header == !report.error);
    file_report_clear(&report);

    RtImage *image = image_read(path, &type, use_double, &report);
    require(!image == !!report.error);
    if (image) {
        require(has_header && header.type == image->type);
        require(memcmp(header.size, image->size, sizeof header.size) == 0);
        const RtProbe probe = {KERNEL_CTMR, BORDER_WRAP, image->components - 1, {0}};
        image_probe(image, &probe, (double[MAX_DIM]){0}, 0);
        image_pad(image, BORDER_MIRROR);
    }
    image_free(image);
    file_report_clear(&report);
}

static void read_sequence(const char *path, ValueType item, int width)
{
    const RtType type = {.spelling = "sequence", .item = item, .width = width, .dynamic = true};
    FileReport report = {0};
    RtSequence sequence;
    if (sequence_read(path, &type, sample_type_of(item, false, false), &sequence, NULL, &report)) {
        require(sequence.length % width == 0);
        free(sequence.items);
    }
    file_report_clear(&report);
}

static bool mentions_data_file(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i + 4 <= size; i++)
        if (strncasecmp((const char *)data + i, "file", 4) == 0)
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A detached header could name any file of this machine, so it may hold no slash. */
    if (memchr(data, '/', size) && mentions_data_file(data, size))
        return -1;
    if (memmem(data, size, "DICM", 4)) /* another program reads these */
        return -1;
    char folder[] = "/tmp/fuzz-image-XXXXXX", path[sizeof folder + sizeof "/image"];
    require(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/image", folder);
    FILE *file = fopen(path, "w");
    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    for (int dim = 1; dim <= MAX_DIM; dim++) {
        read_image(path, dim, 1, false);
        read_image(path, dim, 3, true);
    }
    read_image(path, ANY_SIZE, ANY_SIZE, false);
    for (int width = 2; width <= 4; width++)
        read_sequence(path, TY_REAL, width);
    read_sequence(path, TY_INT, 1);
    require(unlink(path) == 0 && rmdir(folder) == 0);
    return 0;
}
