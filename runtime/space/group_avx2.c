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
    const Floats near = _mm256_cmp_ps(a, b, _CMP_LT_OQ);
    return (unsigned)_mm256_movemask_ps(_mm256_andnot_ps((Floats)(slots == self), near));
}

typedef __m256i Packing;

static AVX2_INLINE Packing packing_of(const Scanner *scanner, unsigned lanes)
{
    return packing_order(scanner, lanes);
}

static AVX2_INLINE Ints packed(Ints x, Packing packing)
{
    return (Ints)_mm256_permutevar8x32_epi32((__m256i)x, packing);
}

#include "runtime/space/group_body.h"

#endif
