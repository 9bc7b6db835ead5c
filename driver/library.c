#include "driver/library.h"

#include "driver/cached_build.h"
#include "driver/complain.h"
#include "driver/products.h"
#include "driver/translate.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *path;
    mode_t mode;
    Bytes content;
} Product;

typedef struct {
    const Options *options;
    Product object, shared, header, json; /* those not wanted have no path */
} Products;

static bool check_settings(Compiler *c)
{
    /* The runtime has functions such as world_run. */
    static const char *const reserved[] = {"world", "pool", "rt_api"};
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        if (strcmp(c->settings.name_space, reserved[i]) == 0)
            return complain(c,
                            "the runtime's own names begin with '%s'; choose another --namespace",
                            reserved[i]);
    return c->settings.target != TARGET_MPI ||
           complain(c, "--target=mpi builds no library, so it needs --exec or --run");
}

static bool read_made(Compiler *c, const char *path, Product *product)
{
    return read_product(c, open(path, O_RDONLY | O_CLOEXEC), &product->content);
}

static bool hide_all_but_api(Compiler *c, const Toolchain *t, char *object)
{
    char *objcopy = getenv("OBJCOPY");
    char *words[] = {objcopy && *objcopy ? objcopy : "objcopy", "--localize-hidden", "--wildcard",
                     arena_format(&c->arena, "--keep-global-symbol=%s_*", c->settings.name_space),
                     object};
    enum { COUNT = sizeof words / sizeof *words };
    if (!*tool_locate(&c->arena, words[0]))
        return complain(c, "cannot find '%s'; install binutils, or name it in OBJCOPY", words[0]);
    return tool_run(c, &(Words){words, COUNT, COUNT}, 1, t->verbose);
}

static bool make_binaries(Compiler *c, const Toolchain *t, char *stem, Words files, void *context)
{
    Products *products = context;
    Arena *a = &c->arena;
    char *object = arena_format(a, "%s.whole", stem), *shared = arena_format(a, "%s.so", stem);
    const Words joined = toolchain_join_flags(c, t, products->options->static_library);
    if (!toolchain_compile(c, t, files) || !toolchain_link(c, t, files, object, joined) ||
        !hide_all_but_api(c, t, object) || !read_made(c, object, &products->object))
        return false;
    return !products->shared.path || (toolchain_link(c, t, files, shared, t->link) &&
                                      read_made(c, shared, &products->shared));
}

static const char *command_line(Arena *a, char *const *argv)
{
    size_t size = 1;
    for (char *const *word = argv; *word; word++)
        size += strlen(*word) + 1;
    char *line = arena_alloc(a, size, 1), *end = line;
    for (char *const *word = argv; *word; word++)
        end = stpcpy(word == argv ? end : stpcpy(end, " "), *word);
    return line;
}

static Product product_if(Compiler *c, const Options *o, bool wanted, const char *suffix,
                          mode_t mode)
{
    return (Product){
        wanted ? arena_format(&c->arena, "%s.%s", o->output, suffix) : NULL, mode, {0}};
}

bool library_build(Compiler *c, const Options *o, const char *version)
{
    Toolchain toolchain;
    Translation translation;
    if (!check_settings(c) || !toolchain_find(c, o, &toolchain) || !translate(c, o, &translation))
        return false;
    Products p = {o, product_if(c, o, true, "o", 0666),
                  product_if(c, o, !o->static_library, "so", 0777),
                  product_if(c, o, true, "h", 0666), product_if(c, o, o->json, "json", 0666)};

    /* The largest come first, as a full disk is likeliest to stop those. */
    const Product *const all[] = {&p.object, &p.shared, &p.json, &p.header, NULL};
    for (const Product *const *product = all; *product; product++)
        if ((*product)->path && !check_destination(c, (*product)->path))
            return false;
    if (!toolchain_work(c, &toolchain, translation.c_text, make_binaries, &p))
        return false;
    const LibraryOrigin origin = {basename(o->output), command_line(&c->arena, o->argv), version};
    p.header.content = bytes_of(library_header(translation.api));
    p.json.content = bytes_of(library_json(translation.api, &origin));

    bool written = true;
    const sigset_t before = hold_interrupts(NULL);
    for (const Product *const *product = all; written && *product; product++)
        if ((*product)->path)
            written = write_product(c, (*product)->path, (*product)->content, (*product)->mode);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return written;
}

bool library_build_cached(Compiler *c, const Options *o)
{
    Toolchain toolchain;
    if (!check_settings(c) || !toolchain_find(c, o, &toolchain))
        return false;
    const char *path = NULL;
    const int descriptor = cached_build(c, o, &toolchain, &path);
    if (descriptor < 0)
        return false;
    Product spare = product_if(c, o, !path && o->output_named, "so", 0777);
    const bool in_hand = spare.path && file_read(&c->arena, descriptor, &spare.content);
    close(descriptor);
    if (!path && !in_hand)
        return complain(c, "cannot store the library in the cache; set XDG_CACHE_HOME to a folder "
                           "of your own");
    if (!path && !write_product(c, spare.path, spare.content, spare.mode))
        return false;
    puts(path ? path : spare.path);
    return true;
}
