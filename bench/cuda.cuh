/* bench/cuda.cuh: as much of OpenCL C as our kernels use, so that nvcc can compile them. See
 * bench/registers. They are only measured, never run. */
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define __OPENCL_C_VERSION__ 120
#define restrict __restrict__
#define kernel extern "C" __global__
#define local
#define reqd_work_group_size(x, y, z) launch_bounds(x)
#define get_global_id(d) ((size_t)blockIdx.x * blockDim.x + threadIdx.x)
#define get_group_id(d) blockIdx.x
#define get_local_id(d) threadIdx.x
#define barrier(f) __syncthreads()
#define as_uint __float_as_uint
#define as_float __uint_as_float
#define clz __clzll

#define ATOMIC(cl, cuda)                                                     \
    template <class T, class... A> __device__ T cl(volatile T *p, A... more) \
    {                                                                        \
        return cuda((T *)p, (T)more...);                                     \
    }
ATOMIC(atomic_add, atomicAdd)
ATOMIC(atomic_min, atomicMin)
ATOMIC(atomic_max, atomicMax)
ATOMIC(atomic_or, atomicOr)
ATOMIC(atomic_cmpxchg, atomicCAS)
#define atomic_inc(p) atomic_add(p, 1)

#define EACH(name, f)                                                        \
    __device__ float4 name(float4 a, float4 b)                               \
    {                                                                        \
        return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w)};         \
    }
EACH(operator+, __fadd_rn)
EACH(operator-, __fsub_rn)
EACH(fmax, fmaxf)
