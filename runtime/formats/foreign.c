/* runtime/formats/foreign.c: name the formats that people give us or ask for, and that we lack. */
#include "runtime/formats/format.h"

#include <ctype.h>
#include <string.h>

#define VOLUME_ADVICE "save it as NRRD or NIfTI"

static const struct {
    const char *magic, *what;
} foreign[] = {
    {"GIF8", "GIF; save it as PNG"},
    {"\x89HDF", "HDF5; " VOLUME_ADVICE},
    {"MATLAB", "MATLAB's; " VOLUME_ADVICE},
    {"# vtk", "VTK; " VOLUME_ADVICE},
    {"mrtrix image", "MRtrix's .mif; " VOLUME_ADVICE},
    {"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "UTF-16 text; save it as UTF-8"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {"<", "HTML or XML, as a failed download often is"},
};

bool refuses_foreign_file(Reader *r, Stream *file)
{
    enum { LOOK_AT = 512 };
    for (int i = 0; i < COUNT_OF(foreign); i++)
        if (stream_starts_with(file, foreign[i].magic))
            return !reader_fail(r, "its format cannot be read: it is %s", foreign[i].what);
    const uint8_t *start;
    const size_t count = stream_peek(file, LOOK_AT, &start);
    for (size_t i = 0; i < count && i < LOOK_AT; i++)
        if (iscntrl(start[i]) && !isspace(start[i]))
            return !reader_fail(
                r, "%s",
                stream_starts_with(file, "TRACK")
                    ? "its format cannot be read: it is TrackVis's .trk; save it as .tck"
                    : UNKNOWN_FORMAT);
    return false;
}

const char *foreign_extension(const char *path)
{
    static const char *const extensions[] = {
        ".jpg",  ".jpeg", ".bmp",  ".gif",  ".webp", ".exr",  ".pbm",  ".pnm", ".pfm",
        ".svg",  ".pdf",  ".mp4",  ".avi",  ".dcm",  ".mgh",  ".mgz",  ".mif", ".mnc",
        ".mrc",  ".hdr",  ".img",  ".gipl", ".raw",  ".fits", ".zarr", ".vtp", ".vti",
        ".vtu",  ".off",  ".gii",  ".glb",  ".gltf", ".pcd",  ".xyz",  ".swc", ".trx",
        ".npz",  ".mat",  ".h5",   ".hdf5", ".nc",   ".tsv",  ".json", ".xml", ".xls",
        ".xlsx", ".bvec", ".bval", ".gz",   ".bz2",  ".xz",   ".zst",  ".zip"};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(path, extensions[i]))
            return extensions[i];
    return NULL;
}
