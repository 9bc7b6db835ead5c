/* runtime/formats/tiff_stack.c: ImageJ's and OME's descriptions of a stack of pages. */
#include "runtime/formats/tiff_stack.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[32];
} Word;

static Word word_before(const char *start, const char *ends)
{
    Word word;
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(start, ends), start);
    return word;
}

/* NaN if it is there but is no number. */
static double number_or(Word word, double absent)
{
    char *end;
    const double number = strtod(word.text, &end);
    return !*word.text ? absent : *end ? NAN : number;
}

static bool set_sizes(Reader *r, Stack *stack, const double size[STACK_AXES])
{
    double planes = 1;
    for (int axis = 0; axis < STACK_AXES; axis++) {
        planes *= size[axis];
        if (!(size[axis] >= 1 && size[axis] == floor(size[axis]) && planes <= INT32_MAX))
            return reader_fail(r, "is corrupt: it claims %g slices, %g channels and %g frames",
                               size[STACK_Z], size[STACK_C], size[STACK_T]);
        stack->size[axis] = (int64_t)size[axis];
    }
    return true;
}

/* ---- ImageJ: a line for each key=value ---- */

static Word setting(const char *description, const char *line_start)
{
    const char *found = strstr(description, line_start);
    return word_before(found ? found + strlen(line_start) : "", "\r\n");
}

/* A length in the unit `name`, restated in the stack's. */
static double in_unit(const Stack *stack, double length, Word name)
{
    const double unit = unit_named(name.text);
    return unit && stack->unit ? length * unit / stack->unit : length;
}

static bool describe_imagej(Reader *r, Stack *stack, const char *text, const float resolution[2])
{
    const double channels = number_or(setting(text, "\nchannels="), 1);
    const double frames = number_or(setting(text, "\nframes="), 1);
    const double images = number_or(setting(text, "\nimages="), (double)stack->size[STACK_Z]);
    const double slices = number_or(setting(text, "\nslices="), images / channels / frames);
    stack->is_imagej = true;
    stack->order[0] = STACK_C;
    stack->order[1] = STACK_Z;
    stack->unit = unit_named(setting(text, "\nunit=").text);
    for (int axis = 0; axis < 2; axis++)
        stack->step[axis] = resolution[axis] > 0 ? 1.0 / resolution[axis] : 1;
    stack->step[1] = in_unit(stack, stack->step[1], setting(text, "\nyunit="));
    stack->step[2] =
        in_unit(stack, number_or(setting(text, "\nspacing="), 1), setting(text, "\nzunit="));
    return set_sizes(r, stack, (double[]){slices, channels, frames});
}

/* ---- OME: attributes of XML elements ---- */

/* The first element of this name from `text` on, with or without a prefix; or NULL. */
static const char *find_element(const char *text, const char *name)
{
    for (const char *tag = text; (tag = strchr(tag, '<')); tag++) {
        const char *end = tag + 1 + strcspn(tag + 1, " \t\r\n/<>"), *start = end - strlen(name);
        if (start > tag && strncmp(start, name, strlen(name)) == 0 && strchr("<:", start[-1]))
            return end;
    }
    return NULL;
}

static Word attribute(const char *element, const char *name)
{
    for (const char *at = element;;) {
        const char *key = at + strspn(at, " \t\r\n"), *quote = key + strcspn(key, "\"'<>");
        const char *end = *quote == '"' || *quote == '\'' ? strchr(quote + 1, *quote) : NULL;
        if (!end)
            return (Word){""};
        if (strncmp(key, name, strlen(name)) == 0 && strchr("= ", key[strlen(name)]))
            return word_before(quote + 1, (char[]){*quote, '\0'});
        at = end + 1;
    }
}

static bool describe_ome(Reader *r, Stack *stack, const char *pixels, int samples)
{
    static const char *const steps[][2] = {{"PhysicalSizeX", "PhysicalSizeXUnit"},
                                           {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                           {"PhysicalSizeZ", "PhysicalSizeZUnit"}};
    stack->is_ome = true;
    stack->listing = pixels;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const Word step = attribute(pixels, steps[axis][0]),
                   given = attribute(pixels, steps[axis][1]);
        const Word unit = *given.text ? given : (Word){"um"};
        if (!*step.text)
            continue;
        stack->unit = stack->unit ? stack->unit : unit_named(unit.text);
        stack->step[axis] = in_unit(stack, number_or(step, 1), unit);
    }
    const Word order = attribute(pixels, "DimensionOrder");
    if (strlen(order.text) != 5 || !strchr(order.text + 2, 'Z') || !strchr(order.text + 2, 'C') ||
        !strchr(order.text + 2, 'T'))
        return reader_fail(r, "is corrupt: its DimensionOrder is `%s`", order.text);
    for (int i = 0; i < STACK_AXES; i++)
        stack->order[i] = order.text[2 + i] == 'Z'   ? STACK_Z
                          : order.text[2 + i] == 'C' ? STACK_C
                                                     : STACK_T;
    return set_sizes(r, stack,
                     (double[]){number_or(attribute(pixels, "SizeZ"), 1),
                                number_or(attribute(pixels, "SizeC"), samples) / samples,
                                number_or(attribute(pixels, "SizeT"), 1)});
}

/* tifffile saves an array of any shape as pages, and notes the shape. */
static void warn_of_further_axes(Reader *r, const char *shape, int samples)
{
    int axes = 0;
    for (char *end; *shape && *shape != ']'; shape = end + (*end && *end != ']'))
        axes += strtol(shape, &end, 10) > 1;
    if (axes > MAX_DIM + (samples > 1))
        reader_warn(r,
                    "was saved from an array of %d axes, but does not say which is which, so "
                    "all its pages lie along z; save it as OME-TIFF",
                    axes);
}

bool stack_describe(Reader *r, Stack *stack, const char *description, const float resolution[2],
                    int samples, int64_t pages)
{
    static const char shaped[] = "{\"shape\": [";
    *stack =
        (Stack){.size = {pages, 1, 1}, .order = {STACK_Z, STACK_C, STACK_T}, .step = {1, 1, 1}};
    if (strncmp(description, "ImageJ=", strlen("ImageJ=")) == 0)
        return describe_imagej(r, stack, description, resolution);
    const char *ome = find_element(description, "OME");
    const char *pixels = ome ? find_element(ome, "Pixels") : NULL;
    if (pixels)
        return describe_ome(r, stack, pixels, samples);
    if (ome)
        reader_warn(r, "its OME description is in another file, so its steps are taken as 1, and "
                       "all its pages lie along z");
    if (strncmp(description, shaped, strlen(shaped)) == 0)
        warn_of_further_axes(r, description + strlen(shaped), samples);
    return true;
}

/* ---- The order of the pages ---- */

static int64_t plane_of(const Stack *stack, int64_t ordinal)
{
    int64_t at[STACK_AXES];
    for (int i = 0; i < STACK_AXES; i++) {
        at[stack->order[i]] = ordinal % stack->size[stack->order[i]];
        ordinal /= stack->size[stack->order[i]];
    }
    return at[STACK_Z] + stack->size[STACK_Z] * (at[STACK_C] + stack->size[STACK_C] * at[STACK_T]);
}

/* Gives how many pages it placed, or -1 if one is out of range or already has a place. */
static int64_t place_run(const Stack *stack, const char *element, int64_t *planes, int64_t pages)
{
    static const char *const firsts[] = {"FirstZ", "FirstC", "FirstT"};
    const int64_t all = stack_planes(stack);
    double ordinal = 0;
    for (int i = STACK_AXES - 1; i >= 0; i--)
        ordinal = ordinal * (double)stack->size[stack->order[i]] +
                  number_or(attribute(element, firsts[stack->order[i]]), 0);
    const Word ifd = attribute(element, "IFD");
    const double page = number_or(ifd, 0);
    const double count = number_or(attribute(element, "PlaneCount"), *ifd.text ? 1 : (double)all);
    if (!(ordinal >= 0 && page >= 0 && count >= 0 && ordinal + count <= (double)all &&
          page + count <= (double)pages))
        return -1;
    for (int64_t i = 0; i < (int64_t)count; i++) {
        if (planes[(int64_t)page + i] >= 0)
            return -1;
        planes[(int64_t)page + i] = plane_of(stack, (int64_t)ordinal + i);
    }
    return (int64_t)count;
}

static bool place_listed(const Stack *stack, int64_t *planes, int64_t pages)
{
    const char *element = stack->listing ? find_element(stack->listing, "TiffData") : NULL;
    int64_t placed = 0;
    for (int64_t more; placed < stack_planes(stack); placed += more) {
        more = place_run(stack, element ? element : "", planes, pages);
        if (more < 0)
            return false;
        element = element ? find_element(element, "TiffData") : NULL;
    }
    return true;
}

static bool fills_every_plane(const Stack *stack, const int64_t *planes, int64_t pages, bool *seen)
{
    int64_t filled = 0;
    for (int64_t page = 0; page < pages; page++)
        if (planes[page] >= 0 && !seen[planes[page]]) {
            seen[planes[page]] = true;
            filled++;
        }
    return filled == stack_planes(stack);
}

int64_t *stack_place_pages(Reader *r, const Stack *stack, int64_t pages)
{
    int64_t *planes = malloc(pages * sizeof *planes);
    bool *seen = calloc(pages, sizeof *seen);
    bool placed = (planes && seen) || report_no_memory(r->report, r->name);
    if (placed) {
        memset(planes, -1, pages * sizeof *planes);
        placed =
            (place_listed(stack, planes, pages) && fills_every_plane(stack, planes, pages, seen)) ||
            reader_fail(r, "its description puts planes on pages that are not in this file");
    }
    free(seen);
    if (!placed)
        free(planes);
    return placed ? planes : NULL;
}
