/* runtime/opencl/device/types.cl: the C that the shared headers assume. It precedes them. */

#if REAL_BITS == 64 || CHEAP_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define int8_t char
#define uint8_t uchar
#define int16_t short
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong

#ifndef NULL
#define NULL 0
#endif

/* None returns a structure: inlining that leaves LLVM an intrinsic that Oclgrind cannot run. */
#define INLINE static inline __attribute__((always_inline))

/* Every kernel but the strands' begins with this, as a launch is rounded up to whole work-groups.
 * They take a column as its store and the byte at which it begins. */
#define FOR_WORK_ITEM(i)               \
    const size_t i = get_global_id(0); \
    if (i >= count)                    \
    return

/* The parameters that give the rows that may be active, and the i-th of those. */
#define ROSTER global const uint *roster, ulong listed, ulong fresh
#define ROW(i) LISTED_ROW(roster, listed, fresh, i)
