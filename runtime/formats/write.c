/* runtime/formats/write.c: which format a name asks for, and whether an array suits it. */
#include "runtime/formats/write.h"
#include "runtime/files/number.h"
#include "runtime/files/spool.h"
#include "runtime/formats/format.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Any name that asks for no other gets a NRRD. */
static const Format *find_format(const char *path, const char **extension)
{
    for (const Format *const *format = formats; *format; format++)
        for (const char *const *known = (*format)->extensions; (*extension = *known); known++)
            if (path_has_extension(path, *known))
                return *format;
    *extension = foreign_extension(path);
    return &nrrd_format;
}

static const Format *format_of(const char *path)
{
    return find_format(path, &(const char *){NULL});
}

const char *output_extension(const char *path)
{
    const char *extension;
    find_format(path, &extension);
    return extension;
}

bool output_holds_sequences(const char *path)
{
    return format_of(path)->holds_sequences;
}

bool output_holds_attributes(const char *path)
{
    return format_of(path)->holds_attributes;
}

/* ---- Paths ---- */

/* Where a detached header's samples go; malloc'd. */
static char *raw_path(const char *path, FileReport *report)
{
    char *raw = path_with_ending(path, strlen(path) - strlen(output_extension(path)), ".raw");
    if (!raw)
        report_error(report, path, "out of memory");
    return raw;
}

bool output_reserve(OutputBatch *batch, const char *path, FileReport *report)
{
    const locale_t previous = locale_use_c();
    bool writable = draft_reserve(batch, path, report);
    if (writable && format_of(path)->is_detached) {
        char *raw = raw_path(path, report);
        writable = raw && draft_reserve(batch, raw, report);
        free(raw);
    }
    locale_restore(previous);
    return writable;
}

bool output_check_path(const char *path, FileReport *report)
{
    OutputBatch batch = {0};
    const bool writable = output_reserve(&batch, path, report);
    output_discard(&batch);
    return writable;
}

static bool is_among(const char *path, const FileList *files, FileReport *report)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
        return false;
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].device == status.st_dev && files->items[i].inode == status.st_ino)
            return !report_fail(report, path, "is an input of this run, so it is not written over");
    return false;
}

bool output_spoils(const char *path, const FileList *files, FileReport *report)
{
    char *raw = format_of(path)->is_detached ? raw_path(path, report) : NULL;
    const bool spoils = is_among(path, files, report) || (raw && is_among(raw, files, report));
    free(raw);
    return spoils || report->error;
}

/* ---- Arrays ---- */

static bool is_in_space(const OutputArray *array)
{
    return output_dim(array) > 0 && array->kind[array->axis_count - 1] == AXIS_SPACE;
}

static Writer writer_for(const char *path, const OutputArray *array, const OutputStyle *style,
                         FileReport *report)
{
    return (Writer){.path = path,
                    .name = strcmp(path, "-") == 0 ? "standard output" : path,
                    .array = array,
                    .style = style,
                    .like = is_in_space(array) ? style->like : NULL,
                    .report = report};
}

/* One more axis after a volume's makes a series. */
static bool matches_like(const Writer *w)
{
    const int dim = output_dim(w->array);
    const int64_t *size = output_sizes(w->array);
    if (!w->like || ((dim < MAX_DIM + 1 ? dim : dim - 1) == w->like->dim &&
                     memcmp(size, w->like->size, w->like->dim * sizeof *size) == 0))
        return true;
    return writer_fail(w,
                       "--like %s: the image has the sizes %s, but the output has %s (the last "
                       "iterator comes first)",
                       w->style->like_name, sizes_text(w->like->size, w->like->dim).text,
                       sizes_text(size, dim).text);
}

static bool check_array(const Writer *w)
{
    const OutputArray *array = w->array;
    const Format *format = format_of(w->path);
    if (!matches_like(w))
        return false;
    if (!format->suits || format->suits(w))
        return true;
    const int components = (int)output_components(array);
    const SizesText sizes = sizes_text(output_sizes(array), output_dim(array));
    return writer_fail(
        w, "%s, but this output is %s%s and has %d component%s of type %s; write it as .nrrd",
        format->needs,
        is_in_space(array)  ? "an array of "
        : array->lengths    ? "a sequence for each strand"
        : output_dim(array) ? "a list"
                            : "one value",
        is_in_space(array) ? sizes.text : "", components, components == 1 ? "" : "s",
        sample_type_name(array->type));
}

static OutputArray as_stored(const OutputArray *array, const OutputStyle *style)
{
    OutputArray stored = *array;
    stored.type = style->has_type ? style->type : array->type;
    return stored;
}

bool output_check_array(const char *path, const OutputArray *array, const OutputStyle *style,
                        FileReport *report)
{
    const locale_t previous = locale_use_c();
    const OutputArray stored = as_stored(array, style);
    const Writer w = writer_for(path, &stored, style, report);
    const bool suits = check_array(&w);
    locale_restore(previous);
    return suits;
}

/* ---- Writing ---- */

static bool draft(OutputBatch *batch, const Writer *w)
{
    const char *extension;
    const Format *format = find_format(w->path, &extension);
    if (output_value_count(w->array) == 0 && !format->may_be_empty) {
        writer_warn(w, "is not written, as the sequence is empty; a .csv or a .npy could hold it");
        return true;
    }
    if (format == &nrrd_format && foreign_extension(w->path))
        writer_warn(w, "is written as a NRRD, as %s files cannot be; --help lists those that can",
                    extension);
    if (w->like && w->style->like_name && !format->is_oriented)
        writer_warn(w, "--like has no effect, as this format holds no orientation");
    if (format->is_detached) {
        char *raw = raw_path(w->path, w->report);
        const bool drafted = raw && draft_write(batch, raw, w, write_raw);
        free(raw);
        if (!drafted)
            return false;
    }
    return w->array->spool ? spool_finish(w->array->spool, w, format->write)
                           : draft_write(batch, w->path, w, format->write);
}

Spool *output_begin(OutputBatch *batch, const char *path, const OutputArray *array,
                    const OutputStyle *style)
{
    enum { FEWEST_BYTES = 4 << 20 };
    const Format *format = format_of(path);
    if (!format->ends_raw || as_stored(array, style).type != array->type ||
        output_sample_count(array) * sample_bytes(array->type) < FEWEST_BYTES)
        return NULL;
    const locale_t previous = locale_use_c();
    FileReport unheard = {0}; /* output_draft will say the same */
    const Writer w = writer_for(path, array, style, &unheard);
    Spool *spool = spool_begin(batch, &w, format->write);
    file_report_clear(&unheard);
    locale_restore(previous);
    return spool;
}

bool output_draft(OutputBatch *batch, const char *path, const OutputArray *array,
                  const OutputStyle *style, FileReport *report)
{
    const locale_t previous = locale_use_c();
    OutputArray stored = as_stored(array, style);
    const Writer w = writer_for(path, &stored, style, report);
    bool drafted = check_array(&w);
    void *converted = NULL;
    if (drafted && stored.type != array->type) {
        const int64_t count = output_sample_count(array);
        stored.data = converted = samples_allocate(count * sample_bytes(stored.type));
        drafted = converted || report_no_memory(report, w.name);
        if (drafted)
            numbers_saturate(converted, stored.type, array->data, array->type, count);
    }
    drafted = drafted && draft(batch, &w);
    if (!drafted)
        output_discard(batch);
    free(converted);
    locale_restore(previous);
    return drafted;
}
