#include "driver/passes.h"

#include "codegen/codegen.h"
#include "driver/complain.h"
#include "lift/lift.h"
#include "opt/opt.h"
#include "opt/skip/skip.h"
#include "runtime/command/nearest.h"
#include "simple/print.h"
#include "simple/verify.h"

typedef enum {
    LOWER,
    STATICS,
    SIMPLIFY,
    DEAD,
    CHAIN,
    PHIS,
    RANGES,
    FUSE,
    SINK,
    SKIP,
    LEAP,
    LOOKUPS,
    HOIST,
    SPLIT,
    ONCE,
    OUTLINE,
    PATCHES,
    PROBES,
    OVERWRITE,
    SWEEP,
    RELEASE,
    PASS_COUNT
} PassId;

static const struct {
    const char *name;
    void (*run)(Program *p);
    const char *summary;
} passes[PASS_COUNT] = {
    [LOWER] = {"lower", NULL, "turn the syntax tree into Simple (always runs)"},
    [SIMPLIFY] = {"simplify", opt_simplify, "fold constants, apply algebra, reuse expressions"},
    [DEAD] = {"dead", opt_remove_dead, "drop values, state and globals that nothing needs"},
    [STATICS] = {"statics", lift_statics,
                 "evaluate what image loads depend on; guess sample types"},
    [CHAIN] = {"chain", opt_chain_stages, "compute samples in the one stage that reads them"},
    [PHIS] = {"phis", opt_merge_phis, "merge results of branches and loops that are equal"},
    [RANGES] = {"ranges", opt_ranges, "drop the checks and border tests that a branch has settled"},
    [FUSE] = {"fuse", opt_fuse_branches, "do once what both arms of a branch do"},
    [SINK] = {"sink", opt_sink, "move work into the one arm that uses it"},
    [SKIP] = {"skip", opt_skip_empty_space, "skip probes that block bounds show cannot matter"},
    [LEAP] = {"leap", opt_leap, "cross empty space along a ray without probing"},
    [LOOKUPS] = {"lookups", opt_expand_lookups,
                 "write out the reading of block maps (always runs)"},
    [HOIST] = {"hoist", lift_hoist, "move each computation to its earliest stage"},
    [SPLIT] = {"split", lift_split, "split the initialization around the image loads"},
    [ONCE] = {"once", opt_run_at_once, "run strands that update only once as a stage"},
    [OUTLINE] = {"outline", opt_outline_stages, "make each stage a function (always runs)"},
    [PATCHES] = {"patches", codegen_make_patches, "read images by whole rows in stages"},
    [PROBES] = {"probes", codegen_expand_probes, "expand probes into shared fetches (always runs)"},
    [OVERWRITE] = {"overwrite", opt_overwrite, "assign to a sequence's elements in place in loops"},
    [SWEEP] = {"sweep", opt_sweep, "free the sequences that a loop's turns leave behind"},
    [RELEASE] = {"release", opt_release_images, "free the images that nothing can reach"},
};

/* clang-format off */
static const PassId pipeline[] = {
    LOWER,
    STATICS, SIMPLIFY, DEAD, CHAIN,                  /* use what is known now */
    PHIS, RANGES, FUSE, SIMPLIFY, DEAD, PHIS,        /* tidy the branches */
    SINK, RANGES, SKIP, LEAP, LOOKUPS,               /* do less in them */
    SIMPLIFY, DEAD, HOIST, SPLIT, DEAD,              /* do the rest earlier */
    ONCE, OUTLINE, PATCHES, PROBES,                  /* choose the shape of the code */
    OVERWRITE, SWEEP, RELEASE,                       /* spare memory, once nothing will move */
};
/* clang-format on */

enum {
    EVERY_PASS = (1 << PASS_COUNT) - 1,
    NEEDED_PASSES = 1 << LOWER | 1 << LOOKUPS | 1 << OUTLINE | 1 << PROBES,
};

static bool choose_one(Compiler *c, const char *name, PassSet all, PassSet *set)
{
    if (strcmp(name, "all") == 0) {
        *set |= all;
        return true;
    }
    if (strcmp(name, "reciprocals") == 0) /* a pass of release 0.1, which scripts may still name */
        return true;
    Nearest nearest = {.wanted = name};
    for (int id = 0; id < PASS_COUNT; id++) {
        nearest_consider(&nearest, passes[id].name);
        if (strcmp(name, passes[id].name) != 0)
            continue;
        if (!(all & 1U << id))
            fprintf(c->messages, "diderotc: warning: the pass '%s' cannot be disabled\n", name);
        *set |= all & 1U << id;
        return true;
    }
    if (nearest.best)
        return complain(c, "there is no pass '%s'; did you mean '%s'?", name, nearest.best);
    return complain(c, "there is no pass '%s'; diderotc --list-passes lists them", name);
}

static bool choose(Compiler *c, const char *names, PassSet all, PassSet *set)
{
    char *rest = arena_format(&c->arena, "%s", names);
    while (rest)
        if (!choose_one(c, strsep(&rest, ","), all, set))
            return false;
    return true;
}

bool passes_choose_dumped(Compiler *c, const char *names, PassSet *set)
{
    return choose(c, names, EVERY_PASS, set);
}

bool passes_choose_disabled(Compiler *c, const char *names, PassSet *set)
{
    return choose(c, names, EVERY_PASS & ~NEEDED_PASSES, set);
}

void passes_list(FILE *out)
{
    for (int id = 0; id < PASS_COUNT; id++)
        fprintf(out, "%-13s%s\n", passes[id].name, passes[id].summary);
}

static bool run_pass(Program *p, PassId id, bool dump)
{
    Compiler *c = p->compiler;
    if (passes[id].run)
        passes[id].run(p);
    if (c->error_count)
        return false;
    if (dump) {
        printf("// after %s\n", passes[id].name);
        ir_print(p, stdout);
    }
    const char *fault = ir_verify(p);
    if (!fault)
        return true;
    return complain(c, "%s: a fault in the compiler itself, found after the pass '%s': %s",
                    c->source.path, passes[id].name, fault);
}

bool passes_run(Program *p, PassSet dumped, PassSet disabled)
{
    if (p->compiler->settings.target == TARGET_INTERPRETER)
        disabled |= 1U << PATCHES | 1U << PROBES;
    for (size_t i = 0; i < sizeof pipeline / sizeof *pipeline; i++) {
        const PassSet bit = 1U << pipeline[i];
        if (!(disabled & bit) && !run_pass(p, pipeline[i], dumped & bit))
            return false;
    }
    return true;
}
