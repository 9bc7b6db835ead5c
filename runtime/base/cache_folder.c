#include "runtime/base/cache_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool choose_folder(char path[PATH_MAX])
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (base && *base)
        return snprintf(path, PATH_MAX, "%s/diderot", base) < PATH_MAX;
    return home && *home && snprintf(path, PATH_MAX, "%s/.cache/diderot", home) < PATH_MAX;
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

static bool is_private(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           ((status.st_mode & 0777) == 0700 || chmod(folder, 0700) == 0);
}

bool cache_folder(char path[PATH_MAX])
{
    if (!choose_folder(path))
        return false;
    if (access(path, F_OK) != 0)
        make_folders(path);
    return is_private(path);
}
