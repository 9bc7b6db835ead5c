/* runtime/base/cache_folder.h: where the compiler keeps executables, and programs their kernels. */
#ifndef RUNTIME_BASE_CACHE_FOLDER_H
#define RUNTIME_BASE_CACHE_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Finds or makes $XDG_CACHE_HOME/diderot. False unless it can be had, for its owner alone. */
bool cache_folder(char path[PATH_MAX]);

#endif
