/* driver/digest.h: a 128-bit fingerprint of a series of things, for the cache. */
#ifndef DRIVER_DIGEST_H
#define DRIVER_DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* A zeroed Digest is that of nothing. The bounds between the things count, as does their order. */
typedef struct {
    uint64_t low, high;
} Digest;

void digest_bytes(Digest *d, const void *bytes, size_t size);
void digest_number(Digest *d, int64_t number);
void digest_text(Digest *d, const char *text); /* NULL differs from every text */

/* Which file `path` names and when it last changed, or that there is none. It is not read. */
void digest_file(Digest *d, const char *path);

#endif
