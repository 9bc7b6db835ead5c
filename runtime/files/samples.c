/* runtime/files/samples.c: from a file's samples to an image's, with no second copy of them. */
#include "runtime/files/number.h"
#include "runtime/files/reader.h"
#include "runtime/files/transpose.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool refuse_truncated(const Stream *data, int64_t wanted, int64_t found, bool exactly)
{
    return report_fail(data->report, data->name,
                       "is truncated: the header promises %" PRId64
                       " bytes of samples, but there are %s%" PRId64,
                       wanted, exactly ? "" : "at most ", found);
}

bool reader_expect(Reader *r, const Stream *data, int64_t skip, int64_t count)
{
    const int64_t bytes = count * sample_bytes(r->stored), left = stream_most_left(data) - skip;
    return bytes <= left || refuse_truncated(data, bytes, left < 0 ? 0 : left, !data->source);
}

/* The samples are aligned, and have `lead` spare bytes before them. */
static bool allocate_with_lead(Reader *r, size_t lead)
{
    RtImage *image = &r->image;
    const int64_t bytes = (int64_t)image_bytes(image);
    if (bytes > MAX_IMAGE_BYTES)
        return reader_fail(r, "needs %" PRId64 " bytes, which is over the limit of 1 TiB", bytes);
    return image_allocate(image, lead) ||
           reader_fail(r, "out of memory: its samples need %" PRId64 " bytes", bytes);
}

bool reader_allocate(Reader *r)
{
    return allocate_with_lead(r, 0);
}

/* Turn stored samples into the image's, in place. They may widen, so scaling starts at the end,
 * and stores bytes, which the compiler cannot move ahead of a load of another type. */
static void convert(const Reader *r, void *samples, int64_t count)
{
    if (r->swapped)
        swap_bytes(samples, sample_bytes(r->stored), count);
    for (int64_t i = count - 1; r->scaled && i >= 0; i--) {
        const double value = r->slope * sample_value(r->stored, samples, i) + r->intercept;
        if (r->image.type == SAMPLE_F32)
            memcpy((float *)samples + i, &(float){(float)value}, sizeof(float));
        else
            memcpy((double *)samples + i, &value, sizeof value);
    }
}

bool reader_take(Reader *r, Stream *data, int64_t skip, int64_t first, int64_t count)
{
    const int64_t bytes = count * sample_bytes(r->stored);
    void *to = (char *)r->image.samples + first * sample_bytes(r->image.type);
    stream_skip(data, skip);
    const int64_t got = (int64_t)stream_read(data, to, bytes);
    if (got < bytes)
        return refuse_truncated(data, bytes, got, true);
    convert(r, to, count);
    return stream_verify(data, !r->has_footer);
}

bool reader_take_all(Reader *r, Stream *data, int64_t skip)
{
    enum { MAX_LEAD = 4 << 20 };
    const int64_t count = image_sample_count(&r->image);
    if (!reader_expect(r, data, skip, count))
        return false;
    const size_t lead = (size_t)data->position + skip;
    const size_t whole = lead + count * sample_bytes(r->stored);
    const bool at_once =
        !r->has_footer && lead <= MAX_LEAD && stream_suits_whole_inflation(data, whole);
    if (!allocate_with_lead(r, at_once ? lead : 0))
        return false;
    if (at_once && stream_inflate_whole(data, (char *)r->image.samples - lead, whole)) {
        convert(r, r->image.samples, count);
        return true;
    }
    return reader_take(r, data, skip, 0, count);
}

bool reader_take_encoded(Reader *r, Stream *file, Encoding encoding)
{
    Stream *data = encoding == ENCODING_RAW ? file : stream_decode(file, encoding, r->stored);
    const bool taken = data && reader_take_all(r, data, 0);
    if (data != file)
        stream_close(data);
    return taken;
}

Stream *reader_open_data(Reader *r, const char *path)
{
    char *name;
    if (!path || asprintf(&name, "%s: data file %s", r->name, path) < 0) {
        report_error(r->report, r->name, "out of memory");
        return NULL;
    }
    Stream *file = stream_open(path, name, false, r->report);
    if (file)
        file->own_name = name;
    else
        free(name);
    return file;
}

double reader_number(const Reader *r, SampleType type, const void *stored)
{
    max_align_t sample;
    memcpy(&sample, stored, sample_bytes(type));
    if (r->swapped)
        swap_bytes(&sample, sample_bytes(type), 1);
    return sample_value(type, &sample, 0);
}

bool reader_append(Reader *r, const double *element)
{
    RtImage *image = &r->image;
    const size_t bytes = (size_t)image->components * sample_bytes(image->type);
    const size_t used = image->size[0] * bytes;
    if (image->size[0] == INT32_MAX)
        return reader_fail(r, "has more than %d elements", INT32_MAX);
    if (used + bytes + IMAGE_SLACK > r->room) {
        void *more = realloc(image->storage, r->room += r->room / 4 + 4096);
        if (!more)
            return report_no_memory(r->report, r->name);
        image->samples = image->storage = more;
    }
    for (int c = 0; c < image->components; c++)
        number_store(element[c], image->type,
                     (char *)image->samples + used + c * sample_bytes(image->type));
    image->size[0]++;
    return true;
}

/* Each transposition takes the slowest axis that is left inside the others. */
static bool reorder(Reader *r)
{
    const Reversal *axes = &r->reversal;
    int64_t columns = 1, bundle = axes->bundle;
    for (int axis = 0; axis < axes->count; axis++)
        columns *= axes->size[axis];
    for (int axis = 0; axis + 1 < axes->count; bundle *= axes->size[axis++]) {
        const int64_t count = image_sample_count(&r->image) / (columns * bundle);
        columns /= axes->size[axis];
        if (!transpose_in_place(r->image.samples, count, axes->size[axis], columns,
                                bundle * sample_bytes(r->image.type)))
            return report_no_memory(r->report, r->name);
    }
    return true;
}

RtImage *reader_finish_image(Reader *r, bool succeeded)
{
    RtImage *image = succeeded && reorder(r) ? malloc(sizeof *image) : NULL;
    if (image) {
        *image = r->image;
        return image;
    }
    report_error(r->report, r->name, "out of memory"); /* unless there is a reason already */
    free(r->image.storage);
    return NULL;
}

static bool convert_items(Reader *r, char *items, int64_t count)
{
    bool warned = false;
    for (int64_t i = 0; i < count; i++) {
        const long double value = number_at(r->image.type, r->image.samples, i);
        const NumberFit fit = number_store(r->type->item == TY_BOOL ? value != 0 : value, r->wanted,
                                           items + i * sample_bytes(r->wanted));
        const int64_t element = i / r->type->width;
        if (fit == NUMBER_TOO_LARGE)
            return reader_fail(r, "element %" PRId64 " holds %.19Lg, which does not fit an int",
                               element, value);
        if (fit == NUMBER_FRACTION && !warned)
            report_warn(r->report, r->name,
                        "element %" PRId64 " holds %Lg; as %s it loses its fraction", element,
                        value, r->type->spelling);
        warned |= fit == NUMBER_FRACTION;
    }
    return true;
}

bool reader_finish_sequence(Reader *r, bool succeeded, RtSequence *sequence)
{
    const RtImage *image = &r->image;
    succeeded = succeeded && reorder(r);
    const int64_t count = succeeded ? image_sample_count(image) : 0;
    void *items = NULL;
    if (count > 0 && image->type == r->wanted && r->type->item != TY_BOOL) {
        items = image->storage;
        if (items != image->samples)
            memmove(items, image->samples, count * sample_bytes(r->wanted));
        r->image.storage = NULL;
    } else if (succeeded) {
        items = samples_allocate(count * sample_bytes(r->wanted));
        if (!(items ? convert_items(r, items, count) : report_no_memory(r->report, r->name))) {
            free(items);
            items = NULL;
        }
    }
    free(r->image.storage);
    *sequence = (RtSequence){items ? count : 0, items};
    return items != NULL;
}
