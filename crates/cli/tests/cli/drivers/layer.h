// The rest of a layer that puts `own_call` in the slot `SLOT`, and keeps the driver's function in `real`.

// A loader asks only for the version of the layers' interface.
cl_int clGetLayerInfo(cl_uint name, size_t size, cl_uint *value, size_t *needed)
{
    if (name != 0x4240) return CL_INVALID_VALUE;
    if (value) *value = 100;
    if (needed) *needed = sizeof *value;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, void *const *below, cl_uint *own_count, void ***own)
{
    static void *table[512];
    real = below[SLOT];
    table[SLOT] = own_call;
    *own_count = count;
    *own = table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, void *const *below, cl_uint *own_count, void ***own, const void *properties)
{
    return clInitLayer(count, below, own_count, own);
}

cl_int clDeinitLayer(void) { return CL_SUCCESS; }
