/* runtime/image/read.c: open a file, tell its format by its content, and have it read. */
#include "runtime/image/read.h"
#include "runtime/image/reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool starts_as_pnm(Stream *file)
{
    const uint8_t *start;
    return stream_peek(file, 3, &start) >= 3 && start[0] == 'P' && start[1] && start[2] &&
           strchr("2356", start[1]) && strchr(" \t\r\n#", start[2]);
}

static bool read_content(Reader *r, Stream *file)
{
    const uint8_t *start;
    if (stream_peek(file, 1, &start) == 0)
        return reader_fail(r, "is empty: it is truncated, or was never written");
    if (stream_starts_with(file, "\xef\xbb\xbf")) /* an editor's byte-order mark */
        stream_skip(file, 3);
    if (stream_starts_with(file, "NRRD"))
        return read_nrrd(r, file);
    if (stream_starts_with(file, "\x89PNG"))
        return read_png(r, file);
    if (starts_as_pnm(file))
        return read_pnm(r, file);
    if (starts_as_nifti(file))
        return read_nifti(r, file);
    return !refuses_foreign_file(r, file) && read_text(r, file);
}

static bool read_path(Reader *r)
{
    struct stat status;
    if (strcmp(r->path, "-") == 0)
        r->name = "standard input";
    else if (stat(r->path, &status) == 0 && S_ISDIR(status.st_mode))
        return refuse_folder(r);

    Stream *file = stream_open(r->path, r->name, r->header_only, r->report);
    if (!file)
        return false;
    const bool zipped = stream_starts_with(file, "\x1f\x8b");
    Stream *content = zipped ? stream_decode(file, ENCODING_GZIP, SAMPLE_U8) : file;
    const bool read = content && read_content(r, content) && !r->report->error;
    if (zipped)
        stream_close(content);
    stream_close(file);
    return read;
}

static bool read_file(Reader *r, const char *path)
{
    const locale_t previous = locale_use_c();
    char *header = nifti_header_beside(path);
    r->path = r->name = header ? header : path;
    const bool read = read_path(r);
    if (header)
        r->path = r->name = path;
    free(header);
    locale_restore(previous);
    return read;
}

RtImage *image_read(const char *path, const RtType *type, bool use_double, FileReport *report)
{
    Reader r = {.type = type, .wanted = use_double ? SAMPLE_F64 : SAMPLE_F32, .report = report};
    return reader_finish_image(&r, read_file(&r, path));
}

bool image_read_header(const char *path, const RtType *type, bool use_double, RtImage *header,
                       FileReport *report)
{
    Reader r = {.type = type,
                .wanted = use_double ? SAMPLE_F64 : SAMPLE_F32,
                .header_only = true,
                .report = report};
    const bool read = read_file(&r, path);
    *header = r.image;
    return read;
}

bool sequence_read(const char *path, const RtType *type, SampleType item, RtSequence *sequence,
                   FileReport *report)
{
    Reader r = {.type = type, .wanted = item, .as_sequence = true, .report = report};
    return reader_finish_sequence(&r, read_file(&r, path), sequence);
}

static char *copy_array_row(char *to, const char *from, const ImageArray *array)
{
    const int64_t bytes = sample_bytes(array->type), sample = bytes * array->components;
    const bool together = array->components == 1 || array->component_stride == bytes;
    if (together && array->stride[0] == sample)
        return mempcpy(to, from, sample * array->size[0]);
    for (int64_t c = 0; c < array->components; c++)
        samples_copy(to + c * bytes, sample, from + c * array->component_stride, array->stride[0],
                     bytes, array->size[0]);
    return to + sample * array->size[0];
}

static bool read_array(Reader *r, const ImageArray *array)
{
    if (array->dim < 1 || array->dim > MAX_DIM)
        return reader_fail(r, "has dimension %d, but an image has 1 to %d", array->dim, MAX_DIM);
    FileAxes axes = {.count = array->dim + 1, .size = {array->components}, .component_axis = 0};
    memcpy(axes.size + 1, array->size, array->dim * sizeof array->size[0]);
    if (!reader_fit(r, &axes, array->type))
        return false;
    RtImage *image = &r->image;
    image->space = array->space;
    for (int world = 0; world < array->dim; world++) {
        memcpy(image->axes[world], array->affine[world], array->dim * sizeof(double));
        image->origin[world] = array->affine[world][MAX_DIM];
    }
    if (!reader_orient(r) || !reader_allocate(r))
        return false;
    char *to = image->samples;
    for (int64_t k = 0; k < image->size[2]; k++)
        for (int64_t j = 0; j < image->size[1]; j++)
            to = copy_array_row(
                to, (const char *)array->data + k * array->stride[2] + j * array->stride[1], array);
    return true;
}

RtImage *image_from_array(const ImageArray *array, const char *name, const RtType *type,
                          FileReport *report)
{
    Reader r = {.name = name, .type = type, .report = report};
    return reader_finish_image(&r, read_array(&r, array));
}

void image_free(RtImage *image)
{
    if (!image)
        return;
    for (int border = 0; border < COUNT_OF(image->padded); border++)
        free(image->padded[border].samples);
    free(image->storage);
    free(image);
}

const char *image_space_name(ImageSpace space)
{
    static const char *const names[] = {
        [SPACE_RAS] = "RAS", [SPACE_LAS] = "LAS", [SPACE_LPS] = "LPS"};
    return names[space];
}

const char *sample_type_name(SampleType type)
{
    static const char *const names[] = {
        [SAMPLE_I8] = "int8",    [SAMPLE_U8] = "uint8",   [SAMPLE_I16] = "int16",
        [SAMPLE_U16] = "uint16", [SAMPLE_I32] = "int32",  [SAMPLE_U32] = "uint32",
        [SAMPLE_I64] = "int64",  [SAMPLE_U64] = "uint64", [SAMPLE_F32] = "float",
        [SAMPLE_F64] = "double"};
    return names[type];
}

bool sample_type_named(const char *name, SampleType *type)
{
    for (*type = SAMPLE_I8; *type <= SAMPLE_F64; ++*type)
        if (strcmp(name, sample_type_name(*type)) == 0)
            return true;
    return false;
}
