/* runtime/formats/foreign.c: name the things that people give us and that we do not read. */
#include "runtime/files/reader.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DICOM_ADVICE "convert it to NIfTI with `dcm2niix -o . FOLDER`, and give the .nii file"
#define VOLUME_ADVICE "save it as NRRD or NIfTI"

enum { DICOM_PREAMBLE = 128 };

static const struct {
    int offset;
    const char *magic, *what;
} foreign[] = {
    {DICOM_PREAMBLE, "DICM", "DICOM; " DICOM_ADVICE},
    {0, "\xff\xd8\xff", "JPEG; save it as PNG"},
    {0, "GIF8", "GIF; save it as PNG"},
    {0, "II*", "TIFF; save it as PNG or NRRD"},
    {0, "\x89HDF", "HDF5; " VOLUME_ADVICE},
    {0, "\x93NUMPY", "NumPy's .npy; " VOLUME_ADVICE},
    {0, "MATLAB", "MATLAB's; " VOLUME_ADVICE},
    {0, "ObjectType", "MetaImage; " VOLUME_ADVICE},
    {0, "# vtk", "VTK; " VOLUME_ADVICE},
    {0, "PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {0, "\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {0, "\xfe\xff", "UTF-16 text; save it as UTF-8"},
    {0, "version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {0, "<", "HTML or XML, as a failed download often is"},
};

static bool has_dicom_name(const char *path)
{
    return path_has_extension(path, ".dcm") || path_has_extension(path, ".ima");
}

bool refuses_foreign_file(Reader *r, Stream *file)
{
    enum { LOOK_AT = 512 };
    const uint8_t *start;
    const size_t count = stream_peek(file, LOOK_AT, &start);
    for (int i = 0; i < COUNT_OF(foreign); i++) {
        const size_t length = strlen(foreign[i].magic);
        if (count >= foreign[i].offset + length &&
            memcmp(start + foreign[i].offset, foreign[i].magic, length) == 0)
            return !reader_fail(r, "its format cannot be read: it is %s", foreign[i].what);
    }
    for (size_t i = 0; i < count && i < LOOK_AT; i++) {
        if (!iscntrl(start[i]) || isspace(start[i]))
            continue;
        if (has_dicom_name(r->path)) /* old ones have no preamble */
            return !reader_fail(r, "its format cannot be read: it is %s", foreign[0].what);
        return !reader_fail(r, UNKNOWN_FORMAT);
    }
    return false;
}

static bool is_dicom_file(int folder, const char *name)
{
    const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char magic[4];
    const bool marked = pread(fd, magic, 4, DICOM_PREAMBLE) == 4 && memcmp(magic, "DICM", 4) == 0;
    close(fd);
    return marked || has_dicom_name(name);
}

/* Scanners nest their files a few folders deep. `budget` counts down the entries looked at. */
static bool holds_dicom(int parent, const char *path, int *budget)
{
    const int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    bool found = false;
    for (const struct dirent *entry; !found && --*budget > 0 && (entry = readdir(folder));) {
        struct stat status;
        if (entry->d_name[0] == '.' || fstatat(fd, entry->d_name, &status, 0) != 0)
            continue;
        found = S_ISDIR(status.st_mode)
                    ? holds_dicom(fd, entry->d_name, budget)
                    : S_ISREG(status.st_mode) && is_dicom_file(fd, entry->d_name);
    }
    closedir(folder);
    return found;
}

bool refuse_folder(Reader *r)
{
    int budget = 200;
    if (holds_dicom(AT_FDCWD, r->path, &budget))
        return reader_fail(r, "is a folder of DICOM files; " DICOM_ADVICE);
    return reader_fail(r, "is a folder, not a file");
}
