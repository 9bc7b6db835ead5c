/* runtime/formats/nrrd.c: NRRD, with its samples after the header or in other files. */
#include "runtime/formats/nrrd.h"
#include "runtime/files/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The files that share the samples equally, in order: a list, or a numbered series. */
typedef struct {
    int64_t count;
    char **names;
    const char *pattern;
    int first, step;
} DataFiles;

/* What to do with one piece of the data. */
typedef enum { CHECK_PIECE, TAKE_PIECE, TAKE_ALL } Action;

/* For `byte skip: -1`: how many bytes come before the last `bytes`. Decoding tells only by
 * running to the end, so `data` is then started again. */
static bool measure_skip(Reader *r, Stream *file, Stream **data, int64_t bytes, int64_t *skip)
{
    const Encoding encoding = *data == file ? ENCODING_RAW : (*data)->encoding;
    if (file->size < 0 || encoding == ENCODING_HEX || encoding == ENCODING_TEXT)
        return reader_fail(r, "`byte skip: -1` needs binary data in a regular file");
    int64_t length = stream_most_left(file);
    if (encoding != ENCODING_RAW) {
        length = stream_skip(*data, INT64_MAX);
        stream_seek(file, (*data)->source_start);
        stream_close(*data);
        *data = stream_decode(file, encoding, r->stored);
    }
    *skip = length > bytes ? length - bytes : 0;
    return !r->report->error;
}

static bool use_piece(Reader *r, const NrrdHeader *header, Stream *file, Action action,
                      int64_t first, int64_t count)
{
    int c = 0;
    for (int64_t lines = 0; lines < header->line_skip && c >= 0; lines += c == '\n')
        c = stream_byte(file);
    int64_t skip = header->byte_skip;
    if (skip > 0 && (header->encoding == ENCODING_HEX || header->encoding == ENCODING_TEXT)) {
        stream_skip(file, skip); /* only compressed data is skipped after decoding */
        skip = 0;
    }
    Stream *data =
        header->encoding == ENCODING_RAW ? file : stream_decode(file, header->encoding, r->stored);
    bool used =
        data && (skip >= 0 || measure_skip(r, file, &data, count * sample_bytes(r->stored), &skip));
    if (used)
        used = action == CHECK_PIECE  ? reader_expect(r, data, skip, count)
               : action == TAKE_PIECE ? reader_take(r, data, skip, first, count)
                                      : reader_take_all(r, data, skip);
    if (data != file)
        stream_close(data);
    return used;
}

/* Where the `%d` of a pattern is, with its width; NULL unless it has just that one conversion. */
static const char *find_conversion(const char *pattern)
{
    const char *percent = strchr(pattern, '%');
    if (!percent || strchr(percent + 1, '%'))
        return NULL;
    const size_t digits = strspn(percent + 1, "0123456789");
    return digits <= 3 && percent[1 + digits] == 'd' ? percent : NULL;
}

/* A data file's path is relative to the header's folder. */
static char *data_path(const Reader *r, const DataFiles *files, int64_t index)
{
    const char *name = files->pattern ? files->pattern : files->names[index];
    const int folder = name[0] == '/' ? 0 : (int)(basename(r->path) - r->path);
    if (!files->pattern)
        return path_with_ending(r->path, folder, name);
    const char *percent = find_conversion(name);
    char *letter, *path;
    const int width = (int)strtol(percent + 1, &letter, 10);
    return asprintf(&path, percent[1] == '0' ? "%.*s%.*s%0*" PRId64 "%s" : "%.*s%.*s%*" PRId64 "%s",
                    folder, r->path, (int)(percent - name), name, width,
                    files->first + index * files->step, letter + 1) < 0
               ? NULL
               : path;
}

static bool use_files(Reader *r, const NrrdHeader *header, const DataFiles *files, Action action)
{
    const int64_t each = image_sample_count(&r->image) / files->count;
    bool used = true;
    for (int64_t i = 0; used && i < files->count; i++) {
        char *path = data_path(r, files, i);
        Stream *file = reader_open_data(r, path);
        used = file && use_piece(r, header, file, action, i * each, each);
        stream_close(file);
        free(path);
    }
    return used;
}

static bool add_name(Reader *r, DataFiles *files, const char *name)
{
    if ((files->count & (files->count - 1)) == 0) { /* full at each power of two */
        char **names = reallocarray(files->names, 2 * files->count + 1, sizeof *names);
        if (!names)
            return report_no_memory(r->report, r->name);
        files->names = names;
    }
    files->names[files->count] = strdup(name);
    return files->names[files->count++] || report_no_memory(r->report, r->name);
}

/* Whether `text` is `PATTERN FIRST LAST STEP [DIMENSION]`; if so it is cut after the pattern. */
static bool parse_series(char *text, DataFiles *files, long *piece_dim)
{
    char *gap = text + strcspn(text, " \t"), *rest = gap;
    long numbers[4] = {0, 0, 0, *piece_dim};
    int count = 0;
    for (char *end; *rest && count < 4; rest = end, count++) {
        numbers[count] = strtol(rest, &end, 10);
        if (end == rest || numbers[count] != (int)numbers[count])
            return false;
    }
    if (*rest || count < 3 || !find_conversion(text))
        return false;
    *gap = '\0';
    *files = (DataFiles){.pattern = text, .first = (int)numbers[0], .step = (int)numbers[2]};
    files->count = files->step ? (numbers[1] - numbers[0]) / files->step + 1 : 0;
    *piece_dim = numbers[3];
    return true;
}

/* Each file holds `piece_dim` whole axes; or, if that is all of them, an equal slab. */
static bool count_suits(Reader *r, const NrrdHeader *header, int64_t count, long piece_dim)
{
    const Nrrd *nrrd = header->nrrd;
    int64_t pieces = 1;
    for (long axis = nrrd->dim - 1; axis >= piece_dim && axis >= 0; axis--)
        pieces *= (int64_t)nrrd->axis[axis].size;
    if (count > 0 &&
        (piece_dim == nrrd->dim ? nrrd->axis[nrrd->dim - 1].size % count == 0 : count == pieces))
        return true;
    return reader_fail(r,
                       "line %d: `data file` names %" PRId64
                       " files of dimension %ld, which do not make up its sizes",
                       header->data_file_line, count, piece_dim);
}

static bool list_files(Reader *r, const NrrdHeader *header, Stream *file, DataFiles *files)
{
    long piece_dim = header->nrrd->dim - 1;
    if (header->is_list) {
        if (header->data_file[4])
            piece_dim = strtol(header->data_file + 4, NULL, 10);
        for (const char *line; (line = stream_line(file));)
            if (*line && !add_name(r, files, line))
                return false;
    } else if (!parse_series(header->data_file, files, &piece_dim)) {
        return add_name(r, files, header->data_file);
    }
    return count_suits(r, header, files->count, piece_dim);
}

static bool read_detached(Reader *r, const NrrdHeader *header, Stream *file)
{
    DataFiles files = {0};
    bool read = list_files(r, header, file, &files);
    if (read && files.count == 1)
        read = use_files(r, header, &files, TAKE_ALL);
    else if (read)
        read = use_files(r, header, &files, CHECK_PIECE) && reader_allocate(r) &&
               use_files(r, header, &files, TAKE_PIECE);
    for (int64_t i = 0; files.names && i < files.count; i++)
        free(files.names[i]);
    free(files.names);
    return read;
}

static bool recognises(const Reader *r, Stream *file)
{
    (void)r;
    return stream_starts_with(file, "NRRD");
}

static bool read_nrrd(Reader *r, Stream *file)
{
    NrrdHeader header = {0};
    bool read = nrrd_header_read(r, file, &header) && nrrd_normalise(r, header.nrrd);
    r->swapped = header.swapped;
    if (read && !r->header_only)
        read = header.data_file
                   ? read_detached(r, &header, file)
                   : use_piece(r, &header, file, TAKE_ALL, 0, image_sample_count(&r->image));
    nrrd_header_clear(&header);
    return read;
}

/* ---- Writing ---- */

const struct NrrdSampleType nrrd_types[] = {
    [SAMPLE_I8] = {nrrdTypeChar, "signed char"},
    [SAMPLE_U8] = {nrrdTypeUChar, "unsigned char"},
    [SAMPLE_I16] = {nrrdTypeShort, "short"},
    [SAMPLE_U16] = {nrrdTypeUShort, "unsigned short"},
    [SAMPLE_I32] = {nrrdTypeInt, "int"},
    [SAMPLE_U32] = {nrrdTypeUInt, "unsigned int"},
    [SAMPLE_I64] = {nrrdTypeLLong, "long long int"},
    [SAMPLE_U64] = {nrrdTypeULLong, "unsigned long long int"},
    [SAMPLE_F32] = {nrrdTypeFloat, "float"},
    [SAMPLE_F64] = {nrrdTypeDouble, "double"},
};

const char *axis_kind_name(AxisKind kind)
{
    static const char *const names[] = {
        [AXIS_SPACE] = "space",         [AXIS_LIST] = "list",
        [AXIS_2_VECTOR] = "2-vector",   [AXIS_3_VECTOR] = "3-vector",
        [AXIS_4_VECTOR] = "4-vector",   [AXIS_2D_MATRIX] = "2D-matrix",
        [AXIS_3D_MATRIX] = "3D-matrix",
    };
    return names[kind];
}

static void print_column(FILE *to, const FileGrid *grid, int column)
{
    for (int world = 0; world < grid->dim; world++)
        fprintf(to, "%s%.17g", world ? "," : " (", grid->affine.m[world][column]);
    fputc(')', to);
}

static void print_orientation(FILE *to, const FileGrid *grid, bool has_components)
{
    static const char *const spaces[] = {[SPACE_RAS] = "right-anterior-superior",
                                         [SPACE_LAS] = "left-anterior-superior",
                                         [SPACE_LPS] = "left-posterior-superior"};
    if (grid->dim == MAX_DIM && grid->space != SPACE_UNNAMED)
        fprintf(to, "space: %s\n", spaces[grid->space]);
    else
        fprintf(to, "space dimension: %d\n", grid->dim);
    fprintf(to, "space directions:%s", has_components ? " none" : "");
    for (int axis = 0; axis < grid->dim; axis++)
        print_column(to, grid, axis);
    fprintf(to, "%s\nspace origin:", grid->count > grid->dim ? " none" : "");
    print_column(to, grid, MAX_DIM);
    if (grid->unit)
        fputs("\nspace units:", to);
    for (int world = 0; grid->unit && world < grid->dim; world++)
        fprintf(to, " \"%s\"", unit_name(grid->unit));
    fputc('\n', to);
}

/* A volume's header names its own space, so no coordinate has to change. A flat one cannot, and ITK
 * takes it to be in LPS. */
static void print_fields(const Writer *w, FILE *to)
{
    const OutputArray *array = w->array;
    const bool is_flat = writer_grid(w, SPACE_UNNAMED).dim < MAX_DIM;
    const FileGrid grid = writer_grid_for_itk(w, is_flat ? SPACE_LPS : SPACE_UNNAMED);
    fprintf(to, "NRRD000%d\ntype: %s\ndimension: %d\nsizes:", w->like ? 4 : 3,
            nrrd_types[array->type].name, array->has_components + grid.count);
    if (array->has_components)
        fprintf(to, " %" PRId64, array->size[0]);
    for (int axis = 0; axis < grid.count; axis++)
        fprintf(to, " %" PRId64, grid.size[axis]);
    fputs("\nkinds:", to);
    if (array->has_components)
        fprintf(to, " %s", axis_kind_name(array->kind[0]));
    for (int axis = 0; axis < grid.count; axis++)
        fprintf(to, " %s",
                axis_kind_name(!w->like          ? array->kind[array->has_components + axis]
                               : axis < grid.dim ? AXIS_SPACE
                                                 : AXIS_LIST));
    fputc('\n', to);
    if (w->like)
        print_orientation(to, &grid, array->has_components);
    if (sample_bytes(array->type) > 1)
        fprintf(to, "endian: %s\n", machine_is_big_endian() ? "big" : "little");
    fputs("encoding: raw\n", to);
}

static bool write_nrrd(const Writer *w, FILE *to)
{
    print_fields(w, to);
    return fputc('\n', to) != EOF && write_raw(w, to);
}

static bool write_nrrd_header(const Writer *w, FILE *to)
{
    print_fields(w, to);
    /* The ./ keeps a name that starts with a blank or with LIST from meaning anything else, and
     * only in a list is a % no pattern. */
    const char *name = basename(w->path);
    fputs("data file: ", to);
    if (strchr(name, '%'))
        fprintf(to, "LIST %d\n", w->array->has_components + writer_grid(w, SPACE_UNNAMED).count);
    return fprintf(to, "./%.*s.raw\n", (int)(strlen(name) - strlen(".nhdr")), name) > 0;
}

static bool suits_header(const Writer *w)
{
    return !strpbrk(basename(w->path), "\r\n");
}

const Format nrrd_format = {
    .recognises = recognises,
    .read = read_nrrd,
    .extensions = {".nrrd"},
    .write = write_nrrd,
    .ends_raw = true,
    .is_oriented = true,
};

const Format nhdr_format = {
    .extensions = {".nhdr"},
    .write = write_nrrd_header,
    .suits = suits_header,
    .needs = "a detached header needs a name with no line break",
    .is_detached = true,
    .is_oriented = true,
};
