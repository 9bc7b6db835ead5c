/* driver/toolchain.h: the C compiler's command lines. Every flag and library is named here. */
#ifndef DRIVER_TOOLCHAIN_H
#define DRIVER_TOOLCHAIN_H

#include "driver/digest.h"
#include "driver/files.h"
#include "driver/installation.h"
#include "driver/options.h"
#include "driver/tool.h"

typedef struct {
    Installation installation;
    int command_length; /* how many words of `compile` came from CC */
    Words compile;      /* the C compiler and its flags */
    Words link;         /* the runtime and its libraries */
    bool verbose;
} Toolchain;

/* False if the runtime for the target is missing. Nothing is run. */
bool toolchain_find(Compiler *c, const Options *o, Toolchain *t);

/* All that a build depends on, but for the C text: the flags, the C compiler, the runtime and the
 * CPU. Nothing is run. */
Digest toolchain_digest(Compiler *c, const Toolchain *t);

/* Compile and link in a private folder, which is then removed. Gives a descriptor for reading the
 * product, or -1 if an error was reported. */
int toolchain_build(Compiler *c, const Toolchain *t, Bytes c_text);

#endif
