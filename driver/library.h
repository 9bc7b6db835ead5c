/* driver/library.h: building a program as a C library. Both return false if an error was reported.
 * Needs: the source, read into the Compiler.
 * The object and the shared library each hold a private copy of the runtime, and show only the
 * names with the program's prefix, so any number of programs can be linked into one process. */
#ifndef DRIVER_LIBRARY_H
#define DRIVER_LIBRARY_H

#include "driver/options.h"

/* STEM.h, STEM.o, STEM.so and STEM.json, as the options ask. None is touched until all are made. */
bool library_build(Compiler *c, const Options *o, const char *version);

/* Only the shared library, into the cache; its path goes to standard output. */
bool library_build_cached(Compiler *c, const Options *o);

#endif
