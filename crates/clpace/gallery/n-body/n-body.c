// The n-body kernel in C. A body is four floats: x, y, z and its mass.

#include <math.h>

void plain(const float *bodies, float *acceleration, int n, float gravity, float softening)
{
    for (int i = 0; i < n; i++) {
        float ax = 0.0f, ay = 0.0f, az = 0.0f;
        for (int j = 0; j < n; j++) {
            float dx = bodies[4 * j] - bodies[4 * i];
            float dy = bodies[4 * j + 1] - bodies[4 * i + 1];
            float dz = bodies[4 * j + 2] - bodies[4 * i + 2];
            float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + softening);
            float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        acceleration[4 * i] = gravity * ax;
        acceleration[4 * i + 1] = gravity * ay;
        acceleration[4 * i + 2] = gravity * az;
        acceleration[4 * i + 3] = 0.0f;
    }
}

#ifdef __AVX512F__
#include <immintrin.h>

enum { LANES = 16 };
typedef __m512 vector;

// The hardware's estimate and one Newton step. gcc 12 finds this itself only for narrower vectors.
static inline vector inverse_sqrt(vector x)
{
    vector guess = _mm512_rsqrt14_ps(x);
    return guess * (1.5f - 0.5f * x * guess * guess);
}
#else
enum { LANES = 8 };
typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

static inline vector inverse_sqrt(vector x)
{
    #pragma omp simd
    for (int l = 0; l < LANES; l++)
        x[l] = 1.0f / sqrtf(x[l]);
    return x;
}
#endif

// Two vectors of bodies are in flight, so that one's long chain of arithmetic overlaps the other's.
enum { VECTORS = 2, BODIES = VECTORS * LANES };

// Each SIMD lane has a body of its own, and the other body is broadcast to all of them. The inner
// loop then needs no shuffles and no sum across lanes.
void fast(const float *bodies, float *acceleration, int n, float gravity, float softening)
{
    #pragma omp parallel for schedule(dynamic)
    for (int first = 0; first < n; first += BODIES) {
        vector x[VECTORS] = {0}, y[VECTORS] = {0}, z[VECTORS] = {0};
        vector ax[VECTORS] = {0}, ay[VECTORS] = {0}, az[VECTORS] = {0};
        for (int b = 0; b < BODIES && first + b < n; b++) {
            const float *body = bodies + 4 * (first + b);
            x[b / LANES][b % LANES] = body[0];
            y[b / LANES][b % LANES] = body[1];
            z[b / LANES][b % LANES] = body[2];
        }

        for (int j = 0; j < n; j++) {
            const float *other = bodies + 4 * j;
            for (int v = 0; v < VECTORS; v++) {
                vector dx = other[0] - x[v], dy = other[1] - y[v], dz = other[2] - z[v];
                vector inverse = inverse_sqrt(softening + dx * dx + dy * dy + dz * dz);
                vector pull = (other[3] * inverse) * (inverse * inverse);
                ax[v] += dx * pull;
                ay[v] += dy * pull;
                az[v] += dz * pull;
            }
        }

        for (int b = 0; b < BODIES && first + b < n; b++) {
            float *out = acceleration + 4 * (first + b);
            out[0] = gravity * ax[b / LANES][b % LANES];
            out[1] = gravity * ay[b / LANES][b % LANES];
            out[2] = gravity * az[b / LANES][b % LANES];
            out[3] = 0.0f;
        }
    }
}
