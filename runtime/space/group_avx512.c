/* runtime/space/group_avx512.c: group_body.h, for strips of sixteen points. */
#include "runtime/space/index.h"

#ifdef __x86_64__

#include "runtime/space/avx2.h"

#define GROUP_SEARCH group_search_avx512
#define TARGET __attribute__((target("avx2,bmi2,popcnt,avx512f")))
#define WIDTH 16
#define MM(name) _mm512_##name

typedef __m512 Floats;
typedef int32_t Ints __attribute__((vector_size(sizeof(Floats))));

static inline TARGET unsigned lanes_below(Floats a, Floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

static inline TARGET unsigned others_below(Floats a, Floats b, Ints slots, int32_t self)
{
    const __mmask16 others = _mm512_cmpneq_epi32_mask((__m512i)slots, _mm512_set1_epi32(self));
    return _mm512_mask_cmp_ps_mask(others, a, b, _CMP_LT_OQ);
}

typedef __mmask16 Packing;

static inline TARGET Packing packing_of(const Scanner *scanner, unsigned lanes)
{
    (void)scanner;
    return (Packing)lanes;
}

/* The form that zeroes the other lanes would, on a Zen, wait for its register's last value. */
static inline TARGET Ints packed(Ints x, Packing packing)
{
    return (Ints)_mm512_mask_compress_epi32((__m512i)x, packing, (__m512i)x);
}

#include "runtime/space/group_body.h"

#endif
