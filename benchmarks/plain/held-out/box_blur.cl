// Replaces each colour pixel by the mean of those around it.
__kernel void box_blur(__global const uchar4 *photo, __global uchar4 *blurred, int reach)
{
    int col = get_global_id(0);
    int row = get_global_id(1);
    int cols = get_global_size(0);
    int rows = get_global_size(1);

    float4 total = (float4)(0.0f);
    int count = 0;
    for (int r = row - reach; r <= row + reach; r++) {
        for (int c = col - reach; c <= col + reach; c++) {
            if (r < 0 || r >= rows || c < 0 || c >= cols)
                continue;
            total += convert_float4(photo[r * cols + c]);
            count++;
        }
    }
    blurred[row * cols + col] = convert_uchar4_sat_rte(total / count);
}
