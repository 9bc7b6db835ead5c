/* runtime/formats/read.c: open a file, tell its format by its content, and have it read. */
#include "runtime/formats/read.h"
#include "runtime/formats/format.h"

#include <stdlib.h>
#include <string.h>

static bool read_content(Reader *r, Stream *file)
{
    const uint8_t *start;
    if (stream_peek(file, 1, &start) == 0)
        return reader_fail(r, "is empty: it is truncated, or was never written");
    if (stream_starts_with(file, "\xef\xbb\xbf")) /* an editor's byte-order mark */
        stream_skip(file, 3);
    const Format *const *format = formats;
    while (!(*format)->read || !(*format)->recognises(r, file))
        format++;
    return (*format)->read(r, file);
}

static bool read_path(Reader *r)
{
    if (strcmp(r->path, "-") == 0)
        r->name = "standard input";
    else if (names_folder(r->path))
        return read_folder(r);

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
    Reader r = {.type = type, .wanted = real_samples(use_double), .report = report};
    return reader_finish_image(&r, read_file(&r, path));
}

bool image_read_header(const char *path, const RtType *type, bool use_double, RtImage *header,
                       FileReport *report)
{
    Reader r = {
        .type = type, .wanted = real_samples(use_double), .header_only = true, .report = report};
    const bool read = read_file(&r, path);
    *header = r.image;
    return read;
}

bool sequence_read(const char *path, const RtType *type, SampleType item, RtSequence *sequence,
                   PointFrame *frame, FileReport *report)
{
    Reader r = {.type = type, .wanted = item, .as_sequence = true, .report = report};
    const bool read = reader_finish_sequence(&r, read_file(&r, path), sequence);
    if (frame)
        *frame = (PointFrame){r.image.space, r.image.placement.unit};
    return read;
}
