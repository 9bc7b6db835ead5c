#include "codegen/codegen.h"

#include "codegen/opencl.h"
#include "simple/edit.h"

static void count_if_bulky(Inst *inst, void *count)
{
    static const Op bulky[] = {OP_ITEM, OP_VOXEL, OP_POW, OP_EXP, OP_LOG,
                               OP_LOG2, OP_LOG10, OP_SIN, OP_COS};
    for (size_t i = 0; i < sizeof bulky / sizeof *bulky; i++)
        *(int *)count += inst->op == bulky[i];
}

/* See BULKY in runtime/lanes/scalars.h. */
static bool is_large(const Program *p)
{
    enum { MOST_INLINE = 32 };
    int count = 0;
    FOR_EACH (f, p->functions) {
        if (f->kind != FUNCTION_GLOBAL)
            block_walk(f->body, count_if_bulky, &count);
    }
    return count > MOST_INLINE;
}

static void emit_prelude(Emitter *e)
{
    const Settings *settings = &e->p->compiler->settings;
    write_line(
        &e->out,
        "/* Written by diderotc. A value whose type begins with v has a lane for each strand. */");
    write_line(&e->out, "#define REAL_BITS %d", settings->use_double ? 64 : 32);
    write_line(&e->out, "#define INT_BITS %d", settings->long_int ? 64 : 32);
    if (is_large(e->p))
        write_line(&e->out, "#define LARGE_PROGRAM");
    write_line(&e->out, "#include \"runtime/lanes/prelude.h\"");
    if (strands_run_on_device(e->p))
        write_line(&e->out, "#include \"runtime/opencl/kernels.h\"");
    write_blank(&e->out);
}

static void emit_initialize(Emitter *e)
{
    write_open(&e->out, "static void initialize(RtWorker *w)");
    write_line(&e->out, "%s(w);", function_name(e, e->p->initialize, false));
    if (!strands_run_on_device(e->p))
        emit_padding(e);
    write_close(&e->out);
}

static void emit_main(Emitter *e)
{
    write_open(&e->out, "int main(int argc, char **argv)");
    write_line(&e->out, "return rt_main(&program, argc, argv);");
    write_close(&e->out);
}

const char *codegen_write_c(Program *p, FILE *out)
{
    const bool on_device = strands_run_on_device(p);
    Emitter e = {.out = {.file = out}, .p = p};
    e.early = NEW_ARRAY(p->arena, bool, p->value_count);
    ir_number_slots(p);
    emit_prelude(&e);
    FOR_EACH (f, p->functions) {
        if (f->kind == FUNCTION_GLOBAL)
            emit_routine(&e, f);
        else if (f->kind == FUNCTION_STAGE && !on_device)
            emit_stage(&e, f);
        else if (is_strand_code(f) && !on_device)
            emit_method(&e, f);
    }
    emit_initialize(&e);
    const char *kernels = on_device ? opencl_emit_kernels(&e) : NULL;
    emit_program_table(&e);
    if (!p->compiler->settings.library)
        emit_main(&e);
    return kernels;
}
