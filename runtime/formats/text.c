/* runtime/formats/text.c: a table of numbers, as programs, editors and spreadsheets save it.
 *
 * A row is a line; its numbers are parted by blanks, commas or semicolons, and may be quoted.
 * Lines of words may come first, and `#` starts a comment. A comma is a decimal mark where
 * something else plainly parts the columns. Whatever could be read in two ways is refused. */
#include "runtime/files/number.h"
#include "runtime/formats/format.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f\v"

typedef struct {
    Reader *r;
    SampleType type;
    char *numbers;
    size_t used, room; /* in bytes */
    int64_t rows, columns, line;
    int64_t headings; /* the words in the last line of the heading, if any */
    bool is_fsl;      /* a bvec or bval file, which has a column for each element */
    int64_t gap;      /* a row of empty cells since the last numbers, or 0 */
    bool has_gap;     /* one has drawn a warning */

    /* The first line with each of these, or 0. */
    int64_t fraction, decimal_point, decimal_comma;
    bool comma_is_certain; /* some decimal comma could not be a thousands separator */
} Table;

#define refuse_line(t, format, ...) \
    reader_fail((t)->r, "line %" PRId64 ": " format, (t)->line, __VA_ARGS__)

static int64_t count_words(const char *line, const char *separators)
{
    int64_t count = 0;
    for (; *(line += strspn(line, separators)); line += strcspn(line, separators))
        count++;
    return count;
}

/* What R, pandas, databases and spreadsheets write for a value that is missing. */
static bool is_missing_value(const char *word, size_t length)
{
    static const char *const marks[] = {"NA", "N/A", "<NA>", "NULL", "None", "?", "\\N"};
    for (int i = 0; i < COUNT_OF(marks); i++)
        if (strlen(marks[i]) == length && strncasecmp(word, marks[i], length) == 0)
            return true;
    return false;
}

/* Words only: none is a number, or a mistyped one that has a digit before any letter. */
static bool is_heading(const char *line)
{
    const char *const separators = BLANKS ",;\"";
    bool has_name = false;
    for (; *(line += strspn(line, separators)); line += strcspn(line, separators)) {
        const char *end = line + strcspn(line, separators), *first = line;
        while (first < end && !isalnum((unsigned char)*first) && *first != '_')
            first++;
        char *after_number;
        (void)strtod(line, &after_number);
        if (after_number == end || isdigit((unsigned char)*first))
            return false;
        has_name |= !is_missing_value(line, end - line);
    }
    return has_name;
}

/* NumPy-based tools list z first. */
static void check_heading(const Table *t, const char *line)
{
    const char *const separators = BLANKS ",;\"";
    char last = 0;
    for (const char *at = line; *(at += strspn(at, separators)); at += strcspn(at, separators)) {
        const size_t length = strcspn(at, separators);
        const char axis = (char)tolower((unsigned char)at[length - 1]);
        if (axis < 'x' || axis > 'z' || (length > 1 && !ispunct((unsigned char)at[length - 2])))
            continue;
        if (axis < last && t->r->as_sequence && t->r->type->width <= 4) {
            reader_warn(t->r,
                        "line %" PRId64 ": its columns are taken in order as x, y and z, though "
                        "they are headed `%.60s`",
                        t->line, line);
            return;
        }
        last = axis;
    }
}

/* Whether a comma lies between two digits, and blanks alone lie between two others. */
static bool mixes_commas_and_blanks(const char *line)
{
    bool comma = false, blank = false;
    for (const char *c = line; *c; c++) {
        if (!isdigit((unsigned char)*c))
            continue;
        const size_t gap = strspn(c + 1, BLANKS);
        comma |= c[1] == ',' && isdigit((unsigned char)c[2]);
        blank |= gap > 0 && c[1 + gap] && c[1 + gap] != ',';
    }
    return comma && blank;
}

/* What parts this line's columns besides blanks: a comma, or a semicolon if its commas are
 * decimal marks. 0 if there is no telling. */
static char choose_separator(const Table *t, const char *line)
{
    if (strchr(line, ';'))
        return ';';
    if (!mixes_commas_and_blanks(line))
        return ',';
    const RtType *type = t->r->type;
    if (t->r->as_sequence || type->image_dim == 1) {
        if (count_words(line, BLANKS) == type->width)
            return ';';
        if (count_words(line, BLANKS ",") == type->width)
            return ',';
    }
    return strchr(line, '\t') ? ';' : 0;
}

static bool could_group_thousands(const char *word, const char *comma)
{
    word += *word == '-' || *word == '+';
    return *word != '0' && comma - word <= 3 && strlen(comma + 1) == 3;
}

static bool refuse_word(Table *t, const char *word, NumberFit fit)
{
    if (fit == NUMBER_TOO_LARGE)
        return refuse_line(t, "`%.40s` does not fit an int", word);
    if (!*word || is_missing_value(word, strlen(word)))
        return refuse_line(
            t, "`%.40s` is not a number, but a missing value; write nan, or remove the row", word);
    if (strstr(word, "\u2212"))
        return refuse_line(t, "`%.40s` has a typographic minus sign; type -", word);
    if (strstr(word, "\u00a0"))
        return refuse_line(t, "`%.40s` has a no-break space; remove it, or type a space", word);
    if (t->rows == 0 && !t->r->as_sequence)
        return reader_fail(t->r, UNKNOWN_FORMAT " (line %" PRId64 ": `%.40s` is not a number)",
                           t->line, word);
    return refuse_line(t, "`%.40s` is not a number", word);
}

static bool add_number(Table *t, char *word)
{
    if (t->used + sizeof(double) > t->room) {
        char *more = realloc(t->numbers, t->room = 2 * t->room + 4096);
        if (!more)
            return report_no_memory(t->r->report, t->r->name);
        t->numbers = more;
    }
    char *comma = strchr(word, ',');
    if (comma) {
        t->comma_is_certain |= !could_group_thousands(word, comma);
        t->decimal_comma = t->decimal_comma ? t->decimal_comma : t->line;
        *comma = '.';
    } else if (!t->decimal_point && strchr(word, '.')) {
        t->decimal_point = t->line;
    }
    const NumberFit fit = number_parse(word, t->type, t->numbers + t->used);
    if (comma)
        *comma = ',';
    if (fit == NUMBER_FRACTION && !t->fraction)
        t->fraction = t->line;
    /* A header needs only the count. */
    t->used += t->r->header_only ? 0 : sample_bytes(t->type);
    return fit == NUMBER_EXACT || fit == NUMBER_FRACTION || refuse_word(t, word, fit);
}

static bool check_columns(Table *t, const char *line, int64_t columns)
{
    const RtType *type = t->r->type;
    if (t->r->as_sequence && !t->is_fsl && columns != type->width)
        return refuse_line(t, "has %" PRId64 " number%s, but each element of %s has %d%s", columns,
                           columns == 1 ? "" : "s", type->spelling, type->width,
                           columns > type->width && strchr(line, ',')
                               ? "; if its commas are decimal marks, write points instead"
                               : "");
    if (t->rows > 0 && columns != t->columns)
        return refuse_line(t, "has %" PRId64 " number%s, but the lines before have %" PRId64,
                           columns, columns == 1 ? "" : "s", t->columns);
    t->columns = columns;
    t->rows++;
    return true;
}

static bool add_row(Table *t, char *line)
{
    const char separator = choose_separator(t, line);
    if (!separator)
        return refuse_line(t,
                           "cannot tell if the commas in `%.60s` are decimal marks; "
                           "write decimal points, or part the columns with semicolons",
                           line);
    if (t->gap && !t->has_gap)
        reader_warn(t->r, "line %" PRId64 " has no values, so the later rows move up", t->gap);
    t->has_gap |= t->gap > 0;
    const char *ends = separator == ',' ? BLANKS "," : BLANKS ";";
    t->comma_is_certain |= strchr(line, ';') != NULL;
    int64_t columns = 0;
    for (char *at = line + strspn(line, BLANKS); at[strspn(at, ends)]; columns++) {
        if (*at == separator)
            return refuse_line(t, "column %" PRId64 " is empty", columns + 1);
        const bool quoted = *at == '"' && strchr(at + 1, '"');
        char *end = quoted ? strchr(++at, '"') : at + strcspn(at, ends);
        const char after = *end;
        *end = '\0';
        if (!add_number(t, at))
            return false;
        *end = after;
        at = end + quoted;
        at += strspn(at, BLANKS);
        at += *at == separator;
        at += strspn(at, BLANKS);
    }
    return check_columns(t, line, columns);
}

/* A cell such as #DIV/0! or #N/A, which must not pass for a comment. */
static bool is_spreadsheet_error(const char *hash)
{
    const size_t length = strcspn(hash, ",;\t");
    if (length < 3 || strspn(hash + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?") != length - 1)
        return false;
    return strchr("!?", hash[length - 1]) || strncmp(hash, "#N/A", length) == 0 ||
           strncmp(hash, "#NV", length) == 0;
}

/* A row whose values are all missing has only separators or, in a CSV file of one column, nothing.
 */
static void note_gap(Table *t, const char *line, bool had_comment)
{
    const bool is_lone_cell = t->r->as_sequence && t->r->type->width == 1 && !had_comment &&
                              path_has_extension(t->r->path, ".csv");
    if (!t->gap && (strpbrk(line, ",;") || is_lone_cell))
        t->gap = t->line;
}

static bool read_rows(Table *t, Stream *file)
{
    for (char *line; (line = stream_line(file));) {
        t->line++;
        char *hash = strchr(line, '#');
        if (hash && is_spreadsheet_error(hash))
            return refuse_line(t, "`%.*s` is a spreadsheet's error, not a number",
                               (int)strcspn(hash, ",;\t"), hash);
        if (hash)
            *hash = '\0';
        if (!line[strspn(line, BLANKS ",;\"")] && strcmp(line, "\"\"") != 0) {
            note_gap(t, line, hash);
        } else if (t->rows == 0 && is_heading(line)) {
            t->headings = count_words(line, BLANKS ",;\"");
            t->gap = 0;
            check_heading(t, line);
        } else if (!add_row(t, line)) {
            return false;
        }
    }
    return !t->r->report->error;
}

static bool check_table(const Table *t)
{
    Reader *r = t->r;
    if (t->rows == 0 && !r->as_sequence)
        return reader_fail(r, UNKNOWN_FORMAT);
    if (t->rows == 0 && t->headings > 0 &&
        !(t->headings == r->type->width && path_has_extension(r->path, ".csv")))
        return reader_fail(r, "has words but no numbers");
    if (t->decimal_comma && t->decimal_point)
        return reader_fail(r,
                           "line %" PRId64 " has a comma in a number and line %" PRId64
                           " a point; use one decimal mark, and no thousands separators",
                           t->decimal_comma, t->decimal_point);
    if (t->decimal_comma && !t->comma_is_certain)
        return reader_fail(r,
                           "line %" PRId64
                           ": a comma before three digits could be a decimal mark or a thousands "
                           "separator; write a point, or leave it out",
                           t->decimal_comma);
    if (t->fraction)
        report_warn(r->report, r->name, "line %" PRId64 ": as %s, its numbers lose their fractions",
                    t->fraction, r->type->spelling);
    return true;
}

/* What follows the last bvec, bvecs, bval or bvals that is a word of this name; or NULL. */
static const char *after_fsl_word(const char *name)
{
    const char *after = NULL;
    for (const char *at = name; *at; at++) {
        if ((at > name && isalpha((unsigned char)at[-1])) ||
            (strncasecmp(at, "bvec", 4) != 0 && strncasecmp(at, "bval", 4) != 0))
            continue;
        const char *end = at + 4 + (at[4] == 's');
        after = isalpha((unsigned char)*end) ? after : end;
    }
    return after;
}

/* The numbers become the image's samples where they lie. */
static bool adopt_table(Table *t)
{
    Reader *r = t->r;
    FileAxes axes = {2, {t->columns, t->rows}, NO_AXIS, .first_is_unmarked = true};
    if (t->rows == 0)
        return true; /* an empty sequence */
    const int width = r->type->width;
    /* A square table could be either way round, so then the name must end as FSL's do. */
    const bool by_columns = t->is_fsl && t->rows == width &&
                            (t->columns != width || !*after_fsl_word(basename(r->path)));
    if (by_columns)
        axes = (FileAxes){2, {t->rows, t->columns}, NO_AXIS, .first_is_unmarked = true};
    if (!reader_fit(r, &axes, t->type))
        return false;
    if (by_columns)
        r->reversal = (Reversal){2, {t->rows, t->columns}, 1};
    if (r->header_only)
        return true;
    char *samples = realloc(t->numbers, t->used + IMAGE_SLACK);
    if (!samples)
        return report_no_memory(r->report, r->name);
    memset(samples + t->used, 0, IMAGE_SLACK);
    r->image.storage = r->image.samples = samples;
    t->numbers = NULL;
    return true;
}

static bool read_text(Reader *r, Stream *file)
{
    Table t = {.r = r, .type = r->wanted == SAMPLE_U8 ? SAMPLE_F64 : r->wanted};
    t.is_fsl = r->as_sequence && after_fsl_word(basename(r->path));
    const bool read =
        !refuses_foreign_file(r, file) && read_rows(&t, file) && check_table(&t) && adopt_table(&t);
    free(t.numbers);
    return read;
}

/* ---- Writing ---- */

/* An empty list is one empty line, as a file of no bytes looks like a failure. */
static bool write_text(const Writer *w, FILE *to)
{
    const OutputArray *array = w->array;
    const int64_t count = output_sample_count(array);
    const int64_t columns = array->axis_count == 2 || array->has_components ? array->size[0] : 1;
    for (int64_t i = 0; i < count && !ferror(to); i++) {
        print_sample(to, array, i);
        fputc((i + 1) % columns ? ' ' : '\n', to);
    }
    return output_value_count(array) > 0 || fputc('\n', to) != EOF;
}

static bool suits(const Writer *w)
{
    return w->array->axis_count <= 2;
}

static bool recognises(const Reader *r, Stream *file)
{
    (void)r, (void)file;
    return true;
}

const Format text_format = {
    .recognises = recognises,
    .read = read_text,
    .extensions = {".txt"},
    .write = write_text,
    .suits = suits,
    .needs = "text holds at most 2 axes, counting the components",
    .may_be_empty = true,
};
