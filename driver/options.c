#include "driver/options.h"

#include "driver/complain.h"
#include "runtime/command/nearest.h"
#include "runtime/formats/read.h"

#include <ctype.h>
#include <getopt.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* An option with a short spelling is known by that letter. */
enum {
    OPERAND = 1,
    OPTION_ABOUT = 256,
    OPTION_CACHED,
    OPTION_CHECK,
    OPTION_DISABLE,
    OPTION_DOC,
    OPTION_DOUBLE,
    OPTION_DUMP,
    OPTION_EDITOR,
    OPTION_EMIT_C,
    OPTION_EXEC,
    OPTION_EXPLAIN,
    OPTION_FORCE_BSP,
    OPTION_GUESS,
    OPTION_IGNORED,
    OPTION_IMPORTS,
    OPTION_INFO,
    OPTION_JSON,
    OPTION_LIST_PASSES,
    OPTION_LONG_INT,
    OPTION_MARCH,
    OPTION_NAMESPACE,
    OPTION_RUN,
    OPTION_SIZES,
    OPTION_SNAPSHOT,
    OPTION_STATIC,
    OPTION_STDIN,
    OPTION_TARGET,
    OPTION_VERBOSE,
    OPTION_VERSION,
};

static const struct option long_options[] = {
    {"about", no_argument, NULL, OPTION_ABOUT},
    {"cached", no_argument, NULL, OPTION_CACHED},
    {"check", no_argument, NULL, OPTION_CHECK},
    {"debug", no_argument, NULL, 'g'},
    {"disable", required_argument, NULL, OPTION_DISABLE},
    {"doc", no_argument, NULL, OPTION_DOC},
    {"double", no_argument, NULL, OPTION_DOUBLE},
    {"dump", required_argument, NULL, OPTION_DUMP},
    {"editor", no_argument, NULL, OPTION_EDITOR},
    {"emit-c", no_argument, NULL, OPTION_EMIT_C},
    {"exec", no_argument, NULL, OPTION_EXEC},
    {"explain", no_argument, NULL, OPTION_EXPLAIN},
    {"force-bsp", no_argument, NULL, OPTION_FORCE_BSP},
    {"guess", required_argument, NULL, OPTION_GUESS},
    {"help", no_argument, NULL, 'h'},
    {"imports", no_argument, NULL, OPTION_IMPORTS},
    {"info", no_argument, NULL, OPTION_INFO},
    {"json", no_argument, NULL, OPTION_JSON},
    {"list-passes", no_argument, NULL, OPTION_LIST_PASSES},
    {"log", no_argument, NULL, OPTION_IGNORED},
    {"long-int", no_argument, NULL, OPTION_LONG_INT},
    {"march", required_argument, NULL, OPTION_MARCH},
    {"namespace", required_argument, NULL, OPTION_NAMESPACE},
    {"no-space-partition", no_argument, NULL, OPTION_IGNORED},
    {"output", required_argument, NULL, 'o'},
    {"run", no_argument, NULL, OPTION_RUN},
    {"scalar", no_argument, NULL, OPTION_IGNORED},
    {"sizes", no_argument, NULL, OPTION_SIZES},
    {"snapshot", no_argument, NULL, OPTION_SNAPSHOT},
    {"static", no_argument, NULL, OPTION_STATIC},
    {"stats", no_argument, NULL, OPTION_IGNORED},
    {"stdin", no_argument, NULL, OPTION_STDIN},
    {"target", required_argument, NULL, OPTION_TARGET},
    {"verbose", no_argument, NULL, OPTION_VERBOSE},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

/* Families of options that tune or trace the Chicago compiler. */
static const char *const ignored_prefixes[] = {"--D", "--dump-", "--check-", "--disable-"};

static const struct {
    const char *name;
    Target target;
} targets[] = {
    {"parallel", TARGET_PARALLEL},
    {"pthread", TARGET_PARALLEL},
    {"sequential", TARGET_SEQUENTIAL},
    {"c", TARGET_SEQUENTIAL},
    {"opencl", TARGET_OPENCL},
    {"cl", TARGET_OPENCL},
    {"mpi", TARGET_MPI},
    {"interpreter", TARGET_INTERPRETER},
};

void options_print_usage(bool full, FILE *out)
{
    fputs("usage: diderotc [OPTION]... FILE.diderot\n"
          "       diderotc [OPTION]... --run FILE.diderot [PROGRAM OPTION]...\n"
          "       diderotc --info IMAGE\n"
          "\n"
          "  --run              build the program, or find it in the cache, and run it\n"
          "  --exec             build an executable; the default is a C library\n"
          "  --check            report errors and warnings, and build nothing\n"
          "  --info             describe an image's file, and how to declare it\n"
          "  -o, --output=F     the executable, or the stem of the library's files\n"
          "  -I FOLDER          look for modules there, before the library\n"
          "  --target=T         parallel (the default), sequential, opencl, mpi or interpreter\n"
          "  --double           make real 64 bits, not 32\n"
          "  --long-int         make int 64 bits, not 32\n"
          "  --CNAME=VALUE      set a constant, or fix an input\n"
          "  --snapshot         support snapshots\n"
          "  --explain          say what the optimiser did, in the program's own names\n"
          "  -h, --help         show this; -H lists every option\n"
          "  --version          show the version\n",
          out);
    if (full)
        fputs("\n"
              "  --march=CPU        the CPU to build for; the default is this one\n"
              "  -g, --debug        add debugging information, and report the first NaN\n"
              "  --force-bsp        run in super-steps even if the strands do not interact\n"
              "  --namespace=P      the prefix of the library's C names; the default is Diderot\n"
              "  --json             also describe the library in STEM.json\n"
              "  --static           make the library one self-contained STEM.o\n"
              "  --cached           build only the shared library, in the cache; print its path\n"
              "  --guess=NAME=TYPE  expect the image input NAME to hold uint8, float, ...\n"
              "  --stdin            read the source from standard input; FILE only names it\n"
              "  --doc              print the file's declarations and comments, as Markdown\n"
              "  --sizes            list the sizes that come from the data, as --run would take "
              "them\n"
              "  --editor           check unsaved text, and print what an editor needs as JSON\n"
              "  --imports          list the paths at which modules are sought\n"
              "  --emit-c           keep the generated C, as STEM.c\n"
              "  --list-passes      list the passes\n"
              "  --dump=PASS,...    print the program after these passes, or after all\n"
              "  --disable=PASS,... leave out these optimisations, or all\n"
              "  --verbose          show the C compiler's command line\n"
              "  --about            describe the compiler\n"
              "\n"
              "Accepted and ignored: --scalar, --no-space-partition, --log, --stats,\n"
              "--DNAME[=VALUE], --dump-..., --check-..., --disable-...\n"
              "The variables CC and CFLAGS choose the C compiler and add to its flags.\n",
              out);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `text` without the first of the two suffixes that it ends in; NULL if it ends in neither. */
static char *without_suffix(Arena *a, const char *text, const char *one, const char *other)
{
    const char *dot = strrchr(text, '.');
    if (!dot || (strcmp(dot, one) != 0 && strcmp(dot, other) != 0))
        return NULL;
    return arena_text(a, text, (size_t)(dot - text));
}

static bool set_target(Compiler *c, const char *name)
{
    for (size_t i = 0; i < COUNT(targets); i++) {
        if (strcmp(name, targets[i].name) == 0) {
            c->settings.target = targets[i].target;
            c->settings.parallel_spelt_out = targets[i].target == TARGET_PARALLEL;
            return true;
        }
    }
    return complain(c,
                    "there is no target '%s'; choose parallel, sequential, opencl, mpi or "
                    "interpreter",
                    name);
}

static bool set_name_space(Compiler *c, const char *name)
{
    bool valid = *name && !isdigit((unsigned char)*name) && strcmp(name, "diderot") != 0;
    for (const char *at = name; *at; at++)
        valid &= isalnum((unsigned char)*at) || *at == '_';
    c->settings.name_space = name;
    return valid ||
           complain(c, "--namespace needs a C identifier other than 'diderot', not '%s'", name);
}

/* `word` is --CNAME=VALUE. The last one for a name wins. */
static bool fix_value(Compiler *c, const char *word)
{
    const char *name = word + strlen("--C"), *equals = strchr(name, '=');
    if (!equals || equals == name)
        return complain(c, "'%s' should have the form --CNAME=VALUE", word);
    const FixedValue fixed = {arena_text(&c->arena, name, (size_t)(equals - name)), equals + 1};
    for (int i = c->settings.fixed.count - 1; i >= 0; i--)
        if (strcmp(c->settings.fixed.items[i].name, fixed.name) == 0)
            LIST_REMOVE(c->settings.fixed, i);
    LIST_PUSH(&c->arena, c->settings.fixed, fixed);
    return true;
}

static bool add_guess(Compiler *c, const char *text)
{
    const char *equals = strchr(text, '=');
    SampleType unused;
    if (!equals || !sample_type_named(equals + 1, &unused))
        return complain(c,
                        "--guess needs NAME=TYPE, where TYPE is int8, uint8 and so on to uint64, "
                        "float or double; not '%s'",
                        text);
    LIST_PUSH(&c->arena, c->settings.guesses,
              (FixedValue){arena_text(&c->arena, text, (size_t)(equals - text)), equals + 1});
    return true;
}

/* A word that getopt_long does not know, which may be one of the open-ended options. */
static bool take_unlisted(Compiler *c, const char *word)
{
    if (starts_with(word, "--C"))
        return fix_value(c, word);
    for (size_t i = 0; i < COUNT(ignored_prefixes); i++)
        if (starts_with(word, ignored_prefixes[i]))
            return true;

    const char *name = word + strspn(word, "-");
    Nearest nearest = {.wanted = arena_text(&c->arena, name, strcspn(name, "="))};
    for (const struct option *option = long_options; option->name; option++)
        nearest_consider(&nearest, option->name);
    if (nearest.best)
        return complain(c, "unknown option '%s'; did you mean '--%s'?", word, nearest.best);
    return complain(
        c,
        "unknown option '%s'; diderotc -H lists them all, and a program's own go after --run FILE",
        word);
}

static bool set_source(Compiler *c, Options *o, const char *path)
{
    if (o->source)
        return complain(c, "give one source file, not both '%s' and '%s'", o->source, path);
    o->source = path;
    return true;
}

static void ask_for(Options *o, Action action)
{
    if (action > o->action)
        o->action = action;
}

/* `word` is the argument in which the option began. */
static bool take_option(Compiler *c, Options *o, int option, const char *word)
{
    switch (option) {
    case OPERAND: return set_source(c, o, optarg);
    case OPTION_TARGET: return set_target(c, optarg);
    case OPTION_NAMESPACE: return set_name_space(c, optarg);
    case OPTION_GUESS: return add_guess(c, optarg);
    case OPTION_DUMP: return passes_choose_dumped(c, optarg, &o->dumped);
    case OPTION_DISABLE: return passes_choose_disabled(c, optarg, &o->disabled);
    case ':': return complain(c, "'%s' needs a value", word);
    case OPTION_EXEC: ask_for(o, ACTION_EXEC); break;
    case OPTION_RUN: ask_for(o, ACTION_RUN); break;
    case OPTION_CHECK: ask_for(o, ACTION_CHECK); break;
    case OPTION_EDITOR: ask_for(o, ACTION_EDITOR); break;
    case OPTION_SIZES: ask_for(o, ACTION_SIZES); break;
    case OPTION_IMPORTS: ask_for(o, ACTION_IMPORTS); break;
    case OPTION_DOC: ask_for(o, ACTION_DOC); break;
    case OPTION_INFO: ask_for(o, ACTION_INFO); break;
    case OPTION_LIST_PASSES: ask_for(o, ACTION_LIST_PASSES); break;
    case OPTION_ABOUT: ask_for(o, ACTION_ABOUT); break;
    case OPTION_VERSION: ask_for(o, ACTION_VERSION); break;
    case 'h': ask_for(o, ACTION_USAGE); break;
    case 'H': ask_for(o, ACTION_FULL_USAGE); break;
    case 'I': LIST_PUSH(&c->arena, c->settings.module_folders, optarg); break;
    case 'o': o->output = optarg; break;
    case OPTION_MARCH: o->march = optarg; break;
    case OPTION_EXPLAIN: o->explain = true; break;
    case OPTION_EMIT_C: o->emit_c = true; break;
    case OPTION_VERBOSE: o->verbose = true; break;
    case OPTION_JSON: o->json = true; break;
    case OPTION_STATIC: o->static_library = true; break;
    case OPTION_CACHED: o->cached = true; break;
    case OPTION_STDIN: o->from_stdin = true; break;
    case 'g': c->settings.debug = true; break;
    case OPTION_DOUBLE: c->settings.use_double = true; break;
    case OPTION_LONG_INT: c->settings.long_int = true; break;
    case OPTION_SNAPSHOT: c->settings.snapshot = true; break;
    case OPTION_FORCE_BSP: c->settings.force_steps = true; break;
    case OPTION_IGNORED: break;
    default: return take_unlisted(c, word);
    }
    return true;
}

/* Reads the compiler's own words. Gives the index of the first that is the program's, or -1. */
static int read_words(Compiler *c, Options *o, int argc, char **argv)
{
    bool runs = false;
    int next = 1;
    optind = 0; /* makes getopt_long start afresh */
    opterr = 0;
    while (!(runs && o->source)) {
        const char *word = argv[next];
        const int option = getopt_long(argc, argv, "-:ghHI:o:", long_options, NULL);
        next = optind;
        if (option == -1)
            break;
        if (!take_option(c, o, option, word))
            return -1;
        runs |= option == OPTION_RUN || option == OPTION_SIZES;
    }
    while (next < argc && !(runs && o->source)) /* after "--" */
        if (!set_source(c, o, argv[next++]))
            return -1;
    return next;
}

static bool check_combination(Compiler *c, const Options *o)
{
    const bool executable = o->action == ACTION_EXEC || o->action == ACTION_RUN;
    if (executable && (o->json || o->static_library))
        return complain(c, "--%s is for a library, so it cannot go with --exec or --run",
                        o->json ? "json" : "static");
    if (o->cached && (executable || o->json || o->static_library))
        return complain(c, "--cached cannot go with --exec, --run, --json or --static");
    if (o->action == ACTION_RUN && o->output)
        return complain(c, "--run writes no executable; put the program's -o after '%s'",
                        o->source);
    if (o->output && !*o->output)
        return complain(c, "the name after -o is empty");
    if (c->settings.target == TARGET_INTERPRETER && o->action < ACTION_RUN)
        return complain(c, "--target=interpreter builds nothing, so it needs --run");
    if (c->settings.target == TARGET_INTERPRETER && o->emit_c)
        return complain(c, "--target=interpreter generates no C for --emit-c to keep");
    return true;
}

static bool name_output(Compiler *c, Options *o)
{
    const char *stem = without_suffix(&c->arena, o->source, ".diderot", ".ddro");
    if (!stem)
        return complain(c, "the source file '%s' must end in .diderot or .ddro", o->source);
    o->output_named = o->output != NULL;
    if (!o->output) {
        o->output = stem;
    } else if (o->action == ACTION_LIBRARY) {
        stem = without_suffix(&c->arena, o->output, ".o", ".obj");
        o->output = stem ? stem : o->output;
    }
    return true;
}

bool options_parse(Compiler *c, Options *o, int argc, char **argv)
{
    *o = (Options){
        .action = argc > 1 ? ACTION_LIBRARY : ACTION_USAGE, .march = "native", .argv = argv};
    c->settings = (Settings){.name_space = "Diderot"};
    const int first = argc > 1 ? read_words(c, o, argc, argv) : argc;
    if (first < 0)
        return false;
    if (o->action >= ACTION_LIST_PASSES)
        return true;
    if (o->action == ACTION_INFO)
        return o->source || complain(c, "--info needs the name of an image's file");
    if (!o->source)
        return complain(c, "no source file was given");
    if (!check_combination(c, o) || !name_output(c, o))
        return false;
    c->settings.library = o->action == ACTION_LIBRARY;
    c->settings.for_editor = o->action == ACTION_EDITOR;
    c->settings.may_be_module = o->action == ACTION_CHECK || c->settings.for_editor;

    LIST_PUSH(&c->arena, o->program_words, arena_format(&c->arena, "%s", basename(o->output)));
    for (int i = first; i < argc; i++)
        LIST_PUSH(&c->arena, o->program_words, argv[i]);
    LIST_PUSH(&c->arena, o->program_words, NULL);
    o->program_words.count--;
    return true;
}

const char *options_program_value(const Options *o, const char *input)
{
    const char *value = NULL;
    const size_t length = strlen(input);
    for (int i = 1; i < o->program_words.count; i++) {
        const char *word = o->program_words.items[i], *name = word + strspn(word, "-");
        if (name == word || strncmp(name, input, length) != 0)
            continue;
        if (name[length] == '=')
            value = name + length + 1;
        else if (name[length] == '\0')
            value = o->program_words.items[++i];
    }
    return value;
}
