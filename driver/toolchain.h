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
    Words archives;     /* the runtime */
    Words link;         /* that and its libraries, for an executable or a shared library */
    bool zig;           /* the C compiler is a wheel's `zig cc` */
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

/* For other builds: `job` runs while `files` hold the parts of the C text, in a private folder. The
 * names of what it makes there should begin with `stem`. */
typedef bool ToolchainJob(Compiler *c, const Toolchain *t, char *stem, Words files, void *context);
bool toolchain_work(Compiler *c, const Toolchain *t, Bytes c_text, ToolchainJob *job,
                    void *context);

/* Compile the files side by side, and put each one's object in its place in the list. */
bool toolchain_compile(Compiler *c, const Toolchain *t, Words files);

/* One run of the C compiler, on sources or objects. */
bool toolchain_link(Compiler *c, const Toolchain *t, Words inputs, char *product, Words flags);

/* The flags that join an object to the runtime, and perhaps to its libraries, in one object. */
Words toolchain_join_flags(Compiler *c, const Toolchain *t, bool with_libraries);

#endif
