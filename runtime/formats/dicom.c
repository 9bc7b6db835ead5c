/* runtime/formats/dicom.c: DICOM, which the program dcm2niix turns into NIfTI for us.
 *
 * It runs in a scratch folder, and reaches the user's files through a link, so that no name of
 * theirs is among its arguments. Its log says which series it found, and what is wrong with each.
 */
#include "runtime/formats/format.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PREAMBLE = 128, NAME_ROOM = 128, LINE_ROOM = 256 };

typedef struct {
    Reader *r;
    char source[PATH_MAX]; /* the user's file or folder */
    const char *choice;    /* of a series, or NULL */
    char scratch[PATH_MAX];
    char path[PATH_MAX + 2 * NAME_ROOM]; /* the last that in_scratch gave */
} Conversion;

typedef struct {
    char name[NAME_ROOM];  /* its number, and whatever dcm2niix adds to tell it from others */
    char fault[LINE_ROOM]; /* what the log said of missing slices, if anything */
} Series;

/* What the log has said so far. */
typedef struct {
    int count, matches;
    Series next, chosen;
    long files, used;
    FILE *list;
    char complaint[LINE_ROOM]; /* its last warning or error */
} Survey;

static bool recognises(const Reader *r, Stream *file)
{
    const uint8_t *start;
    const size_t count = stream_peek(file, PREAMBLE + 4, &start);
    if (count >= PREAMBLE + 4 && memcmp(start + PREAMBLE, "DICM", 4) == 0)
        return true;
    /* Old files have no preamble, and start with a tag of group 8. */
    return count >= 2 && start[0] == 8 && start[1] == 0 &&
           (path_has_extension(r->path, ".dcm") || path_has_extension(r->path, ".ima"));
}

static const char *in_scratch(Conversion *c, const char *name, const char *ending)
{
    snprintf(c->path, sizeof c->path, "%s/%s%s", c->scratch, name, ending);
    return c->path;
}

static bool link_source(Conversion *c, bool is_folder)
{
    char *whole = realpath(c->source, NULL);
    const bool linked = whole && (is_folder || mkdir(in_scratch(c, "in", ""), 0700) == 0) &&
                        symlink(whole, in_scratch(c, "in", is_folder ? "" : "/file")) == 0;
    if (!linked)
        report_error(c->r->report, c->r->name, "cannot be converted from DICOM: %m");
    free(whole);
    return linked;
}

/* A program that a wheel built has its own, as pip's dcm2niix need not be on the PATH. */
__attribute__((weak)) const char *rt_dcm2niix = "dcm2niix";

static const char *converter(void)
{
    const char *chosen = getenv("DIDEROT_DCM2NIIX");
    return chosen && *chosen ? chosen : rt_dcm2niix;
}

/* Gives errno's number if it could not be started. */
static int start_converter(Conversion *c, const sigset_t *mask, pid_t *child)
{
    /* No defaults from the user's file, sidecars for the descriptions, and series' numbers as
     * names. */
    static char *const words[] = {"dcm2niix", "-g", "i",  "-b", "y",  "-z", "n",
                                  "-f",       "%s", "-o", ".",  "in", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause = ENOMEM;
    if (!posix_spawn_file_actions_addchdir_np(&actions, c->scratch) &&
        !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
        !posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "log", O_WRONLY | O_CREAT,
                                          0600) &&
        !posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO))
        cause = posix_spawnp(child, converter(), &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static bool run_converter(Conversion *c, const sigset_t *mask, int *status)
{
    pid_t child;
    errno = start_converter(c, mask, &child);
    if (errno)
        return reader_fail(c->r, "DICOM is read through the program dcm2niix (Debian package "
                                 "dcm2niix), which cannot be started: %m");
    while (waitpid(child, status, 0) < 0 && errno == EINTR)
        continue;
    return true;
}

/* Copies a value from a sidecar, which has a line for each and is already escaped. */
static void list_description(Conversion *c, const char *series, FILE *list)
{
    static const char key[] = "\"SeriesDescription\": ";
    FileReport unheard = {0};
    Stream *sidecar = stream_open(in_scratch(c, series, ".json"), "", true, &unheard);
    for (const char *line; sidecar && (line = stream_line(sidecar));)
        if ((line = strstr(line, key)))
            fprintf(list, "  %.*s", (int)strlen(line + strlen(key)) - 1, line + strlen(key));
    stream_close(sidecar);
    file_report_clear(&unheard);
}

static bool tells_of_missing_slices(const char *line)
{
    static const char *const signs[] = {"Interslice distance varies", "Missing images",
                                        "Missing DICOMs", "images may be missing",
                                        "Slice positions repeated"};
    for (int i = 0; i < COUNT_OF(signs); i++)
        if (strstr(line, signs[i]))
            return true;
    return false;
}

/* A series' warnings come before its "Convert 5 DICOM as ./3 (8x6x5x1)". */
static void survey_line(Conversion *c, Survey *s, const char *line)
{
    const char *as = strncmp(line, "Convert ", 8) == 0 ? strstr(line, " as ./") : NULL;
    if (strncmp(line, "Found ", 6) == 0)
        s->files = strtol(line + 6, NULL, 10);
    else if (strstr(line, "DUPLICATES REMOVED"))
        s->used += strtol(line, NULL, 10);
    else if (strstr(line, "re-ordering resolved"))
        s->next.fault[0] = '\0';
    else if (tells_of_missing_slices(line))
        snprintf(s->next.fault, LINE_ROOM, "%s", line);
    if (strstr(line, "Error") || (strstr(line, "Warning") && !strstr(s->complaint, "Error")))
        snprintf(s->complaint, LINE_ROOM, "%s", line);
    if (!as)
        return;
    const char *name = as + strlen(" as ./"), *sizes = strchrnul(name, ' ');
    snprintf(s->next.name, NAME_ROOM, "%.*s", (int)(sizes - name), name);
    s->used += strtol(line + 8, NULL, 10);
    s->count++;
    fprintf(s->list, "\n  %s#%s %s", c->source, s->next.name, sizes);
    list_description(c, s->next.name, s->list);
    if (!c->choice || strcmp(c->choice, s->next.name) == 0) {
        s->chosen = s->next;
        s->matches++;
    }
    s->next = (Series){0};
}

static bool judge(Conversion *c, const Survey *s, int status, const char *list)
{
    enum { NO_DICOM_FOUND = 2 };
    Reader *r = c->r;
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_DICOM_FOUND && s->files == 0)
        return reader_fail(r, "is a folder, and holds no DICOM files");
    if (status != 0 || s->count == 0)
        return reader_fail(r, "its DICOM data is truncated, corrupt or no image; dcm2niix %s%s",
                           *s->complaint ? "says: " : "failed", s->complaint);
    if (s->matches != 1)
        return reader_fail(r, "%s; give one of these:%s",
                           c->choice ? "has no such series" : "holds several series", list);
    if (*s->chosen.fault)
        return reader_fail(r, "slices are missing, or unevenly spaced; dcm2niix says: %s",
                           s->chosen.fault);
    if (s->used < s->files)
        reader_warn(r, "%ld of its %ld DICOM files held no slice that could be read",
                    s->files - s->used, s->files);
    return true;
}

static bool choose_series(Conversion *c, int status, Series *chosen)
{
    Reader *r = c->r;
    char *list = NULL;
    size_t length;
    Survey s = {.list = open_memstream(&list, &length)};
    if (!s.list)
        return report_no_memory(r->report, r->name);
    Stream *log = stream_open(in_scratch(c, "log", ""), r->name, true, r->report);
    for (const char *line; log && (line = stream_line(log));)
        survey_line(c, &s, line);
    stream_close(log);
    const bool chose =
        fclose(s.list) == 0 ? judge(c, &s, status, list) : report_no_memory(r->report, r->name);
    free(list);
    *chosen = s.chosen;
    return chose;
}

static Stream *open_series(Conversion *c, const Series *series)
{
    if (access(in_scratch(c, series->name, "_Tilt_1.nii"), F_OK) == 0)
        reader_warn(c->r, "was scanned with a tilted gantry, so dcm2niix has resampled it, and may "
                          "have misplaced it by millimetres");
    else
        in_scratch(c, series->name, ".nii");
    return stream_open(c->path, c->r->name, true, c->r->report);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Gives the NIfTI file, open but with no name. Ctrl-C ends dcm2niix at once, and us only when the
 * copies of a patient's data are gone. */
static Stream *convert(Conversion *c, bool is_folder)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(c->scratch, sizeof c->scratch, "%s/diderot-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    Stream *file = NULL;
    if (mkdtemp(c->scratch)) {
        int status = 0;
        Series series;
        if (link_source(c, is_folder) && run_converter(c, &before, &status) &&
            choose_series(c, status, &series))
            file = open_series(c, &series);
        nftw(c->scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    } else {
        report_error(c->r->report, c->r->name, "cannot be converted in %s: %m", c->scratch);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return file;
}

static bool read_converted(Conversion *c, bool is_folder)
{
    if (c->r->as_sequence)
        return reader_fail(c->r, "is %s, so it cannot be read as the sequence %s",
                           is_folder ? "a folder" : "a DICOM image", c->r->type->spelling);
    Stream *file = convert(c, is_folder);
    const bool read = file && (nifti_format.recognises(c->r, file)
                                   ? nifti_format.read(c->r, file)
                                   : reader_fail(c->r, "dcm2niix did not make a NIfTI file of it"));
    stream_close(file);
    return read;
}

static bool read_dicom(Reader *r, Stream *file)
{
    if (file->size < 0 || strcmp(r->path, "-") == 0)
        return reader_fail(r, "DICOM cannot be read from a pipe or through gzip; name the file");
    Conversion c = {.r = r};
    snprintf(c.source, sizeof c.source, "%s", r->path);
    return read_converted(&c, false);
}

/* Leaves the folder in `source`, and what follows a # in `choice`. */
static bool find_folder(Conversion *c, const char *path)
{
    struct stat status;
    const char *hash = stat(path, &status) == 0 ? NULL : strrchr(path, '#');
    c->choice = hash ? hash + 1 : NULL;
    snprintf(c->source, sizeof c->source, "%.*s",
             (int)(hash ? (size_t)(hash - path) : strlen(path)), path);
    return stat(c->source, &status) == 0 && S_ISDIR(status.st_mode);
}

bool names_folder(const char *path)
{
    return find_folder(&(Conversion){0}, path);
}

bool read_folder(Reader *r)
{
    Conversion c = {.r = r};
    return find_folder(&c, r->path) && read_converted(&c, true);
}

const Format dicom_format = {.recognises = recognises, .read = read_dicom};
