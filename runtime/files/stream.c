/* runtime/files/stream.c: opening files, and the buffer that every stream has. */
#include "runtime/files/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t produce_from_file(Stream *s, uint8_t *to, size_t room)
{
    ssize_t count;
    do
        count = read(s->fd, to, room);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        report_error(s->report, s->name, "cannot be read: %m");
    return count < 0 ? 0 : (size_t)count;
}

static void release_file(Stream *s)
{
    close(s->fd);
}

static bool list_file(FileList *list, const struct stat *status)
{
    if ((list->count & (list->count - 1)) == 0) { /* full at each power of two */
        struct FileId *items = reallocarray(list->items, 2 * list->count + 1, sizeof *items);
        if (!items)
            return false;
        list->items = items;
    }
    list->items[list->count++] = (struct FileId){status->st_dev, status->st_ino};
    return true;
}

Stream *stream_open(const char *path, const char *name, bool only_regular, FileReport *report)
{
    const bool standard = strcmp(path, "-") == 0;
    struct stat status;
    /* Even opening a pipe would disturb its writer, so look first. */
    if (only_regular && (standard || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))) {
        report_error(report, name,
                     "is not a regular file, so it is read only when the program runs");
        return NULL;
    }
    const int fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    Stream *s = fd < 0 ? NULL : calloc(1, sizeof *s);
    if (!s) {
        report_error(report, name, "cannot be opened: %m");
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    s->name = name;
    s->report = report;
    s->produce = produce_from_file;
    s->release = release_file;
    s->fd = fd;
    s->size = -1;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        s->size = status.st_size;
        s->position = lseek(fd, 0, SEEK_CUR);
        if (report->opened && !list_file(report->opened, &status))
            report_error(report, name, "out of memory");
    }
    return s;
}

void stream_close(Stream *s)
{
    if (!s)
        return;
    s->release(s);
    free(s->line);
    free(s->own_name);
    free(s);
}

static size_t produce(Stream *s, uint8_t *to, size_t room)
{
    return s->report->error ? 0 : s->produce(s, to, room);
}

size_t stream_peek(Stream *s, size_t wanted, const uint8_t **bytes)
{
    while (s->end - s->start < wanted) {
        memmove(s->buffer, s->buffer + s->start, s->end - s->start);
        s->end -= s->start;
        s->start = 0;
        const size_t more = produce(s, s->buffer + s->end, STREAM_BUFFER - s->end);
        if (more == 0)
            break;
        s->end += more;
    }
    *bytes = s->buffer + s->start;
    return s->end - s->start;
}

bool stream_starts_with(Stream *s, const char *magic)
{
    const uint8_t *bytes;
    const size_t length = strlen(magic);
    return stream_peek(s, length, &bytes) >= length && memcmp(bytes, magic, length) == 0;
}

/* Take up to `count` of the bytes in hand. */
static size_t take(Stream *s, size_t count)
{
    if (count > s->end - s->start)
        count = s->end - s->start;
    s->start += count;
    s->position += (int64_t)count;
    return count;
}

size_t stream_read(Stream *s, void *to, size_t count)
{
    size_t done = 0;
    for (size_t more = 1; done < count && more > 0; done += more) {
        if (s->start == s->end && count - done >= STREAM_BUFFER) {
            more = produce(s, (uint8_t *)to + done, count - done);
            s->position += (int64_t)more;
        } else {
            const uint8_t *bytes;
            stream_peek(s, 1, &bytes);
            more = take(s, count - done);
            memcpy((uint8_t *)to + done, bytes, more);
        }
    }
    return done;
}

void stream_seek(Stream *s, int64_t position)
{
    lseek(s->fd, position, SEEK_SET);
    s->position = position;
    s->start = s->end = 0;
}

int64_t stream_skip(Stream *s, int64_t count)
{
    int64_t done = (int64_t)take(s, (size_t)count);
    if (done < count && s->size >= 0) {
        const int64_t left = stream_most_left(s), jump = count - done < left ? count - done : left;
        stream_seek(s, s->position + jump);
        return done + jump;
    }
    const uint8_t *bytes;
    while (done < count && stream_peek(s, 1, &bytes) > 0)
        done += (int64_t)take(s, (size_t)(count - done));
    return done;
}

int stream_byte(Stream *s)
{
    const uint8_t *bytes;
    if (stream_peek(s, 1, &bytes) == 0)
        return -1;
    take(s, 1);
    return bytes[0];
}

static bool grow_line(Stream *s)
{
    const size_t room = s->line_room ? 2 * s->line_room : 256;
    char *line = realloc(s->line, room);
    if (!line)
        return report_no_memory(s->report, s->name);
    s->line = line;
    s->line_room = room;
    return true;
}

char *stream_line(Stream *s)
{
    int c = stream_byte(s);
    if (c < 0)
        return NULL;
    size_t length = 0;
    for (;; c = stream_byte(s)) {
        if (length == s->line_room && !grow_line(s))
            return NULL;
        if (c < 0 || c == '\n' || c == '\r')
            break;
        /* A NUL would hide the rest of the line from whoever checks it. */
        s->line[length++] = (char)(c ? c : '?');
    }
    s->line[length] = '\0';
    if (c == '\r' && stream_starts_with(s, "\n"))
        take(s, 1);
    return s->line;
}

int64_t stream_most_left(const Stream *s)
{
    /* The most that a byte can become. A few dozen of bzip2's can be a block of 46 MB, and one
     * digit can be a double. */
    static const int64_t growth[] = {[ENCODING_GZIP] = DEFLATE_MOST_GROWTH,
                                     [ENCODING_BZIP2] = 1 << 22,
                                     [ENCODING_HEX] = 1,
                                     [ENCODING_TEXT] = 8};
    if (!s->source)
        return s->size < 0 ? INT64_MAX : s->size > s->position ? s->size - s->position : 0;
    int64_t all;
    if (__builtin_add_overflow(stream_most_left(s->source), s->source->position - s->source_start,
                               &all) ||
        __builtin_mul_overflow(all, growth[s->encoding], &all))
        return INT64_MAX;
    return all - s->position;
}
