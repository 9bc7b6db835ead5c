/* runtime/files/plugin.h: libraries that are loaded only when a file needs them.
 *
 * Every program links the runtime. Linking it with libtiff too, and the nine libraries which that
 * needs, would slow each build and each start for the sake of a few. */
#ifndef RUNTIME_FILES_PLUGIN_H
#define RUNTIME_FILES_PLUGIN_H

#include "runtime/files/common.h"

/* Applied to a list of functions, these give the members of a struct, and their names. */
#define PLUGIN_MEMBER(function) __typeof__(function) *function;
#define PLUGIN_NAME(function) #function,

/* Fills `functions`, a struct of such members, from the `names`, which end in NULL. */
bool plugin_load(const char *library, const char *const *names, void *functions, FileReport *report,
                 const char *file);

/* For a library that `configure` did not find. */
#define plugin_is_missing(report, file, library, package)                                      \
    report_fail(report, file,                                                                  \
                "its format needs " library ", which this Diderot was built without; install " \
                "it (Debian package " package "), and build Diderot again")

#endif
