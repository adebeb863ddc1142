// rebuild PATH TEXT...: for each pair, writes TEXT to the header PATH and builds k.cl. Only then does it
// launch each build's `k(out)`, and print a digest of `out`.
#include "common.h"

int main(int count, char **words)
{
    cl_program programs[8];
    const size_t global = 1 << 20, local = 1;
    for (int nth = 0; nth < count / 2; nth++) {
        FILE *header = fopen(words[2 * nth + 1], "w");
        CHECK(header && fprintf(header, "#define VALUE %s\n", words[2 * nth + 2]) > 0 && !fclose(header));
        start("k.cl");
        programs[nth] = program;
    }
    for (int nth = 0; nth < count / 2; nth++) {
        OK(clGetProgramInfo(programs[nth], CL_PROGRAM_CONTEXT, sizeof context, &context, NULL));
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
        cl_kernel kernel = clCreateKernel(programs[nth], "k", NULL);
        cl_mem out = filled(global, 0, 0);
        SET(kernel, 0, out);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
        printf("%lx\n", digest(queue, out, global, NULL));
    }
}
