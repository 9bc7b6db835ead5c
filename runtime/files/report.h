/* runtime/files/report.h: what reading or writing a file has to say.
 *
 * Libraries link this code and the formats, so it never prints or exits. Every function is
 * thread-safe and ignores the locale. One that fails returns false or NULL, and leaves its reason
 * here. */
#ifndef RUNTIME_FILES_REPORT_H
#define RUNTIME_FILES_REPORT_H

#include <stdbool.h>
#include <sys/types.h>

/* Regular files, known by what they are rather than by a name. Zero it, and free `items`. */
typedef struct {
    struct FileId {
        dev_t device;
        ino_t inode;
    } * items;
    size_t count;
} FileList;

/* Zero it before use, and clear it afterwards. Texts name the file, and have no "error:" or
 * "warning:" before them and no newline after. Several warnings or notes are a line each. */
typedef struct {
    const char *error;   /* the first failure, or NULL */
    const char *warning; /* or NULL */
    const char *note;    /* a choice made for the user, such as a picture's range; or NULL */
    FileList *opened;    /* if the caller sets it, it gains each file that is read */
} FileReport;

void file_report_clear(FileReport *report);

#endif
