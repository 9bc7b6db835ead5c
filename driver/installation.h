/* driver/installation.h: where the runtime is. Both places are found from the compiler's own, so
 * a build folder works as it is, and an installation can be moved. */
#ifndef DRIVER_INSTALLATION_H
#define DRIVER_INSTALLATION_H

#include "support/compiler.h"

typedef struct {
    const char *compiler; /* this executable */
    const char *headers;  /* the folder that holds runtime/ */
    const char *archives; /* the folder that holds libdiderot.a */
} Installation;

bool installation_find(Compiler *c, Installation *found);

#endif
