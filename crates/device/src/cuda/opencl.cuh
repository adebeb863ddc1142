// Lets plain OpenCL C build as CUDA. docs/back-ends.md says what it covers.
// NVRTC's own `__global__` expands to the word `global`, which is blanked below.
#undef __global__
#define __kernel extern "C" __attribute__((__global__))
#define kernel __kernel
#define __global
#define global
#define __constant const
#define constant const
#define __local __shared__ __align__(16)
#define local __local
#define __private
#define restrict __restrict__
#define reqd_work_group_size(x, y, z) launch_bounds((x) * (y) * (z))
#define barrier(fences) __syncthreads()

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define CLPACE_ALONG(d, sizes) ((size_t)((d) == 0 ? sizes.x : (d) == 1 ? sizes.y : sizes.z))
#define get_local_id(d) CLPACE_ALONG(d, threadIdx)
#define get_group_id(d) CLPACE_ALONG(d, blockIdx)
#define get_local_size(d) CLPACE_ALONG(d, blockDim)
#define get_num_groups(d) CLPACE_ALONG(d, gridDim)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d))
#define get_global_size(d) (get_num_groups(d) * get_local_size(d))

#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1.0p-126f
#define FLT_EPSILON 0x1.0p-23f
#define MAXFLOAT FLT_MAX

#define mad fma
#define native_rsqrt rsqrtf
#define native_sin __sinf
#define native_cos __cosf
#define native_exp __expf
#define native_log __logf
#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_inc(at) atomicAdd(at, 1)
#define as_float __uint_as_float
#define as_uint __float_as_uint

template <class T> inline T clamp(T x, T low, T high) { return min(max(x, low), high); }

// What `(float4)(...)` becomes.
inline float4 clpace_float4(float x, float y, float z, float w) { return make_float4(x, y, z, w); }
inline float4 clpace_float4(float all) { return make_float4(all, all, all, all); }

inline float4 vload4(size_t nth, const float *at) { at += 4 * nth; return make_float4(at[0], at[1], at[2], at[3]); }
inline void vstore4(float4 v, size_t nth, float *at) { at += 4 * nth; at[0] = v.x, at[1] = v.y, at[2] = v.z, at[3] = v.w; }

#define CLPACE_OPERATOR(op)                                                                                        \
    inline float4 operator op(float4 a, float4 b) { return make_float4(a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w); } \
    inline float4 operator op(float4 a, float b) { return a op clpace_float4(b); }                                 \
    inline float4 operator op(float a, float4 b) { return clpace_float4(a) op b; }                                 \
    template <class T> inline void operator op##=(float4 &a, T b) { a = a op b; }
CLPACE_OPERATOR(+)
CLPACE_OPERATOR(-)
CLPACE_OPERATOR(*)
CLPACE_OPERATOR(/)

inline float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
