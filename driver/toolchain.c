#include "driver/toolchain.h"

#include "driver/bundle.h"
#include "driver/cache.h"
#include "driver/complain.h"
#include "driver/configured.h"
#include "driver/parts.h"
#include "runtime/base/machine.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* No -ffast-math, and no contraction: each operation of a program rounds as IEEE 754 says. */
static const char c_flags[] = "-std=gnu11 -O2 -ffp-contract=off -fno-math-errno "
                              "-fno-trapping-math -fwrapv -fno-strict-aliasing -w -Wno-psabi -pipe";

/* By default clang stops at 256 brackets, and programs may nest more deeply. */
static const char clang_flags[] = "-fbracket-depth=8192";

/* Unlike clang, zig by default adds debugging information, frame pointers and, at -O0, checks. Its
 * support library would replace glibc's sin and memcpy, so the wheel brings gcc's. Its stand-in
 * for glibc lacks the private names that libmvec uses. */
static const char zig_flags[] = "-g0 -fomit-frame-pointer -fno-sanitize=undefined -rtlib=none "
                                "-Wl,--allow-shlib-undefined";

/* A library shows only what is marked for export. gold would add names of its own. zig takes
 * neither set of the linker's flags, and needs neither. */
static const char library_flags[] = "-fPIC -fvisibility=hidden";
static const char shared_flags[] = "-fuse-ld=bfd -Wl,--exclude-libs,ALL";
static const char join_flags[] = "-fno-sanitize=all -Wl,--force-group-allocation";

/* A target with an archive of its own, which is built only if configure finds what it needs. */
typedef struct {
    Target target;
    const char *name, *package, *libraries;
} Engine;

static const Engine engines[] = {
    {TARGET_OPENCL, "opencl", "ocl-icd-opencl-dev", OPENCL_LIBS},
    {TARGET_MPI, "mpi", "libopenmpi-dev", MPI_LIBS},
};

static void add_words(Arena *a, Words *words, const char *text)
{
    char *rest = arena_format(a, "%s", text ? text : "");
    for (char *word; (word = strtok_r(rest, " \t\n", &rest));)
        LIST_PUSH(a, *words, word);
}

static bool is_clang(Arena *a, const Toolchain *t)
{
    for (int i = 0; i < t->command_length; i++) {
        const char *word = t->compile.items[i];
        if (strstr(basename(word), "clang") || strstr(basename(tool_locate(a, word)), "clang"))
            return true;
    }
    return false;
}

/* On Arm, -march names only versions of the architecture, such as armv8.2-a. Older clangs do not
 * even take `native` for one. */
static char *cpu_flag(Arena *a, const char *cpu)
{
#ifdef __aarch64__
    if (strncmp(cpu, "armv", strlen("armv")) != 0)
        return arena_format(a, "-mcpu=%s", cpu);
#endif
    return arena_format(a, "-march=%s", cpu);
}

/* zig builds for the glibc that the runtime was built for, with headers of its own. */
static void add_zig_flags(Arena *a, Words *words)
{
    struct utsname system;
    uname(&system);
    add_words(a, words,
              arena_format(a, "cc -target %s-linux-gnu.%d.%d %s", system.machine, __GLIBC__,
                           __GLIBC_MINOR__, zig_flags));
}

/* To zig, x86-64-v3 is x86_64_v3. */
static const char *zig_cpu(Arena *a, const char *cpu)
{
    char *name = arena_format(a, "%s", cpu);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

/* The flag that defines `name` as a C string. */
static char *string_macro(Arena *a, const char *name, const char *text)
{
    char *escaped = arena_alloc(a, strlen(text) + 1, 4), *end = escaped;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        end += sprintf(end, isalnum(*at) || strchr("/.-_", *at) ? "%c" : "\\%03o", *at);
    return arena_format(a, "-D%s=\"%s\"", name, escaped);
}

static void choose_compiler(Compiler *c, const Options *o, Toolchain *t)
{
    Arena *a = &c->arena;
    char *zig = getenv("DIDEROT_ZIG");
    const char *converter = getenv("DIDEROT_DCM2NIIX");
    add_words(a, &t->compile, getenv("CC"));
    t->zig = !t->compile.count && t->installation.bundle && zig && *zig;
    if (!t->compile.count)
        LIST_PUSH(a, t->compile, t->zig ? zig : "cc");
    t->command_length = t->compile.count;
    if (t->zig)
        add_zig_flags(a, &t->compile);
    add_words(a, &t->compile, c_flags);
    if (t->zig || is_clang(a, t))
        add_words(a, &t->compile, clang_flags);
    if (c->settings.library)
        add_words(a, &t->compile, library_flags);
    if (c->settings.debug)
        add_words(a, &t->compile, "-g");
    LIST_PUSH(a, t->compile, cpu_flag(a, t->zig ? zig_cpu(a, o->march) : o->march));
    if (converter && *converter)
        LIST_PUSH(a, t->compile, string_macro(a, "DCM2NIIX", converter));
    LIST_PUSH(a, t->compile, arena_format(a, "-I%s", t->installation.headers));
    add_words(a, &t->compile, getenv("CFLAGS"));
}

static bool choose_libraries(Compiler *c, Toolchain *t)
{
    Arena *a = &c->arena;
    const char *folder = t->installation.archives, *engine_libraries = NULL;
    const char *bundle = t->installation.bundle;
    add_words(a, &t->link, bundle ? "-Wl,--as-needed" : PROGRAM_LDFLAGS);
    if (c->settings.library) {
        add_words(a, &t->link, "-shared");
        add_words(a, &t->link, t->zig ? NULL : shared_flags);
    }
    for (size_t i = 0; i < sizeof engines / sizeof *engines; i++) {
        const Engine *engine = &engines[i];
        if (engine->target != c->settings.target)
            continue;
        char *archive = arena_format(a, "%s/libdiderot-%s.a", folder, engine->name);
        if (access(archive, R_OK) != 0)
            return complain(c,
                            "this diderotc was built without --target=%s; install the Debian "
                            "package %s or its like, then configure and build diderotc again",
                            engine->name, engine->package);
        LIST_PUSH(a, t->archives, archive);
        engine_libraries = engine->libraries;
    }
    LIST_PUSH(a, t->archives, arena_format(a, "%s/libdiderot.a", folder));
    if (t->zig)
        LIST_PUSH(a, t->archives, arena_format(a, "%s/libgcc.a", bundle));
    FOR_EACH (archive, t->archives)
        LIST_PUSH(a, t->link, archive);
    add_words(a, &t->link, engine_libraries);
    add_words(a, &t->link, PROGRAM_LIBS);
    return !bundle || bundle_link(c, bundle, &t->link);
}

bool toolchain_find(Compiler *c, const Options *o, Toolchain *t)
{
    *t = (Toolchain){.verbose = o->verbose};
    if (!installation_find(c, &t->installation))
        return false;
    choose_compiler(c, o, t);
    return choose_libraries(c, t);
}

static void digest_headers(Arena *a, Digest *d, const char *folder)
{
    char *roots[] = {arena_format(a, "%s/runtime", folder), NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return;
    for (FTSENT *entry; (entry = fts_read(tree));)
        if (entry->fts_namelen > 2 && strcmp(entry->fts_name + entry->fts_namelen - 2, ".h") == 0)
            digest_file(d, entry->fts_path);
    fts_close(tree);
}

/* -march=native means another thing on each machine that shares a home folder. */
static void digest_cpu(Digest *d)
{
    static const char *const fields[] = {"vendor_id", "cpu family", "model", "flags",
                                         "Features",  "CPU ",       "isa"};
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info)
        return;
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, info) > 1) /* a blank line ends the first core */
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            if (strncmp(line, fields[i], strlen(fields[i])) == 0)
                digest_text(d, line);
    free(line);
    fclose(info);
}

Digest toolchain_digest(Compiler *c, const Toolchain *t)
{
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH"};
    Digest d = {0};
    FOR_EACH (word, t->compile)
        digest_text(&d, word);
    for (int i = 0; i < t->command_length; i++)
        digest_file(&d, tool_locate(&c->arena, t->compile.items[i]));
    FOR_EACH (word, t->link) {
        digest_text(&d, word);
        if (word[0] == '/')
            digest_file(&d, word);
    }
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        digest_text(&d, getenv(variables[i]));
    digest_headers(&c->arena, &d, t->installation.headers);
    digest_cpu(&d);
    return d;
}

Words toolchain_join_flags(Compiler *c, const Toolchain *t, bool with_libraries)
{
    Words flags = {0};
    add_words(&c->arena, &flags, "-r -nostdlib");
    add_words(&c->arena, &flags, t->zig ? NULL : join_flags);
    FOR_EACH (archive, t->archives)
        LIST_PUSH(&c->arena, flags, archive);
    add_words(&c->arena, &flags, with_libraries ? STATIC_LIBS : NULL);
    return flags;
}

static Words command_for(Arena *a, const Toolchain *t, Words inputs, char *product, Words flags)
{
    Words command = {0};
    FOR_EACH (word, t->compile)
        LIST_PUSH(a, command, word);
    FOR_EACH (input, inputs)
        LIST_PUSH(a, command, input);
    add_words(a, &command, "-o");
    LIST_PUSH(a, command, product);
    FOR_EACH (word, flags)
        LIST_PUSH(a, command, word);
    return command;
}

bool toolchain_link(Compiler *c, const Toolchain *t, Words inputs, char *product, Words flags)
{
    const Words command = command_for(&c->arena, t, inputs, product, flags);
    return tool_run(c, &command, 1, t->verbose);
}

bool toolchain_compile(Compiler *c, const Toolchain *t, Words files)
{
    Arena *a = &c->arena;
    Words *commands = NEW_ARRAY(a, Words, files.count);
    for (int i = 0; i < files.count; i++) {
        char *object = arena_format(a, "%s.o", files.items[i]);
        commands[i] = command_for(a, t, (Words){&files.items[i], 1, 1}, object,
                                  (Words){(char *[]){"-c"}, 1, 1});
        files.items[i] = object;
    }
    return tool_run(c, commands, files.count, t->verbose);
}

/* CFLAGS may have made the C compiler leave files of its own there. */
static void remove_folder(char *folder)
{
    char *roots[] = {folder, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return;
    for (FTSENT *entry; (entry = fts_read(tree));)
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
    fts_close(tree);
}

/* zig would keep every program's object for ever. What it builds once for all programs stays in its
 * own cache, if there can be one. */
static void confine_zig(Arena *a, const char *folder)
{
    setenv("ZIG_LOCAL_CACHE_DIR", folder, true);
    if (!cache_open(a).folder)
        setenv("ZIG_GLOBAL_CACHE_DIR", folder, false);
}

static bool write_parts(Compiler *c, Bytes c_text, const char *stem, Words *sources)
{
    const Allowance allowance = own_allowance();
    const Parts parts = cut_into_parts(&c->arena, c_text, usable_cores(&allowance, &allowance, 1));
    FOR_EACH (part, parts) {
        char *source = part_at ? arena_format(&c->arena, "%s%d.c", stem, part_at)
                               : arena_format(&c->arena, "%s.c", stem);
        if (!file_write(&c->arena, source, part, 0600))
            return complain(c, "cannot write '%s': %s", source, strerror(errno));
        LIST_PUSH(&c->arena, *sources, source);
    }
    return true;
}

bool toolchain_work(Compiler *c, const Toolchain *t, Bytes c_text, ToolchainJob *job, void *context)
{
    const char *wanted = getenv("TMPDIR");
    char parent[PATH_MAX];
    if (!wanted || !realpath(wanted, parent))
        strcpy(parent, P_tmpdir);
    char *folder = arena_format(&c->arena, "%s/diderotc-XXXXXX", parent);

    bool done = false;
    const sigset_t before = hold_interrupts(NULL);
    if (mkdtemp(folder)) {
        if (t->zig)
            confine_zig(&c->arena, folder);
        char *stem = arena_format(&c->arena, "%s/program", folder);
        Words sources = {0};
        done = write_parts(c, c_text, stem, &sources) && job(c, t, stem, sources, context);
        remove_folder(folder);
    } else {
        complain(c, "cannot make a temporary folder in '%s': %s; set TMPDIR to another", parent,
                 strerror(errno));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return done;
}

static bool compile_and_link(Compiler *c, const Toolchain *t, char *stem, Words files,
                             void *descriptor)
{
    return (files.count == 1 || toolchain_compile(c, t, files)) &&
           toolchain_link(c, t, files, stem, t->link) &&
           ((*(int *)descriptor = open(stem, O_RDONLY | O_CLOEXEC)) >= 0 ||
            complain(c, "the C compiler '%s' made no executable", t->compile.items[0]));
}

int toolchain_build(Compiler *c, const Toolchain *t, Bytes c_text)
{
    int descriptor = -1;
    toolchain_work(c, t, c_text, compile_and_link, &descriptor);
    return descriptor;
}
