// clFFT: transform an image forth and back.
#include "common.hpp"

#include <clFFT.h>

int main() {
    Device device;
    clfftSetupData setup;
    check(clfftInitSetupData(&setup));
    check(clfftSetup(&setup));
    size_t sides[] = {1024, 1024}, count = 2 * sides[0] * sides[1];
    cl_mem image = device.upload(random_floats(count));
    clfftPlanHandle plan;
    check(clfftCreateDefaultPlan(&plan, device.context, CLFFT_2D, sides));
    check(clfftBakePlan(plan, 1, &device.queue, nullptr, nullptr));
    for (int round = 0; round < 15; round++) {
        for (clfftDirection direction : {CLFFT_FORWARD, CLFFT_BACKWARD}) {
            check(clfftEnqueueTransform(plan, direction, 1, &device.queue, 0, nullptr, nullptr, &image, nullptr, nullptr));
        }
    }
    print_digest(device.download(image, count));
    check(clfftDestroyPlan(&plan));
    check(clfftTeardown());
}
