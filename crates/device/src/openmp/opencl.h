// Lets a C compiler build scalar OpenCL C whose work-groups have one work-item, in one dimension.
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <tgmath.h>
#undef I

#pragma GCC diagnostic ignored "-Wattributes"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define __kernel static
#define __global
#define __local
#define __constant static const
#define M_PI_F 3.14159265358979323846f

static _Thread_local size_t clpace_item;
#define get_global_id(axis) clpace_item
#define get_group_id(axis) clpace_item
#define get_local_id(axis) 0
#define barrier(fences)

#define CLPACE_AS(type, x) ({ __auto_type from_ = (x); type to_; memcpy(&to_, &from_, sizeof to_); to_; })
#define as_float(x) CLPACE_AS(float, x)
#define as_uint(x) CLPACE_AS(uint, x)
#define as_ulong(x) CLPACE_AS(ulong, x)
#define min(a, b) ({ __auto_type min_a_ = (a); __auto_type min_b_ = (b); min_b_ < min_a_ ? min_b_ : min_a_; })
#define max(a, b) ({ __auto_type max_a_ = (a); __auto_type max_b_ = (b); max_b_ > max_a_ ? max_b_ : max_a_; })
#define mul_hi(a, b) (uint)((ulong)(a) * (b) >> 32)
#define clz __builtin_clz
#define native_log log
#define pown pow
#define powr pow
#define mad fma
#define rsqrt(x) (1 / sqrt(x))
#define clamp(x, low, high) min(max(x, low), high)
