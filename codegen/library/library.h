/* codegen/library/library.h: a program's C API, as a header, as wrappers and as JSON.
 * Needs: the program's inputs and outputs; its code is not looked at.
 * Gives: three views of one table of functions, so they cannot disagree. */
#ifndef CODEGEN_LIBRARY_LIBRARY_H
#define CODEGEN_LIBRARY_LIBRARY_H

#include "simple/ir.h"

typedef struct Interface Interface;

/* It lives in the program's arena. */
const Interface *library_interface(Program *p);

/* To follow what codegen_write_c wrote: each exported function, as a call of the runtime's. */
const char *library_wrappers(const Interface *api);

const char *library_header(const Interface *api);

/* How the library came to be built. */
typedef struct {
    const char *program, *command, *version;
} LibraryOrigin;

/* With no `origin`, the keys that tell of it are left out. */
const char *library_json(const Interface *api, const LibraryOrigin *origin);

#endif
