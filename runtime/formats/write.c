/* runtime/formats/write.c: which format a name asks for, and which arrays each format can hold. */
#include "runtime/formats/write.h"
#include "runtime/files/writer.h"

#include <stdlib.h>
#include <string.h>

static bool suits_header(const Writer *w)
{
    return !strpbrk(basename(w->path), "\r\n");
}

static bool suits_text(const Writer *w)
{
    return w->array->axis_count <= 2;
}

static bool suits_nifti(const Writer *w)
{
    return output_dim(w->array) <= 4 && output_components(w->array) >= 1;
}

static bool suits_png(const Writer *w)
{
    const int64_t components = output_components(w->array);
    return output_dim(w->array) == 2 && components >= 1 && components <= 4;
}

static bool suits_pnm(const Writer *w)
{
    const int components = path_has_extension(w->path, ".pgm") ? 1 : 3;
    return output_dim(w->array) == 2 && output_components(w->array) == components &&
           w->array->type == SAMPLE_U8;
}

typedef struct {
    const char *extension;
    WriteFunction *write;
    bool oriented;
    bool (*suits)(const Writer *w); /* NULL if every array does */
    const char *needs;
} Format;

static const char nifti_needs[] = "NIfTI holds at most 4 axes of strands, and at least 1 component";

static const Format formats[] = {
    {".nhdr", write_nrrd_header, true, suits_header,
     "a detached header needs a name with no line break"},
    {".nii", write_nifti, true, suits_nifti, nifti_needs},
    {".nii.gz", write_nifti, true, suits_nifti, nifti_needs},
    {".txt", write_text, false, suits_text, "text holds at most 2 axes, counting the components"},
    {".png", write_png, false, suits_png,
     "PNG holds a 2-D array of strands with 1 to 4 components"},
    {".pgm", write_pnm, false, suits_pnm,
     "PGM holds a 2-D array of bytes (`bool`); for numbers use .png"},
    {".ppm", write_pnm, false, suits_pnm,
     "PPM holds a 2-D array of 3 bytes (`bool[3]`); for numbers use .png"},
    {"", write_nrrd, true, NULL, NULL},
};

static const Format *format_of(const char *path)
{
    const Format *format = formats;
    while (!path_has_extension(path, format->extension))
        format++;
    return format;
}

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

static bool matches_like(const Writer *w)
{
    const int dim = output_dim(w->array);
    const int64_t *size = output_sizes(w->array);
    if (!w->like || (dim == w->like->dim && memcmp(size, w->like->size, dim * sizeof *size) == 0))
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
    if (!format->suits || format->suits(w))
        return matches_like(w);
    const int components = (int)output_components(array);
    const SizesText sizes = sizes_text(output_sizes(array), output_dim(array));
    return writer_fail(w,
                       "%s, but this output has %d component%s of type %s for each of %s strands; "
                       "write it as .nrrd",
                       format->needs, components, components == 1 ? "" : "s",
                       sample_type_name(array->type),
                       is_in_space(array) ? sizes.text : "a collection's");
}

/* Where a detached header's samples go; malloc'd. */
static char *raw_path(const char *path, FileReport *report)
{
    char *raw = path_with_ending(path, strlen(path) - strlen(".nhdr"), ".raw");
    if (!raw)
        report_error(report, path, "out of memory");
    return raw;
}

bool output_reserve(OutputBatch *batch, const char *path, FileReport *report)
{
    const locale_t previous = locale_use_c();
    bool writable = staging_reserve(batch, path, report);
    if (writable && format_of(path)->write == write_nrrd_header) {
        char *raw = raw_path(path, report);
        writable = raw && staging_reserve(batch, raw, report);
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

bool output_check_array(const char *path, const OutputArray *array, const OutputStyle *style,
                        FileReport *report)
{
    const locale_t previous = locale_use_c();
    const Writer w = writer_for(path, array, style, report);
    const bool suits = check_array(&w);
    locale_restore(previous);
    return suits;
}

/* Any unknown name gets a NRRD, which for these is surely a surprise. */
static void warn_of_foreign_name(const Writer *w)
{
    static const char *const extensions[] = {".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif",
                                             ".csv", ".npy",  ".vtk", ".mha",  ".dcm"};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(w->path, extensions[i]))
            report_warn(w->report, w->name,
                        "is written as a NRRD; the other formats are .nii, .nii.gz, .png and .txt");
}

static bool stage(OutputBatch *batch, const Writer *w)
{
    const Format *format = format_of(w->path);
    warn_of_foreign_name(w);
    if (w->like && !format->oriented)
        report_warn(w->report, w->name,
                    "--like has no effect, as only NRRD and NIfTI files hold an orientation");
    if (format->write == write_nrrd_header) {
        char *raw = raw_path(w->path, w->report);
        const bool staged = raw && staging_write(batch, raw, w, write_raw);
        free(raw);
        if (!staged)
            return false;
    }
    return staging_write(batch, w->path, w, format->write);
}

bool output_stage(OutputBatch *batch, const char *path, const OutputArray *array,
                  const OutputStyle *style, FileReport *report)
{
    const locale_t previous = locale_use_c();
    const Writer w = writer_for(path, array, style, report);
    const bool staged = check_array(&w) && stage(batch, &w);
    if (!staged)
        output_discard(batch);
    locale_restore(previous);
    return staged;
}
