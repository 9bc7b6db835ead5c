/* runtime/files/common.h: what readers and writers share. */
#ifndef RUNTIME_FILES_COMMON_H
#define RUNTIME_FILES_COMMON_H

#include "runtime/files/report.h"
#include "runtime/image/image.h"

#include <locale.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))
#define FORMATS_FROM(place) __attribute__((format(printf, place, (place) + 1)))

/* Each adds "NAME: text"; `%m` stands for errno. report_fail keeps only the first error, and
 * gives false, so that a function can end with `return report_fail(...)`. */
void report_error(FileReport *report, const char *name, const char *format, ...) FORMATS_FROM(3);
void report_warn(FileReport *report, const char *name, const char *format, ...) FORMATS_FROM(3);
void report_note(FileReport *report, const char *name, const char *format, ...) FORMATS_FROM(3);
#define report_fail(...) (report_error(__VA_ARGS__), false)
#define report_no_memory(report, name) report_fail(report, name, "out of memory")

/* Put this thread in the C locale, until locale_restore is given the result. */
locale_t locale_use_c(void);
void locale_restore(locale_t previous);

/* Whether `path` ends in `extension`, in either case. */
bool path_has_extension(const char *path, const char *extension);

/* The first `keep` bytes of `path` and then `ending`, malloc'd; or NULL. */
char *path_with_ending(const char *path, size_t keep, const char *ending);

/* Cuts the blanks from both ends, in place. */
char *trimmed(char *text);

void swap_bytes(void *samples, int bytes, int64_t count);

/* "7 x 6 x 5", for messages. */
typedef struct {
    char text[16 * sizeof " x 9223372036854775807"];
} SizesText;
SizesText sizes_text(const int64_t *size, int count);

/* The declarations that fit an image. */
typedef struct {
    char text[sizeof "image(16)[9223372036854775807] or image(16)[3,3]"];
} TypeText;
TypeText image_type_text(int dim, int64_t components);

static inline bool machine_is_big_endian(void)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
}

#endif
