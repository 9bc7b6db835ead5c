/* driver/files.h: whole files in and out of memory. A failure leaves its reason in errno. */
#ifndef DRIVER_FILES_H
#define DRIVER_FILES_H

#include "support/arena.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/types.h>

typedef struct {
    const char *data;
    size_t size;
} Bytes;

static inline Bytes bytes_of(const char *text)
{
    return (Bytes){text, strlen(text)};
}

/* All of a regular file, with a NUL after it. */
bool file_read(Arena *a, int descriptor, Bytes *content);

/* The file appears whole or not at all. The umask applies to `mode`. */
bool file_write(Arena *a, const char *path, Bytes content, mode_t mode);

/* Hold off the signals that ask a process to end, so that it can tidy up first. Gives the mask to
 * put back, and the signals held through `held` unless that is NULL. */
sigset_t hold_interrupts(sigset_t *held);

#endif
