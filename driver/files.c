#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(Arena *a, int descriptor, Bytes *content)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    char *data = arena_alloc(a, (size_t)status.st_size + 1, 1);
    off_t size = 0;
    while (size < status.st_size) {
        const ssize_t got = pread(descriptor, data + size, (size_t)(status.st_size - size), size);
        if (got < 0)
            return false;
        if (got == 0)
            break;
        size += got;
    }
    *content = (Bytes){data, (size_t)size};
    return true;
}

static bool write_and_close(int descriptor, Bytes content)
{
    while (content.size) {
        const ssize_t put = write(descriptor, content.data, content.size);
        if (put < 0) {
            close(descriptor);
            return false;
        }
        content = (Bytes){content.data + put, content.size - (size_t)put};
    }
    return close(descriptor) == 0;
}

static bool write_beside_and_rename(Arena *a, const char *path, Bytes content, mode_t mode)
{
    char *temporary = arena_format(a, "%.*s.diderotc-XXXXXX", (int)(basename(path) - path), path);
    const int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, mode & ~mask); /* some file systems have no modes to set */
    if (write_and_close(descriptor, content) && rename(temporary, path) == 0)
        return true;
    const int reason = errno;
    unlink(temporary);
    errno = reason;
    return false;
}

bool file_write(Arena *a, const char *path, Bytes content, mode_t mode)
{
    /* Renaming would put a file in the place of /dev/null, say. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor >= 0 && write_and_close(descriptor, content);
    }
    const sigset_t before = hold_interrupts(NULL);
    const bool written = write_beside_and_rename(a, path, content, mode);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return written;
}

sigset_t hold_interrupts(sigset_t *held)
{
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t set, before;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof interrupts / sizeof *interrupts; i++) {
        struct sigaction action;
        if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, interrupts[i]);
    }
    sigprocmask(SIG_BLOCK, &set, &before);
    if (held)
        *held = set;
    return before;
}
