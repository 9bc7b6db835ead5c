/* driver/installation.h: where the runtime and the library of modules are. All are found from the
 * compiler's own, so a build folder works as it is, and an installation can be moved. */
#ifndef DRIVER_INSTALLATION_H
#define DRIVER_INSTALLATION_H

#include "support/compiler.h"

typedef struct {
    const char *compiler; /* this executable */
    const char *headers;  /* the folder that holds runtime/ */
    const char *archives; /* the folder that holds libdiderot.a */
    const char *library;
    const char *bundle; /* the folder of the libraries that a wheel brought; or NULL */
} Installation;

bool installation_find(Compiler *c, Installation *found);

/* The folder that holds the library's modules; or NULL. */
const char *installation_library(Arena *a);

#endif
