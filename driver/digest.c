#include "driver/digest.h"

#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

void digest_bytes(Digest *d, const void *bytes, size_t size)
{
    const XXH128_hash_t part = XXH3_128bits(bytes, size);
    const uint64_t chain[] = {d->low, d->high, part.low64, part.high64};
    const XXH128_hash_t whole = XXH3_128bits(chain, sizeof chain);
    *d = (Digest){whole.low64, whole.high64};
}

void digest_number(Digest *d, int64_t number)
{
    digest_bytes(d, &number, sizeof number);
}

void digest_text(Digest *d, const char *text)
{
    digest_bytes(d, text, text ? strlen(text) + 1 : 0);
}

void digest_file(Digest *d, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        digest_text(d, NULL);
        return;
    }
    const int64_t stamp[] = {(int64_t)status.st_ino, status.st_size,        status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    digest_bytes(d, stamp, sizeof stamp);
}
