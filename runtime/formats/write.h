/* runtime/formats/write.h: output arrays, written in the format that a file's name asks for.
 *
 * A run drafts each of its files and then commits them together. A draft has no name, so
 * nothing is left of it if the process dies, and an earlier file stays as it was until the commit.
 * Standard output (the path `-`), devices and pipes can have no draft, and are written at once. */
#ifndef RUNTIME_FORMATS_WRITE_H
#define RUNTIME_FORMATS_WRITE_H

#include "runtime/files/output.h"

/* The ending by which `path` asks for a format, even one that is not written; or NULL. */
const char *output_extension(const char *path);

/* Whether that format holds a sequence for each strand in one file, and attributes of points. */
bool output_holds_sequences(const char *path);
bool output_holds_attributes(const char *path);

/* Whether writing `path` would replace one of these files. If so, that is an error. */
bool output_spoils(const char *path, const FileList *files, FileReport *report);

/* Whether a file can be written at `path`. It changes nothing, and never waits for a pipe. */
bool output_check_path(const char *path, FileReport *report);

/* Whether `array` suits the format of `path`, and `style`. It does not look at the data. Give the
 * size 1 to a list whose length is not yet known. */
bool output_check_array(const char *path, const OutputArray *array, const OutputStyle *style,
                        FileReport *report);

/* As output_check_path, but it also refuses a file that an earlier path in `batch` leads to. Such a
 * batch is only for this check, and must be discarded. */
bool output_reserve(OutputBatch *batch, const char *path, FileReport *report);

/* A spool for an array of at most these sizes, which output_draft must finish before the commit; or
 * NULL if it is small, or cannot be written as it is made. */
Spool *output_begin(OutputBatch *batch, const char *path, const OutputArray *array,
                    const OutputStyle *style);

/* Check `array` and write it. Its data is not needed afterwards. A failure discards the batch.
 * An empty list, in a format that cannot hold one, only draws a warning. */
bool output_draft(OutputBatch *batch, const char *path, const OutputArray *array,
                  const OutputStyle *style, FileReport *report);

#endif
