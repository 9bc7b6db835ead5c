/* runtime/opencl/sources.c: putting together the text of the kernels.
 *
 * The program's code goes amid the files of device/, after definitions of what is known only now:
 * the images' sample types, and what the device allows. All else stays in a buffer, so that a new
 * input or a new scan needs no new build. */
#include "runtime/opencl/embedded.h"
#include "runtime/opencl/gpu.h"

#include <stdlib.h>
#include <string.h>

static const char *const units[UNIT_COUNT][4] = {
    [UNIT_LISTS] = {embedded_lists},
    [UNIT_FOLD] = {embedded_combine, embedded_fold},
    [UNIT_INDEX] = {embedded_index},
    [UNIT_COLLECT] = {embedded_collect},
    [UNIT_FILTER] = {"typedef long Offset;\n", embedded_borders, embedded_samples, embedded_filter},
};

static const struct {
    Unit unit;
    const char *name;
} chores[CHORE_COUNT] = {
    [CHORE_COUNT_MEMBERS] = {UNIT_LISTS, "count_members"},
    [CHORE_LIST_MEMBERS] = {UNIT_LISTS, "list_members"},
    [CHORE_PICK_ELEMENTS] = {UNIT_LISTS, "pick_elements"},
    [CHORE_COUNT_CHILDREN] = {UNIT_LISTS, "count_children"},
    [CHORE_SUM_RUNS] = {UNIT_LISTS, "sum_runs"},
    [CHORE_SPREAD_RUNS] = {UNIT_LISTS, "spread_runs"},
    [CHORE_PLACE_BIRTHS] = {UNIT_LISTS, "place_births"},
    [CHORE_MOVE_LIVING] = {UNIT_LISTS, "move_living"},
    [CHORE_FOLD] = {UNIT_FOLD, "fold"},
    [CHORE_PUBLISH_ROWS] = {UNIT_INDEX, "publish_rows"},
    [CHORE_FIND_PLACES] = {UNIT_INDEX, "find_places"},
    [CHORE_MERGE_RUNS] = {UNIT_INDEX, "merge_runs"},
    [CHORE_BOUND_LEAVES] = {UNIT_INDEX, "bound_leaves"},
    [CHORE_BOUND_NODES] = {UNIT_INDEX, "bound_nodes"},
    [CHORE_MARK] = {UNIT_COLLECT, "mark_sequences"},
    [CHORE_MOVE] = {UNIT_COLLECT, "move_sequences"},
    [CHORE_FORWARD] = {UNIT_COLLECT, "forward_sequences"},
    [CHORE_CONVOLVE] = {UNIT_FILTER, "convolve"},
};

typedef struct {
    Gpu *gpu;
    Bytes *text;
} Source;

static __attribute__((format(printf, 2, 3))) void add(Source s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const locale_t previous = uselocale(s.gpu->world->c_locale);
    const bool added = bytes_vprintf(s.text, format, arguments);
    uselocale(previous);
    va_end(arguments);
    if (!added)
        worker_out_of_memory(&s.gpu->world->host);
}

static Source begin(Gpu *gpu, Build *build, size_t group_size)
{
    const RtProgram *program = gpu->world->program;
    const Source s = {gpu, &build->text};
    build_free(build);
    add(s, "#define REAL_BITS %d\n", program->use_double ? 64 : 32);
    add(s, "#define INT_BITS %d\n", program->long_int ? 64 : 32);
    add(s, "#define GROUP_SIZE %zu\n", group_size);
    add(s, "#define CHEAP_DOUBLES %d\n", gpu->device.is_cpu && gpu->device.has_double);
    add(s, "%s%s%s", embedded_types, embedded_terms, embedded_protocol);
    add(s, "%s%s", embedded_values, embedded_primitives);
    return s;
}

static cl_kernel find_kernel(Gpu *gpu, const Build *build, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(build->program, name, &status);
    device_check(&gpu->device, status, "prepare a kernel");
    return kernel;
}

cl_kernel gpu_prepare_chore(Gpu *gpu, Chore chore)
{
    const Unit unit = chores[chore].unit;
    Build *build = &gpu->builds[unit];
    if (!build->is_ready) {
        const Source s = begin(gpu, build, gpu->device.group_size);
        for (int i = 0; i < 4 && units[unit][i]; i++)
            add(s, "%s", units[unit][i]);
        device_build(&gpu->device, build);
    }
    if (!gpu->chores[chore])
        gpu->chores[chore] = find_kernel(gpu, build, chores[chore].name);
    return gpu->chores[chore];
}

void gpu_run_chore(Gpu *gpu, Chore chore, size_t count, const Argument *arguments, int length)
{
    if (count == 0)
        return;
    cl_kernel kernel = gpu_prepare_chore(gpu, chore);
    kernel_set(&gpu->device, kernel, 0, &NUMBER(count), 1);
    kernel_set(&gpu->device, kernel, 1, arguments, length);
    kernel_launch(&gpu->device, kernel, count, gpu->device.group_size);
}

/* ---- What the program's code is specialised on ---- */

static void add_reals(Source s, const double *reals, int count)
{
    const bool use_double = s.gpu->world->program->use_double;
    add(s, "{");
    for (int i = 0; i < count; i++)
        add(s, "%a%s, ", use_double ? reals[i] : (float)reals[i], use_double ? "" : "f");
    add(s, "}, ");
}

/* The image if the code reads its samples, and otherwise one that has none. */
static const RtImage *sampled_image(Source s, int number)
{
    static const RtImage none = {.type = SAMPLE_U8};
    const RtImage *image = gpu_image(s.gpu, number);
    return image && s.gpu->values.code->images[number - 1].sampled ? image : &none;
}

/* All that may differ from one run of the code to the next. */
static void define_signature(Source s)
{
#define SPELL(id, suffix, T, name) #T,
    static const char *const types[] = {FOR_SAMPLE_TYPES(SPELL)};
    bool large = false; /* a mirror's period, and a cell beyond it, must fit an Offset */
    bool long_axis = false;
    for (int i = 1; i <= s.gpu->values.code->image_count; i++) {
        const RtImage *image = sampled_image(s, i);
        const SampleType type = gpu_sample_type(s.gpu, image);
        add(s, "#define SAMPLE_%d %s\n#define TYPE_%d %d\n", i, types[type], i, type);
        large |= image_sample_count(image) >= 1 << 29;
        for (int axis = 0; axis < MAX_DIM; axis++)
            long_axis |= image->size[axis] > 1 << 23;
    }
    add(s, "typedef %s Offset;\n#define HAS_LONG_AXIS %d\n", large ? "long" : "int", long_axis);
}

static void define_values(Source s)
{
    const Gpu *gpu = s.gpu;
    const int count = gpu->values.code->image_count;
    /* The kernel's own tables are in constant memory too. */
    const bool few = gpu->values.cells.size <= gpu->device.largest_constant / 2;
    add(s, "#define GLOBALS_SPACE %s\n", few ? "constant" : "global const");
    add(s, "#define FIRST_FACT %d\n#define IMAGE_COUNT %d", gpu_value_count(gpu), count);
    add(s, "\n#define SAMPLE_TYPES");
    for (int i = 1; i <= count; i++)
        add(s, " TYPE_%d,", i);
    add(s, "\n#define IMAGE_PARAMETERS");
    for (int i = 1; i <= count; i++)
        add(s, " , global const SAMPLE_%d *restrict samples%d", i, i);
    add(s, "\n#define IMAGE_ARGUMENTS");
    for (int i = 1; i <= count; i++)
        add(s, " , samples%d", i);
    add(s, "\n");
}

static void define_polynomials(Source s)
{
    add(s, "#define POLYNOMIALS ");
    for (Kernel kernel = 0; kernel <= KERNEL_C4HEXIC; kernel++) {
        add(s, "{");
        for (int order = 0; order <= kernel_degree(kernel); order++) {
            add(s, "{");
            for (int tap = 0; tap < 2 * kernel_support(kernel); tap++) {
                double polynomial[MAX_KERNEL_DEGREE + 1];
                kernel_weight(kernel, order, tap, polynomial);
                add_reals(s, polynomial, kernel_degree(kernel) - order + 1);
            }
            add(s, "}, ");
        }
        add(s, "}, ");
    }
    add(s, "\n");
}

static void add_strands(Source s)
{
    const Gpu *gpu = s.gpu;
    const RtProgram *program = gpu->world->program;
    add(s, "#define STEPPED %d\n", program->strand.stepped);
    add(s, "#define STATUS_AT_BIRTH STRAND_%s\n", gpu->kernels->has_start ? "NEWBORN" : "ACTIVE");
    add(s, "#define COLUMN_COUNT %d\n#define COLUMNS", gpu->column_count);
    for (int c = 0; c < gpu->column_count; c++)
        add(s, " {%zu, %zu},", gpu->columns[c].at, gpu->columns[c].size);
    add(s, "\n%s%s", embedded_state, embedded_sphere);
    add(s, "#line 1 \"program.cl\"\n%s%s", gpu->values.code->source, embedded_strands);
}

static void add_stage(Source s, const RtStage *stage, Tiling tiling)
{
    static const char *const sinks[] = {[SINK_IMAGE] = embedded_to_image,
                                        [SINK_SEQUENCE] = embedded_to_sequence,
                                        [SINK_REDUCTION] = embedded_to_totals,
                                        [SINK_HISTOGRAM] = embedded_to_histogram};
    add(s, "#define DIM %d\n#define TILE_SAMPLES %zu\n", stage->dim, tiling.samples);
    add(s, "#define BOXED %d\n#define KEY %d\n", tiling.boxed, stage_has_key(stage));
    add(s, "#define REDUCTION %d\n#define ITEM_COUNT %d\n", stage->reduction, stage->item_count);
    if (stage->sink == SINK_SEQUENCE)
        add(s, "#define ITEM_SIZE %zu\n", device_size(s.gpu->world->program, stage->item_types[0]));
    add(s, "#define ITEM_TYPES");
    for (int c = 0; c < stage->item_count; c++)
        add(s, " %d,", stage->item_types[c]);
    add(s, "\n#line 1 \"program.cl\"\n%s", s.gpu->values.code->source);
    add(s, "%s%s%s", embedded_combine, sinks[stage->sink], embedded_stage);
}

static void build_variant(Gpu *gpu, Variant *v)
{
    const RtStage *stage = gpu->values.run ? gpu->values.run->stage : NULL;
    v->tiling =
        stage ? stage_tiling(gpu, stage, v->code) : (Tiling){.group_size = gpu->device.group_size};
    const Source s = begin(gpu, &v->build, v->tiling.group_size);
    add(s, "%s", v->signature);
    define_values(s);
    define_polynomials(s);
    add(s, "%s%s%s", embedded_worker, embedded_sequences, embedded_borders);
    add(s, "%s%s%s", embedded_samples, embedded_probes, embedded_voxels);
    if (stage)
        add_stage(s, stage, v->tiling);
    else
        add_strands(s);
    device_build(&gpu->device, &v->build);
    if (stage && stage->sink == SINK_REDUCTION)
        v->fold_totals = find_kernel(gpu, &v->build, "fold_totals");
    v->run_rows = find_kernel(gpu, &v->build, "run_rows");
}

Variant *gpu_variant(Gpu *gpu)
{
    Worker *host = &gpu->world->host;
    gpu->items.size = 0;
    define_signature((Source){gpu, &gpu->items});
    worker_append(host, &gpu->items, "", 1);
    Variant *v = gpu->variants;
    while (v && !(v->run_rows && v->code == gpu->values.code &&
                  strcmp(v->signature, gpu->items.data) == 0))
        v = v->next;
    if (v)
        return v;
    v = worker_calloc(host, 1, sizeof *v);
    *v = (Variant){.code = gpu->values.code, .next = gpu->variants};
    gpu->variants = v;
    v->signature = worker_need(host, strdup(gpu->items.data));
    build_variant(gpu, v);
    return v;
}

void gpu_free_kernels(Gpu *gpu)
{
    for (int i = 0; i < CHORE_COUNT; i++)
        if (gpu->chores[i])
            clReleaseKernel(gpu->chores[i]);
    for (int i = 0; i < UNIT_COUNT; i++)
        build_free(&gpu->builds[i]);
    for (Variant *v; (v = gpu->variants); free(v)) {
        gpu->variants = v->next;
        if (v->run_rows)
            clReleaseKernel(v->run_rows);
        if (v->fold_totals)
            clReleaseKernel(v->fold_totals);
        build_free(&v->build);
        free(v->signature);
    }
}
