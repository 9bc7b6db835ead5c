/* runtime/formats/csv.c: a table with a heading, and a row for each strand or element. It is read
 * as any other text. */
#include "runtime/formats/format.h"

#include <inttypes.h>
#include <string.h>

static void print_heading(FILE *to, const OutputArray *array)
{
    if (array->lengths)
        fputs("strand,", to); /* a keyword, so no output's name */
    for (int64_t c = 0; c < output_components(array); c++) {
        fprintf(to, "%s%s", c ? "," : "", array->name);
        if (array->has_components)
            fprintf(to, "_%" PRId64, c);
    }
    fputc('\n', to);
}

static void print_row(FILE *to, const OutputArray *array, int64_t row)
{
    for (int64_t c = 0, width = output_components(array); c < width; c++) {
        print_sample(to, array, row * width + c);
        fputc(c + 1 < width ? ',' : '\n', to);
    }
}

static bool write_csv(const Writer *w, FILE *to)
{
    const OutputArray *array = w->array;
    print_heading(to, array);
    if (!array->lengths) {
        for (int64_t row = 0, rows = output_value_count(array); row < rows && !ferror(to); row++)
            print_row(to, array, row);
        return true;
    }
    const int32_t(*extents)[2] = array->lengths->data;
    for (int64_t strand = 0, count = output_value_count(array->lengths); strand < count; strand++)
        for (int32_t i = 0; i < extents[strand][1] && !ferror(to); i++) {
            fprintf(to, "%" PRId64 ",", strand);
            print_row(to, array, extents[strand][0] + i);
        }
    return true;
}

static bool suits(const Writer *w)
{
    return output_components(w->array) >= 1;
}

const Format csv_format = {
    .extensions = {".csv"},
    .write = write_csv,
    .suits = suits,
    .needs = "a table needs at least 1 column",
    .holds_sequences = true,
    .may_be_empty = true,
};
