/* runtime/formats/format.h: what each format's file provides. table.def lists them. */
#ifndef RUNTIME_FORMATS_FORMAT_H
#define RUNTIME_FORMATS_FORMAT_H

#include "runtime/files/reader.h"
#include "runtime/files/writer.h"

typedef struct {
    /* Reading, which goes by content. Both are NULL if the format is only written. */
    bool (*recognises)(const Reader *r, Stream *file); /* it only peeks */
    bool (*read)(Reader *r, Stream *file);

    /* Writing, which goes by name. */
    const char *extensions[3]; /* up to a NULL */
    WriteFunction *write;
    bool (*suits)(const Writer *w); /* NULL if every array does */
    const char *needs;              /* why an array does not */
    bool is_detached;               /* the samples go in a .raw beside it */
    bool ends_raw;                  /* it is a header, and then what write_raw gives */
    bool is_oriented;               /* it holds a grid's place, or says itself what is lost */
    bool holds_sequences;           /* one for each strand, in one file */
    bool holds_attributes;          /* of points */
    bool may_be_empty;
} Format;

#define FORMAT(name) extern const Format name##_format;
#include "runtime/formats/table.def"
#undef FORMAT

extern const Format *const formats[]; /* up to a NULL */

/* ---- What is not one file ---- */

/* If `path` is the .img of a NIfTI pair, the path of its header, malloc'd; otherwise NULL. */
char *nifti_header_beside(const char *path);

/* Whether `path` is a folder, or FOLDER#SERIES. Only DICOM comes so. */
bool names_folder(const char *path);
bool read_folder(Reader *r);

/* ---- Other formats ---- */

/* Fails, saying what the file is and how to convert it, and gives true; unless it could be a table
 * of numbers. */
bool refuses_foreign_file(Reader *r, Stream *file);

/* The ending by which `path` promises a format that we do not write; or NULL. */
const char *foreign_extension(const char *path);

#define UNKNOWN_FORMAT "unknown format: it is no image that can be read, nor a table of numbers"

#endif
