/* runtime/files/drafts.c: files that appear whole or not at all.
 *
 * A file is written with no name (O_TMPFILE) in the folder where it will go, and is linked in when
 * it is complete, so whenever the process dies there is nothing to clean up. File systems that lack
 * such files, NFS among them, get a hidden name instead. There is no fsync: the kernel keeps what
 * a dead process wrote, and says at once when a local disk is full. */
#include "runtime/files/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

typedef struct Draft {
    struct Draft *next;
    int fd;
    bool linked;                /* the commit has put it at `target`, where there was nothing */
    char target[PATH_MAX];      /* with links followed */
    char hidden[PATH_MAX + 64]; /* its name until the commit, if it has one */
    char path[];                /* as the user wrote it */
} Draft;

static bool refuse(const char *path, FileReport *report)
{
    return report_fail(report, strcmp(path, "-") == 0 ? "standard output" : path,
                       "cannot be written: %m");
}

static bool fail_with(int cause)
{
    errno = cause;
    return false;
}

static int folder_length(const char *path)
{
    return (int)(basename(path) - path);
}

static void copy_folder(char folder[PATH_MAX + 1], const char *path)
{
    snprintf(folder, PATH_MAX + 1, "%.*s.", folder_length(path), path);
}

/* Replace what follows the first `keep` bytes of `path`. */
static bool replace_ending(char path[PATH_MAX], int keep, const char *ending)
{
    return snprintf(path + keep, PATH_MAX - keep, "%s", ending) < PATH_MAX - keep ||
           fail_with(ENAMETOOLONG);
}

/* Follow links to the file that is to be replaced, which need not exist. One of the kernel's links
 * to an open file, such as /dev/stdout, ends the search: that file is to be written `directly`. */
static bool follow_links(char target[PATH_MAX], bool *directly)
{
    enum { MAX_LINKS = 40 };
    for (int links = 0; links < MAX_LINKS; links++) {
        char text[PATH_MAX + 1];
        struct statfs system;
        copy_folder(text, target);
        if (statfs(text, &system) != 0)
            return false;
        *directly = system.f_type == PROC_SUPER_MAGIC;
        const ssize_t length = readlink(target, text, PATH_MAX);
        if (*directly || length < 0)
            return *directly || errno == EINVAL || errno == ENOENT;
        text[length] = '\0';
        if (!replace_ending(target, text[0] == '/' ? 0 : folder_length(target), text))
            return false;
    }
    return fail_with(ELOOP);
}

/* Where `path` leads. Unless it is to be written `directly`, that is left in `target`. */
static bool locate(const char *path, char target[PATH_MAX], bool *directly)
{
    *directly = strcmp(path, "-") == 0;
    if (*directly)
        return true;
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return fail_with(EISDIR);
        /* Renaming would replace a read-only file, but its owner meant it to be kept. */
        if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
            return false;
        *directly = !S_ISREG(status.st_mode);
    } else if (errno != ENOENT || !*basename(path)) {
        return false;
    }
    return *directly || (replace_ending(target, 0, path) && follow_links(target, directly));
}

static bool link_to(const Draft *file, const char *name)
{
    char source[sizeof "/proc/self/fd/-2147483648"];
    snprintf(source, sizeof source, "/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* Give the file a hidden name beside its target, making the file if there is none yet. */
static bool take_hidden_name(Draft *file)
{
    for (unsigned attempt = 0;; attempt++) {
        snprintf(file->hidden, sizeof file->hidden, "%.*s.diderot-%d-%u",
                 folder_length(file->target), file->target, (int)getpid(), attempt);
        if (file->fd >= 0
                ? link_to(file, file->hidden)
                : (file->fd = open(file->hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0)
            return true;
        file->hidden[0] = '\0';
        if (errno != EEXIST)
            return false;
    }
}

static bool create(Draft *file)
{
    char folder[PATH_MAX + 1];
    copy_folder(folder, file->target);
    if (access("/proc/self/fd", X_OK) == 0) /* link_to needs it */
        file->fd = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    if (file->fd < 0 && !take_hidden_name(file))
        return false;
    /* A file that replaces another takes over its group and permissions, as far as we may. */
    struct stat old;
    if (stat(file->target, &old) == 0) {
        if (fchown(file->fd, old.st_uid, old.st_gid) != 0 && fchown(file->fd, -1, old.st_gid) != 0)
            old.st_mode &= ~(mode_t)S_IRWXG;
        fchmod(file->fd, old.st_mode & ACCESSPERMS);
    }
    return true;
}

static bool stat_folder(const char *path, struct stat *status)
{
    char folder[PATH_MAX + 1];
    copy_folder(folder, path);
    return stat(folder, status) == 0;
}

/* The files need not exist, so it is their folders that are compared. */
static bool is_same_target(const char *a, const char *b)
{
    struct stat one, other;
    return strcmp(basename(a), basename(b)) == 0 && stat_folder(a, &one) &&
           stat_folder(b, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* Add a draft of `path` to the batch, unless it is to be written `directly`. */
static bool begin(OutputBatch *batch, const char *path, bool *directly, FileReport *report)
{
    char target[PATH_MAX];
    if (!locate(path, target, directly))
        return refuse(path, report);
    if (*directly)
        return true;
    for (const Draft *other = batch->files; other; other = other->next)
        if (is_same_target(other->target, target))
            return report_fail(report, path, "two outputs would be written to this one file");
    const size_t path_bytes = strlen(path) + 1;
    Draft *file = calloc(1, sizeof *file + path_bytes);
    if (!file)
        return report_no_memory(report, path);
    file->next = batch->files;
    batch->files = file;
    file->fd = -1;
    memcpy(file->target, target, strlen(target) + 1);
    memcpy(file->path, path, path_bytes);
    return create(file) || refuse(path, report);
}

bool draft_reserve(OutputBatch *batch, const char *path, FileReport *report)
{
    bool directly;
    if (!begin(batch, path, &directly, report))
        return false;
    if (!directly) { /* a run may reserve more files than it can have open */
        close(batch->files->fd);
        batch->files->fd = -1;
    }
    return true;
}

static FILE *stream_to(int fd, const char *path, FileReport *report)
{
    FILE *to = fd < 0 ? NULL : fdopen(fd, "w");
    if (!to)
        refuse(path, report);
    if (!to && fd >= 0)
        close(fd);
    return to;
}

FILE *output_open(OutputBatch *batch, const char *path, FileReport *report)
{
    bool directly;
    if (!begin(batch, path, &directly, report))
        return NULL;
    if (directly)
        fflush(stdout); /* what was printed comes first, if it goes to the same place */
    /* Closing a copy of the descriptor also brings out the errors that a network delays. */
    const int fd = !directly                ? fcntl(batch->files->fd, F_DUPFD_CLOEXEC, 0)
                   : strcmp(path, "-") == 0 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return stream_to(fd, path, report);
}

/* A hidden name would be left behind by a run that is killed. */
FILE *draft_open_nameless(OutputBatch *batch, const char *path)
{
    OutputBatch own = {0};
    FileReport report = {0};
    bool directly;
    const bool nameless = begin(&own, path, &directly, &report) && !directly && !*own.files->hidden;
    FILE *to = nameless ? stream_to(fcntl(own.files->fd, F_DUPFD_CLOEXEC, 0), path, &report) : NULL;
    if (to) {
        own.files->next = batch->files;
        *batch = own;
    } else {
        output_discard(&own);
    }
    file_report_clear(&report);
    return to;
}

bool draft_close(FILE *to, bool written, const char *path, FileReport *report)
{
    written = (written && !ferror(to)) || refuse(path, report);
    return (fclose(to) == 0 || refuse(path, report)) && written;
}

bool draft_write(OutputBatch *batch, const char *path, const Writer *w, WriteFunction *write)
{
    FILE *to = output_open(batch, path, w->report);
    return to && draft_close(to, write(w, to), path, w->report);
}

void output_discard(OutputBatch *batch)
{
    while (batch->files) {
        Draft *file = batch->files;
        batch->files = file->next;
        if (file->hidden[0])
            unlink(file->hidden);
        if (file->fd >= 0)
            close(file->fd);
        free(file);
    }
}

/* All that needs room on the disk is done, and can be undone, before any file is replaced. */
static bool link_all(const OutputBatch *batch, FileReport *report)
{
    for (Draft *file = batch->files; file; file = file->next) {
        if (file->hidden[0] || (file->linked = link_to(file, file->target)) ||
            (errno == EEXIST && take_hidden_name(file)))
            continue;
        refuse(file->path, report);
        for (const Draft *done = batch->files; done != file; done = done->next)
            if (done->linked)
                unlink(done->target);
        return false;
    }
    return true;
}

static bool rename_all(const OutputBatch *batch, FileReport *report)
{
    for (Draft *file = batch->files; file; file = file->next) {
        if (!file->linked && rename(file->hidden, file->target) != 0)
            return refuse(file->path, report);
        file->hidden[0] = '\0';
    }
    return true;
}

bool output_commit(OutputBatch *batch, FileReport *report)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const bool committed = link_all(batch, report) && rename_all(batch, report);
    output_discard(batch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return committed;
}
