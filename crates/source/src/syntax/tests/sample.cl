// Many corners of OpenCL C in one kernel, whose output depends on each of them.
#pragma OPENCL EXTENSION cl_khr_byte_addressable_store : enable

#ifndef M_PI_F
#define M_PI_F 3.0
#endif
#define VERSION __OPENCL_VERSION__
#if VERSION >= 120 && INT_MAX == 2147483647
#define COUNT 4
#else
#define COUNT 3
#endif

#define JOIN(a, b) a##b
#define QUOTE(text) #text
#define UNROLL(times) _Pragma(QUOTE(unroll times))
#define CALL(function, ...) function(1, ##__VA_ARGS__)
#define SWAP(a, b) do { __typeof__(a) old = a; a = b; \
                        b = old; } while (0)
#define TWICE(statement) ({ statement; statement; })

struct node;
typedef struct __attribute__((aligned(16))) {
    float2 place;
    union { int whole; uchar bytes[4]; };
    struct { short low, high; } range;
} Cell;
typedef enum { RED, GREEN = 1 << 2, BLUE } Colour;
typedef float Row[COUNT];

__constant int primes[] = {2, 3, 5, 7, 11,};

static inline int sum(int a, int b) { return a + b; }

float trace(float rows[][COUNT], const int n)
{
    float total = 0;
    for (int i = 0, *at = &i; i < n; ++*at) total += rows[i][i];
    return total;
}

kernel __attribute__((vec_type_hint(float))) void sample(global const float *restrict in, global uint *out)
{
    const size_t id = get_global_id(0);
    unsigned hash = 0x811C9DC5u ^ 'a' ^ '\x41' ^ 017;
    Cell cell = {.place = (float2)(in[id], M_PI_F), .range = {1, 2}}, *pointer = &cell;
    pointer->whole = (int)id - -CALL(sum, BLUE);

    Row rows[COUNT];
    UNROLL(COUNT)
    for (int i = 0; i < COUNT * COUNT; i++) rows[i / COUNT][i % COUNT] = i * cell.place.x;
    #pragma unroll COUNT
    for (uint i = 0; i < sizeof primes / sizeof(primes[0]); i++) hash = (hash ^ primes[i]) * 16777619;

    JOIN(float, 4) v = (float4)(cell.place.yx, 0x1p-2f, trace(rows, COUNT)).wzyx;
    v.lo = select(v.hi, -v.lo, v.even > 1e-1f);
    SWAP(v.s0, v.s3);
    TWICE(hash += ((union { float f; uint u; }){.f = dot(v, v) * M_PI_F}).u);

    switch ((Colour)(id & 7)) {
    case RED:
    case GREEN: hash >>= 1; __attribute__((fallthrough));
    case BLUE: { int hash = 3; cell.range.high += hash; break; }
    default: ;
    }
    if (id > 5) again: hash++;
    else if (id & 1 && !(id & 2)) hash = id ? ~hash : (hash, 1);
    if (hash % 4 == 1) goto again;
    while (cell.bytes[0]-- > 9) hash -= cell.range.high - (cell.range.low - 2);
    out[id] = hash + as_uint(v.x) + convert_uint_sat_rte(v.y);
}
