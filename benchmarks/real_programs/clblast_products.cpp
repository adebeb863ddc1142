// CLBlast: products of matrices and vectors.
#include "common.hpp"

#include <clblast.h>

int main() {
    using namespace clblast;
    Device device;
    const size_t n = 512;
    const Layout rows = Layout::kRowMajor;
    const Transpose plain = Transpose::kNo;
    cl_mem a = device.upload(random_floats(n * n)), b = device.upload(random_floats(n * n));
    cl_mem c = device.upload(random_floats(n * n));
    cl_mem x = device.upload(random_floats(n)), y = device.upload(random_floats(n));
    for (int round = 0; round < 8; round++) {
        check(int(Gemm(rows, plain, plain, n, n, n, 1.0f, a, 0, n, b, 0, n, 0.5f, c, 0, n, &device.queue)));
        check(int(Gemv(rows, plain, n, n, 1.0f, c, 0, n, x, 0, 1, 0.0f, y, 0, 1, &device.queue)));
        check(int(Axpy(n, 0.001f, y, 0, 1, x, 0, 1, &device.queue)));
    }
    print_digest(device.download(c, n * n));
    print_digest(device.download(x, n));
}
