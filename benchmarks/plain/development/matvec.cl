// y = matrix * x, with one work-item for each row.
kernel void matvec(global const float *matrix, global const float *x, global float *y, uint cols)
{
    size_t r = get_global_id(0);
    global const float *row = matrix + r * cols;

    float total = 0.0f;
    for (uint c = 0; c < cols; c++)
        total += row[c] * x[c];
    y[r] = total;
}
