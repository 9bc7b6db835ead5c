/* driver/cached_build.h: a build that does only what the cache cannot supply.
 *
 * There are two kinds of entry. A *product* is what the C compiler made, under a digest of the C
 * text and the toolchain. A *record* saves the translation too: under a digest of the source, the
 * options and the compiler, it names the product, and holds the warnings to repeat and a stamp of
 * the modules' text and of the image files that guesses came from. When one of those files changes
 * the program is translated again, and if the guess is as before, so is the C text and the product
 * is found.
 *
 * If the guess is new, a run borrows the record's product, which gives the same answers more
 * slowly, until the program's meter shows that it has run long enough since its last build to earn
 * another. */
#ifndef DRIVER_CACHED_BUILD_H
#define DRIVER_CACHED_BUILD_H

#include "driver/toolchain.h"

/* A descriptor for reading or executing the product; -1 if an error was reported. If the cache
 * holds the product and `path` is not NULL, that is set to its place there. */
int cached_build(Compiler *c, const Options *o, const Toolchain *t, const char **path);

#endif
