// Boost.Compute: transform, sort and scan a vector.
#include "common.hpp"

#include <boost/compute.hpp>

namespace compute = boost::compute;

int main() {
    using compute::lambda::_1;
    for (int round = 0; round < 3; round++) {
        std::vector<float> host = random_floats(1 << 20);
        compute::vector<float> values(host.begin(), host.end()), sums(host.size());
        compute::transform(values.begin(), values.end(), values.begin(), _1 * _1 + 1.0f);
        compute::transform(values.begin(), values.end(), values.begin(), compute::log<float>());
        compute::sort(values.begin(), values.end());
        compute::inclusive_scan(values.begin(), values.end(), sums.begin());
        compute::copy(sums.begin(), sums.end(), host.begin());
        print_digest(host);
    }
}
