#include "driver/translate.h"

#include "codegen/codegen.h"
#include "driver/complain.h"
#include "driver/editor.h"
#include "driver/explain.h"
#include "driver/products.h"
#include "eval/eval.h"
#include "frontend/frontend.h"
#include "runtime/command/options.h"
#include "simple/lower/lower.h"

#include <pthread.h>
#include <stdlib.h>

/* Room for the nesting that support/limits.h allows. Only the pages that are used cost memory. */
enum { STACK_BYTES = 128 << 20 };

typedef struct {
    Compiler *compiler;
    const Options *options;
    Translation translation;
    AstProgram *tree; /* for an editor: as far as it was checked, or NULL */
    bool runs;        /* in the interpreter */
    FILE *stream;
    const char *kernels; /* the OpenCL C, or NULL */
    int status;
} Job;

/* Under --run, the files named on the command line tell more than the defaults. */
static void expect_values(Job *job, const AstProgram *tree)
{
    Compiler *c = job->compiler;
    FOR_EACH (name, tree->input_names) {
        const char *value = options_program_value(job->options, name);
        if (value)
            LIST_PUSH(&c->arena, c->settings.expected, (FixedValue){name, value});
    }
}

static void list_file_inputs(Job *job, const Program *p)
{
    FOR_EACH (input, p->inputs) {
        const bool is_text = input.type.item == TY_STRING && input.type.width == 1;
        if (input.type.image_dim || (is_text && !input.type.dynamic))
            LIST_PUSH(p->arena, job->translation.file_inputs, input.name);
    }
}

static void warn_of_collisions(Compiler *c, const Program *p)
{
    FOR_EACH (input, p->inputs)
        if (!c->settings.library &&
            option_outranks_input(input.name, c->settings.snapshot, c->settings.parallel_spelt_out))
            diag_warning(c, input.at, "option-collision",
                         "-%s is a standard option, so this input is set by --%s", input.name,
                         input.name);
}

static Program *optimised_program(Job *job, const AstProgram *tree)
{
    Compiler *c = job->compiler;
    Program *p = lower_program(c, tree);
    if (!p || c->error_count)
        return NULL;
    warn_of_collisions(c, p);
    list_file_inputs(job, p);
    return passes_run(p, job->options->dumped, job->options->disabled) ? p : NULL;
}

static void compile_program(Job *job, const AstProgram *tree)
{
    Compiler *c = job->compiler;
    FOR_EACH (size, tree->data_sizes)
        LIST_PUSH(&c->arena, job->translation.data_sizes, size.value);
    Program *p = optimised_program(job, tree);
    if (p && c->settings.target != TARGET_INTERPRETER)
        job->kernels = codegen_write_c(p, job->stream);
    if (!p || c->error_count)
        return;
    if (c->settings.library) {
        job->translation.api = library_interface(p);
        fputs(library_wrappers(job->translation.api), job->stream);
    }
    diag_print(c);
    if (job->options->explain)
        explain_print(c, stdout);
    job->status = EXIT_SUCCESS;
    if (job->runs)
        job->status =
            eval_run(p, job->options->program_words.count, job->options->program_words.items);
}

/* A size that no file tells is no fault here, and warnings can wait for the build. */
static void list_sizes(Job *job, const AstProgram *tree)
{
    Compiler *c = job->compiler;
    diag_withdraw(c, "unknown-size");
    if (c->error_count)
        return;
    c->printed = c->diagnostics.count;
    FOR_EACH (size, tree->data_sizes)
        printf("%s %d %s %d %d\n", size.name, size.value, size.input, size.dim, size.others);
    job->status = EXIT_SUCCESS;
}

static void compile(Job *job)
{
    Compiler *c = job->compiler;
    AstProgram *tree = frontend_parse(c);
    if (job->options->action == ACTION_IMPORTS) {
        FOR_EACH (path, c->modules_sought)
            puts(path);
        job->status = tree && !c->error_count ? EXIT_SUCCESS : EXIT_FAILURE;
        return;
    }
    if (!tree)
        return;
    if (job->options->action == ACTION_DOC) {
        frontend_document(c, tree, stdout);
        job->status = EXIT_SUCCESS;
        return;
    }
    expect_values(job, tree);
    const bool sound = frontend_check(c, tree) && !c->error_count;
    if (job->options->action == ACTION_SIZES)
        list_sizes(job, tree);
    else if (!sound)
        return;
    else if (tree->is_module)
        job->status = EXIT_SUCCESS;
    else
        compile_program(job, tree);
}

/* Checks as far as lowering, after which no pass finds fault. */
static void check_for_editor(Job *job)
{
    Compiler *c = job->compiler;
    AstProgram *tree = job->tree =
        source_read(c, job->options->source, false) ? frontend_parse(c) : NULL;
    const DiagMark parsed = diag_mark(c);
    const bool sound = tree && frontend_check(c, tree);
    if (parsed.errors) { /* what mending left out would be missed all over */
        diag_rewind(c, parsed);
    } else if (sound && !tree->is_module) {
        const Program *p = lower_program(c, tree);
        if (p)
            warn_of_collisions(c, p);
    }
}

static void report_to_editor(Job *job)
{
    diag_withdraw(job->compiler, "unknown-size");
    editor_report(job->compiler, job->tree, stdout);
    job->status = EXIT_SUCCESS;
}

static void *compile_or_give_up(void *argument)
{
    Job *job = argument;
    jmp_buf give_up;
    job->compiler->give_up = &give_up;
    if (setjmp(give_up) == 0)
        (job->compiler->settings.for_editor ? check_for_editor : compile)(job);
    job->compiler->give_up = NULL;
    if (job->compiler->settings.for_editor)
        report_to_editor(job);
    diag_print(job->compiler);
    return NULL;
}

static void compile_on_large_stack(Job *job)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    job->status = EXIT_FAILURE;
    const int failure = pthread_create(&thread, &attributes, compile_or_give_up, job);
    pthread_attr_destroy(&attributes);
    if (failure) {
        complain(job->compiler, "out of memory for the compiler's stack: %s", strerror(failure));
        return;
    }
    /* The interpreter holds these off while it names its outputs, so they must not land here. */
    const sigset_t before = hold_interrupts(NULL);
    pthread_join(thread, NULL);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static bool keep_sources(Compiler *c, const char *stem, Bytes c_text, const char *kernels)
{
    return write_product(c, arena_format(&c->arena, "%s.c", stem), c_text, 0666) &&
           (!kernels ||
            write_product(c, arena_format(&c->arena, "%s.cl", stem), bytes_of(kernels), 0666));
}

bool translate(Compiler *c, const Options *o, Translation *t)
{
    char *text = NULL;
    size_t size = 0;
    Job job = {.compiler = c, .options = o, .stream = open_memstream(&text, &size)};
    if (!job.stream)
        return complain(c, "out of memory");
    compile_on_large_stack(&job);
    const bool all_written = !ferror(job.stream);
    const bool whole = fclose(job.stream) == 0 && all_written;
    *t = job.translation;
    t->c_text = (Bytes){arena_text(&c->arena, text, whole ? size : 0), size};
    free(text);
    if (!whole)
        return complain(c, "out of memory");
    if (job.status != EXIT_SUCCESS)
        return false;
    return !o->emit_c || keep_sources(c, o->output, t->c_text, job.kernels);
}

bool serve_editor(Compiler *c, const Options *o)
{
    Job job = {.compiler = c, .options = o};
    compile_on_large_stack(&job);
    return job.status == EXIT_SUCCESS;
}

int interpret(Compiler *c, const Options *o)
{
    Job job = {.compiler = c, .options = o, .runs = true};
    compile_on_large_stack(&job);
    return job.status;
}
