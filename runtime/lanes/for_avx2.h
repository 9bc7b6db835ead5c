/* runtime/lanes/for_avx2.h: compiles rt_probe_any for AVX2, whatever the runtime is built for. */
#ifdef __x86_64__
#define VECTOR_BITS 256
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#include "runtime/lanes/probe_any_body.h"
#pragma clang attribute pop
#else
#pragma GCC target("avx2,fma")
#include "runtime/lanes/probe_any_body.h"
#endif
#endif
