#define K 3

float relu(float v) { return v > 0.0f ? v : 0.0f; }

// One layer of a convolutional network, without padding.
__kernel void conv_layer(__global const float *in, __global const float *weights, __global const float *bias,
                         __global float *out, int batch, int in_channels, int out_channels, int size)
{
    int out_size = size - K + 1;
    int index = get_global_id(0);
    if (index >= batch * out_channels * out_size * out_size) return;

    int x = index % out_size;
    int y = (index / out_size) % out_size;
    int oc = (index / (out_size * out_size)) % out_channels;
    int b = index / (out_size * out_size * out_channels);

    float v = bias[oc];
    for (int ic = 0; ic < in_channels; ic++)
        for (int ky = 0; ky < K; ky++)
            for (int kx = 0; kx < K; kx++)
                v += in[((b * in_channels + ic) * size + y + ky) * size + x + kx]
                   * weights[((oc * in_channels + ic) * K + ky) * K + kx];
    out[index] = relu(v);
}
