/* Block maps, against plain probes of the same images. */
#include "runtime/blocks/blocks.h"
#include "runtime/image/image.h"
#include "runtime/services.h"

#include <CUnit/Basic.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NX = 37, NY = 30, NZ = 27, COMPONENTS = 2, SAMPLES = NX * NY * NZ * COMPONENTS };
enum { BX = (NX + 3) / 4, BY = (NY + 3) / 4, BZ = (NZ + 3) / 4, BLOCKS = BX * BY * BZ };

static const RtProgram program = {0};
static RtWorker worker = {.program = &program};
static double storage[SAMPLES + IMAGE_SLACK];
static RtImage image = {
    .dim = 3, .components = COMPONENTS, .size = {NX, NY, NZ}, .samples = storage};
static uint8_t bytes[BLOCKS];
static int calls;

/* It takes the place of the heap. */
RtSequence *rt_allocate(RtWorker *w, ValueType type, int64_t length)
{
    static RtSequence map = {.items = bytes};
    CU_ASSERT_FATAL(w == &worker && type == TY_BOOLS && length == BLOCKS);
    map.length = length;
    return &map;
}

static bool may_exceed(RtWorker *w, const void *threshold, double lo, double hi)
{
    calls += w == &worker && lo <= hi;
    return hi > *(const double *)threshold;
}

static void set_sample(int64_t i, int value)
{
    const int64_t whole = value;
    if (image.type == SAMPLE_F32)
        ((float *)image.samples)[i] = (float)value;
    else if (image.type == SAMPLE_F64)
        storage[i] = value;
    else
        memcpy((char *)storage + i * sample_bytes(image.type),
               (const char *)&whole +
                   (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - sample_bytes(image.type) : 0),
               (size_t)sample_bytes(image.type));
}

/* Component 1 is noise below 8, with a few spikes and one patch just under the threshold, which
 * only a kernel with negative lobes takes past it. Component 0 is high everywhere. */
static void fill(SampleType type)
{
    image.type = type;
    image_drop_tables(&image);
    for (int i = 0; i < SAMPLES; i++)
        set_sample(i, i % 2 ? (int)(8 * random_real(0, i)) : 120);
    for (int spike = 0; spike < 3; spike++)
        set_sample((int)(SAMPLES * random_real(spike, 1)) | 1, 127);
    set_sample(1, 127);
    for (int i = 0; i < 8; i++)
        set_sample(2 * (((9 + i / 4) * NY + 21 + i / 2 % 2) * NX + 25 + i % 2) + 1, 19);
}

static int distance(int a, int b)
{
    const int x = abs(a % BX - b % BX);
    const int y = abs(a / BX % BY - b / BX % BY);
    const int z = abs(a / BX / BY - b / BX / BY);
    return x > y && x > z ? x : y > z ? y : z;
}

static void check_map(Kernel kernel, Border border)
{
    const double threshold = 20;
    const RtProbe probe = {.kernel = kernel, .border = border, .component = 1};
    calls = 0;
    CU_ASSERT_PTR_NOT_NULL_FATAL(rt_block_map(&worker, &image, &probe, may_exceed, &threshold));
    CU_ASSERT(calls > 0 && calls < 20);
    int lies = 0;
    int farthest = 0;
    for (int block = 0; block < BLOCKS; block++) {
        const int corner[] = {block % BX, block / BX % BY, block / BX / BY};
        for (int i = 0; bytes[block] && i < 27; i++) {
            static const double offsets[] = {0, 1.5, 3.99};
            const double x[] = {4 * corner[0] + offsets[i % 3], 4 * corner[1] + offsets[i / 3 % 3],
                                4 * corner[2] + offsets[i / 9]};
            lies += image_probe(&image, &probe, x, 0) > threshold;
        }
        for (int other = 0; other < BLOCKS; other++)
            lies += !bytes[other] && distance(block, other) < bytes[block];
        farthest = bytes[block] > farthest ? bytes[block] : farthest;
    }
    CU_ASSERT_EQUAL(lies, 0);
    CU_ASSERT(farthest >= 2);
}

static void dead_blocks_are_dead(void)
{
    for (SampleType type = SAMPLE_I8; type <= SAMPLE_F64; type++) {
        fill(type);
        check_map(KERNEL_CTMR, BORDER_CLAMP);
    }
    for (Kernel kernel = KERNEL_TENT; kernel <= KERNEL_C4HEXIC; kernel++)
        check_map(kernel, BORDER_CLAMP);
    for (Border border = BORDER_NONE; border <= BORDER_CONSTANT; border++)
        check_map(KERNEL_TENT, border);
}

static void what_is_not_finite_is_live(void)
{
    const double odd[] = {NAN, -INFINITY, -1e38};
    const double threshold = 200;
    const RtProbe probe = {.kernel = KERNEL_BSPLN3, .border = BORDER_CLAMP, .component = 1};
    for (int i = 0; i < 3; i++) {
        fill(SAMPLE_F32);
        ((float *)image.samples)[2 * ((10 * NY + 10) * NX + 9) + 1] = (float)odd[i];
        rt_block_map(&worker, &image, &probe, may_exceed, &threshold);
        const uint8_t *row = &bytes[(ptrdiff_t)(2 * BY + 2) * BX];
        CU_ASSERT(row[0] == 1 && row[1] == 0 && row[2] == 0 && row[3] == 1 && row[5] == 3);
    }
}

static void a_useless_map_is_empty(void)
{
    const double threshold = 100;
    const RtProbe probe = {.kernel = KERNEL_TENT, .border = BORDER_CLAMP};
    fill(SAMPLE_U8);
    CU_ASSERT_PTR_NULL(rt_block_map(&worker, &image, &probe, may_exceed, &threshold));
}

int main(void)
{
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("block maps", NULL, NULL);
    CU_ADD_TEST(suite, dead_blocks_are_dead);
    CU_ADD_TEST(suite, what_is_not_finite_is_live);
    CU_ADD_TEST(suite, a_useless_map_is_empty);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures != 0;
}
