/* runtime/files/spool.h: a file whose samples are written while they are still being made.
 *
 * It is a header and then the samples as they lie in memory. The header is written first for the
 * most values that there can be, and again at the end for those that there are. */
#ifndef RUNTIME_FILES_SPOOL_H
#define RUNTIME_FILES_SPOOL_H

#include "runtime/files/writer.h"

/* NULL if the file cannot be kept unseen until the batch's commit. `w` has no data. */
Spool *spool_begin(OutputBatch *batch, const Writer *w, WriteFunction *write);

/* To the Spool at `context`. A failure is kept for spool_finish. */
void spool_append(void *context, const void *samples, size_t size);

/* `w` has no data, unless none has been appended. */
bool spool_finish(Spool *spool, const Writer *w, WriteFunction *write);

void spool_free(Spool *spool); /* NULL is allowed */

#endif
