/* runtime/lanes/for_x86.h: compiles the file BODY for AVX2 or AVX-512, as VECTOR_BITS says,
 * whatever the runtime is built for. */
#ifdef __x86_64__

#if VECTOR_BITS == 512
#define FEATURES "avx2,fma,avx512f,avx512cd,avx512dq,avx512vl"
#else
#define FEATURES "avx2,fma"
#endif
#define PRAGMA(words) _Pragma(#words)
#define EXPANDED_PRAGMA(words) PRAGMA(words)

#ifdef __clang__
EXPANDED_PRAGMA(clang attribute push(__attribute__((target(FEATURES))), apply_to = function))
#include BODY
#pragma clang attribute pop
#else
EXPANDED_PRAGMA(GCC target(FEATURES))
#include BODY
#endif

#endif
