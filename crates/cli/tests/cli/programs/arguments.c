// One launch with every kind of argument that a capture takes. Writes its output to stdout.
#include "common.h"

int main(void)
{
    start("k.cl");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    unsigned char pixels[16 * 4 * 4];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = i * 7;
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                                 &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, 4}, pixels, NULL);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    cl_mem out = filled(64, 1, 0);
    cl_mem part = clCreateSubBuffer(filled(2048, 1, 0), 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){4096, 258}, NULL);
    struct { float gain; unsigned long big; float limit; } settings = {0.1f, -1, 1.0f / 0.0f};
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    SET(kernel, 0, out); SET(kernel, 1, part); SET(kernel, 2, part); SET(kernel, 3, image); SET(kernel, 4, sampler);
    SET(kernel, 5, settings);
    OK(clSetKernelArg(kernel, 6, 32, NULL));
    float result[64];
    for (int i = 0; i < 2; i++)
        OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){16, 4}, (size_t[]){8, 1}, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));
    for (int i = 0; i < 64; i++)
        printf("%.9g\n", result[i]);
}
