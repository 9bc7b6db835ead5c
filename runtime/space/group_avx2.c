/* runtime/space/group_avx2.c: group_body.h, for strips of eight points. */
#include "runtime/space/index.h"

#ifdef __x86_64__

#include "runtime/space/avx2.h"

#define GROUP_SEARCH group_search_avx2
#define TARGET AVX2
#define WIDTH 8
#define MM(name) _mm256_##name

typedef __m256 Floats;
typedef int32_t Ints __attribute__((vector_size(sizeof(Floats))));

static AVX2_INLINE unsigned lanes_below(Floats a, Floats b)
{
    return (unsigned)_mm256_movemask_ps((Floats)(a < b));
}

static AVX2_INLINE unsigned others_below(Floats a, Floats b, Ints slots, int32_t self)
{
    return (unsigned)_mm256_movemask_ps((Floats)((a < b) & ~(slots == self)));
}

static AVX2_INLINE Ints packed(const Scanner *scanner, Ints x, unsigned lanes)
{
    return (Ints)_mm256_permutevar8x32_epi32((__m256i)x, packing_order(scanner, lanes));
}

#include "runtime/space/group_body.h"

#endif
