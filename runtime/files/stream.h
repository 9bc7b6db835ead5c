/* runtime/files/stream.h: bytes from a file or a pipe, decoded as they are read.
 *
 * A stream that fails says why in its report, and then seems to have ended. */
#ifndef RUNTIME_FILES_STREAM_H
#define RUNTIME_FILES_STREAM_H

#include "runtime/files/common.h"

enum { STREAM_BUFFER = 16 << 10 };

/* Deflate at its best makes a match of 258 bytes from two bits. */
enum { DEFLATE_MOST_GROWTH = 1032 };

typedef enum {
    ENCODING_RAW,
    ENCODING_GZIP,
    ENCODING_BZIP2,
    ENCODING_HEX,
    ENCODING_TEXT, /* numbers, which become samples in this machine's byte order */
} Encoding;

typedef struct Stream Stream;
struct Stream {
    const char *name; /* for messages */
    char *own_name;   /* freed with the stream, or NULL */
    FileReport *report;
    size_t (*produce)(Stream *s, uint8_t *to, size_t room); /* some more bytes; 0 at the end */
    void (*release)(Stream *s);

    int fd;
    int64_t size; /* of a regular file; otherwise -1 */

    Encoding encoding;
    Stream *source;       /* what is being decoded; NULL for a file */
    int64_t source_start; /* its position when decoding began */

    int64_t position;  /* of the next byte to be taken */
    size_t start, end; /* the bytes of `buffer` not yet taken */
    uint8_t buffer[STREAM_BUFFER];
    char *line;
    size_t line_room;
};

/* `-` is standard input. With `only_regular`, anything that might have to be waited for fails. */
Stream *stream_open(const char *path, const char *name, bool only_regular, FileReport *report);

/* The rest of `source`, decoded; `type` matters only to text. Close it before its source. */
Stream *stream_decode(Stream *source, Encoding encoding, SampleType type);

void stream_close(Stream *s); /* NULL is allowed */

/* The bytes in hand, without taking them: at least `wanted`, unless the stream ends first. */
size_t stream_peek(Stream *s, size_t wanted, const uint8_t **bytes);

bool stream_starts_with(Stream *s, const char *magic);

/* Each gives how many bytes it took, which is fewer only at the end. */
size_t stream_read(Stream *s, void *to, size_t count);
int64_t stream_skip(Stream *s, int64_t count);

int stream_byte(Stream *s); /* or -1 */

/* The next line without its LF, CRLF or CR, valid until the next call; NULL at the end. */
char *stream_line(Stream *s);

/* Regular files only. */
void stream_seek(Stream *s, int64_t position);

/* No more than this many bytes can remain; INT64_MAX if there is no telling. */
int64_t stream_most_left(const Stream *s);

/* After the last sample: check what only the end can show, such as a checksum. If the samples
 * `should_be_last`, more data draws a warning. */
bool stream_verify(Stream *s, bool should_be_last);

/* The first `count` bytes of a gzip stream, whatever has been taken, in one go. This is several
 * times as fast as reading them, but needs the compressed file in memory too. False if that would
 * be too much, or if anything is amiss: the stream is then as it was, and reading it says what. */
bool stream_suits_whole_inflation(const Stream *s, size_t count);
bool stream_inflate_whole(const Stream *s, void *to, size_t count);

#endif
