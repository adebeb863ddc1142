// ViennaCL: solve Poisson's equation on a grid by conjugate gradients.
#include "common.hpp"

#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/vector.hpp>

int main() {
    const unsigned side = 256, count = side * side;
    std::vector<std::map<unsigned, float>> rows(count);
    for (unsigned i = 0; i < count; i++) {
        rows[i][i] = 4;
        if (i % side > 0) rows[i][i - 1] = rows[i - 1][i] = -1;
        if (i >= side) rows[i][i - side] = rows[i - side][i] = -1;
    }
    std::vector<float> host = random_floats(count);
    viennacl::compressed_matrix<float> matrix(count, count);
    viennacl::vector<float> load(count);
    viennacl::copy(rows, matrix);
    viennacl::copy(host, load);
    viennacl::vector<float> solution = viennacl::linalg::solve(matrix, load, viennacl::linalg::cg_tag(1e-6, 300));
    viennacl::copy(solution, host);
    print_digest(host);
}
