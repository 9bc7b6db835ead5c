/* driver/parts.h: cutting a program's C into files that can be compiled side by side.
 *
 * It relies on the layout that codegen/codegen.h promises. Each part has all the declarations, and
 * the bodies of some of the functions. The first also has what follows the last of those. */
#ifndef DRIVER_PARTS_H
#define DRIVER_PARTS_H

#include "driver/files.h"
#include "support/compiler.h"

typedef LIST(Bytes) Parts;

/* At most one for each of the `cores`, and of about equal length. A program that is too short to
 * gain is its own one part. */
Parts cut_into_parts(Arena *a, Bytes c_text, int cores);

#endif
