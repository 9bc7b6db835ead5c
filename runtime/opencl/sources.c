/* runtime/opencl/sources.c: putting together the text of the kernels.
 *
 * The strands' kernel is the program's methods amid the files of device/, after definitions of what
 * is known only now: the images' types, sizes and orientations, and what the device allows. Other
 * inputs stay in a buffer, so that changing one needs no new build. */
#include "runtime/opencl/embedded.h"
#include "runtime/opencl/gpu.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const units[UNIT_COUNT] = {
    [UNIT_LISTS] = embedded_lists,
    [UNIT_FOLD] = embedded_fold,
    [UNIT_INDEX] = embedded_index,
    [UNIT_COLLECT] = embedded_collect,
};

static const struct {
    Unit unit;
    const char *name;
} chores[CHORE_COUNT] = {
    [CHORE_COUNT_ROWS] = {UNIT_LISTS, "count_rows"},
    [CHORE_SUM_RUNS] = {UNIT_LISTS, "sum_runs"},
    [CHORE_SPREAD_RUNS] = {UNIT_LISTS, "spread_runs"},
    [CHORE_PLACE_BIRTHS] = {UNIT_LISTS, "place_births"},
    [CHORE_MOVE_LIVING] = {UNIT_LISTS, "move_living"},
    [CHORE_FOLD] = {UNIT_FOLD, "fold"},
    [CHORE_FIND_PLACES] = {UNIT_INDEX, "find_places"},
    [CHORE_MERGE_RUNS] = {UNIT_INDEX, "merge_runs"},
    [CHORE_BOUND_LEAVES] = {UNIT_INDEX, "bound_leaves"},
    [CHORE_BOUND_NODES] = {UNIT_INDEX, "bound_nodes"},
    [CHORE_MARK] = {UNIT_COLLECT, "mark_sequences"},
    [CHORE_MOVE] = {UNIT_COLLECT, "move_sequences"},
    [CHORE_FORWARD] = {UNIT_COLLECT, "forward_sequences"},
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

static Source begin(Gpu *gpu, Unit unit)
{
    const RtProgram *program = gpu->world->program;
    const Source s = {gpu, &gpu->builds[unit].text};
    add(s, "#define REAL_BITS %d\n", program->use_double ? 64 : 32);
    add(s, "#define INT_BITS %d\n", program->long_int ? 64 : 32);
    add(s, "#define GROUP_SIZE %zu\n", gpu->device.group_size);
    add(s, "#define CHEAP_DOUBLES %d\n", gpu->device.is_cpu && gpu->device.has_double);
    add(s, "%s%s%s", embedded_types, embedded_terms, embedded_protocol);
    add(s, "%s%s", embedded_values, embedded_primitives);
    return s;
}

static cl_kernel find_kernel(Gpu *gpu, Unit unit, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(gpu->builds[unit].program, name, &status);
    device_check(&gpu->device, status, "prepare a kernel");
    return kernel;
}

void gpu_run_chore(Gpu *gpu, Chore chore, size_t count, const Argument *arguments, int length)
{
    const Unit unit = chores[chore].unit;
    if (count == 0)
        return;
    if (!gpu->builds[unit].program) {
        add(begin(gpu, unit), "%s", units[unit]);
        device_build(&gpu->device, &gpu->builds[unit]);
    }
    if (!gpu->chores[chore])
        gpu->chores[chore] = find_kernel(gpu, unit, chores[chore].name);
    kernel_set(&gpu->device, gpu->chores[chore], 0, &NUMBER(count), 1);
    kernel_set(&gpu->device, gpu->chores[chore], 1, arguments, length);
    kernel_launch(&gpu->device, gpu->chores[chore], count);
}

/* ---- What the strands' kernel is specialised on ---- */

static void add_reals(Source s, const double *reals, int count)
{
    const bool use_double = s.gpu->world->program->use_double;
    add(s, "{");
    for (int i = 0; i < count; i++) {
        const double x = use_double ? reals[i] : (float)reals[i];
        if (isfinite(x))
            add(s, "%a%s, ", x, use_double ? "" : "f");
        else
            add(s, "%s, ", isnan(x) ? "NAN" : x < 0 ? "-INFINITY" : "INFINITY");
    }
    add(s, "}, ");
}

static void add_image_facts(Source s, const RtImage *image)
{
    add(s, " {%d, %d, {%" PRId64 ", %" PRId64 ", %" PRId64 "}, ", gpu_sample_type(s.gpu, image),
        image->components, image->size[0], image->size[1], image->size[2]);
    add_reals(s, image->origin, MAX_DIM);
    add(s, "{");
    for (int row = 0; row < MAX_DIM; row++)
        add_reals(s, image->axes[row], MAX_DIM);
    add(s, "}, {");
    for (int row = 0; row < MAX_DIM; row++)
        add_reals(s, image->to_index[row], MAX_DIM + 1);
    add(s, "}},");
}

static const RtImage *image_or_none(Source s, int number)
{
    static const RtImage none = {.type = SAMPLE_U8};
    const RtImage *image = gpu_image(s.gpu, number);
    return image ? image : &none;
}

static void define_images(Source s)
{
    static const char *const types[] = {
        [SAMPLE_I8] = "char",    [SAMPLE_U8] = "uchar",  [SAMPLE_I16] = "short",
        [SAMPLE_U16] = "ushort", [SAMPLE_I32] = "int",   [SAMPLE_U32] = "uint",
        [SAMPLE_I64] = "long",   [SAMPLE_U64] = "ulong", [SAMPLE_F32] = "float",
        [SAMPLE_F64] = "double"};
    const int count = s.gpu->values.image_count;
    bool large = false; /* a mirror's period, and a cell beyond it, must fit an Offset */
    for (int i = 1; i <= count; i++) {
        add(s, "#define SAMPLE_%d %s\n", i, types[gpu_sample_type(s.gpu, image_or_none(s, i))]);
        large |= image_sample_count(image_or_none(s, i)) >= 1 << 29;
    }
    add(s, "typedef %s Offset;\n#define IMAGE_COUNT %d", large ? "long" : "int", count);
    add(s, "\n#define IMAGE_FACTS");
    for (int i = 1; i <= count; i++)
        add_image_facts(s, image_or_none(s, i));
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

static void define_strands(Source s)
{
    const Gpu *gpu = s.gpu;
    const RtProgram *program = gpu->world->program;
    /* The kernel's own tables are in constant memory too. */
    const bool few =
        (size_t)program->global_count * sizeof(uint64_t) <= gpu->device.largest_constant / 2;
    add(s, "#define GLOBALS_SPACE %s\n", few ? "constant" : "global const");
    add(s, "#define STEPPED %d\n", program->strand.stepped);
    add(s, "#define STATUS_AT_BIRTH STRAND_%s\n", gpu->kernels->has_start ? "NEWBORN" : "ACTIVE");
    add(s, "#define COLUMN_COUNT %d\n#define COLUMNS", gpu->column_count);
    for (int c = 0; c < gpu->column_count; c++)
        add(s, " {%zu, %zu},", gpu->columns[c].at, gpu->columns[c].size);
    add(s, "\n");
}

void gpu_build_strands(Gpu *gpu)
{
    const Source s = begin(gpu, UNIT_STRANDS);
    define_images(s);
    define_polynomials(s);
    define_strands(s);
    add(s, "%s%s%s%s", embedded_worker, embedded_sequences, embedded_probes, embedded_sphere);
    add(s, "#line 1 \"program.cl\"\n%s%s", gpu->kernels->source, embedded_strands);
    device_build(&gpu->device, &gpu->builds[UNIT_STRANDS]);
    gpu->strands = find_kernel(gpu, UNIT_STRANDS, "run_strands");
}
