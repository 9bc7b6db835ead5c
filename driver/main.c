/* driver/main.c: diderotc. */
#include "driver/cached_build.h"
#include "driver/complain.h"
#include "driver/editor.h"
#include "driver/info.h"
#include "driver/library.h"
#include "driver/products.h"
#include "driver/translate.h"
#include "support/diag.h"

#include <config.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Scripts written for the Chicago compiler look for "vis15". */
static const char version[] =
    "diderotc " PACKAGE_VERSION " (Diderot 1.0 and 2.0, vis15-compatible)";

static const char about[] =
    "A compiler for Diderot, a language for analysing and visualising images as continuous\n"
    "tensor fields. It runs a program's strands in the SIMD lanes of every core, on an OpenCL\n"
    "device or over MPI. It is free software under the MIT licence.";

static bool flush_output(Compiler *c)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           complain(c, "cannot write to standard output: %s", strerror(errno));
}

static bool build_executable(Compiler *c, const Options *o)
{
    Toolchain toolchain;
    Translation translation;
    if (!toolchain_find(c, o, &toolchain) || !translate(c, o, &translation) ||
        !check_destination(c, o->output))
        return false;
    const int built = toolchain_build(c, &toolchain, translation.c_text);
    Bytes executable;
    return built >= 0 && read_product(c, built, &executable) &&
           write_product(c, o->output, executable, 0777);
}

/* Returns only on failure. */
static bool run_compiled(Compiler *c, const Options *o)
{
    Toolchain toolchain;
    if (!toolchain_find(c, o, &toolchain))
        return false;
    const int executable = cached_build(c, o, &toolchain, NULL);
    if (executable < 0 || !flush_output(c))
        return false;
    fexecve(executable, o->program_words.items, environ);
    return complain(c,
                    "cannot start the compiled program: %s; XDG_CACHE_HOME should be a folder "
                    "from which programs may run",
                    strerror(errno));
}

static bool compile(Compiler *c, const Options *o)
{
    Translation unused;
    if (o->action >= ACTION_CHECK)
        return translate(c, o, &unused);
    if (o->action == ACTION_RUN)
        return run_compiled(c, o);
    if (o->action == ACTION_EXEC)
        return build_executable(c, o);
    return o->cached ? library_build_cached(c, o) : library_build(c, o, version);
}

static int act(Compiler *c, const Options *o)
{
    switch (o->action) {
    case ACTION_USAGE: options_print_usage(false, stderr); break;
    case ACTION_FULL_USAGE: options_print_usage(true, stderr); break;
    case ACTION_VERSION: puts(version); break;
    case ACTION_ABOUT: printf("%s\n%s\n", version, about); break;
    case ACTION_LIST_PASSES: passes_list(stdout); break;
    case ACTION_INFO:
        if (!info_print(c, o->source))
            return EXIT_FAILURE;
        break;
    case ACTION_EDITOR:
        c->settings.library_folder = installation_library(&c->arena);
        if (!editor_read_drafts(c, stdin) || !serve_editor(c, o))
            return EXIT_FAILURE;
        break;
    default:
        if (!source_read(c, o->source, o->from_stdin))
            return EXIT_FAILURE;
        c->settings.library_folder = installation_library(&c->arena);
        if (o->action == ACTION_RUN && c->settings.target == TARGET_INTERPRETER)
            return interpret(c, o);
        if (!compile(c, o))
            return EXIT_FAILURE;
    }
    return flush_output(c) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* so that a write past `ulimit -f` fails like any other */
    Compiler compiler = {.messages = stderr};
    Options options;
    const int status =
        options_parse(&compiler, &options, argc, argv) ? act(&compiler, &options) : EXIT_FAILURE;
    diag_print(&compiler);
    arena_free(&compiler.arena);
    return status;
}
