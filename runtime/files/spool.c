#include "runtime/files/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct Spool {
    FILE *file;        /* NULL once it is finished */
    off_t start, size; /* of the samples */
    off_t reserved;
    int failure; /* an errno */

    /* It stays in the CPU's cache. Linux takes whole, aligned pieces of a file twice as fast. */
    char buffer[1 << 18];
};

Spool *spool_begin(OutputBatch *batch, const Writer *w, WriteFunction *write)
{
    Spool *spool = calloc(1, sizeof *spool);
    if (!spool || !(spool->file = draft_open_nameless(batch, w->path))) {
        free(spool);
        return NULL;
    }
    setvbuf(spool->file, spool->buffer, _IOFBF, sizeof spool->buffer);
    if (!write(w, spool->file))
        spool->failure = errno;
    spool->start = ftello(spool->file);
    return spool;
}

/* It spares the file system from finding room block by block. If it fails, the writing will tell.
 */
static void reserve(Spool *spool, off_t end)
{
    enum { STEP = 8 << 20 };
    for (; spool->reserved < end; spool->reserved += STEP)
        fallocate(fileno(spool->file), FALLOC_FL_KEEP_SIZE, spool->reserved, STEP);
}

void spool_append(void *context, const void *samples, size_t size)
{
    Spool *spool = context;
    reserve(spool, spool->start + spool->size + (off_t)size);
    if (!spool->failure && fwrite(samples, 1, size, spool->file) != size)
        spool->failure = errno;
    spool->size += (off_t)size;
}

/* A count that has lost a digit leaves a gap after the header. */
static bool close_gap(Spool *spool)
{
    char piece[1 << 16];
    for (off_t done = 0; done < spool->size;) {
        const ssize_t got = pread(fileno(spool->file), piece, sizeof piece, spool->start + done);
        if (got <= 0 || fwrite(piece, (size_t)got, 1, spool->file) != 1)
            return false;
        done += got;
    }
    return true;
}

bool spool_finish(Spool *spool, const Writer *w, WriteFunction *write)
{
    FILE *file = spool->file;
    errno = spool->failure;
    bool written = !spool->failure && fseeko(file, 0, SEEK_SET) == 0 && write(w, file);
    const off_t end = ftello(file);
    written = written && (end == spool->start || close_gap(spool)) && fflush(file) == 0 &&
              ftruncate(fileno(file), end + spool->size) == 0;
    spool->file = NULL;
    return draft_close(file, written, w->path, w->report);
}

void spool_free(Spool *spool)
{
    if (spool && spool->file)
        fclose(spool->file);
    free(spool);
}
