// The kernels that clpace runs beside the user's.

// Bijective, so a change to one word always changes a sum of mixed words.
uint mix_bits(uint x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return x ^ (x >> 16);
}

// Adds a digest of the bytes from `first` up to `end` to the SUMS words at `slot`.
__kernel void digest(__global const uint *words, ulong first, ulong end, __global uint *sums, uint slot) {
    const ulong first_word = first / 4, end_word = (end + 3) / 4;
    uint a = 0, b = 0;
    for (ulong at = first_word + get_global_id(0); at < end_word; at += get_global_size(0)) {
        uint word = words[at];
        if (at == first_word) word &= ~0u << (8 * (uint)(first % 4));
        if (at == end_word - 1) word &= ~0u >> (8 * (uint)(4 * end_word - end));
        const uint mixed = mix_bits(word + 0x9e3779b9u * (uint)(at - first_word));
        a += mixed;
        b += mix_bits(mixed ^ (uint)(at - first_word));
    }
    __global uint *own = sums + slot * SUMS + 2 * (get_global_id(0) % (SUMS / 2));
    atomic_add(own, a);
    atomic_add(own + 1, b);
}

// Reads a buffer of zeros through every cache. Writing would leave dirty lines for the next kernel to flush.
__kernel void evict(__global uint4 *zeros) {
    const uint4 seen = zeros[get_global_id(0)];
    if (seen.x | seen.y | seen.z | seen.w) zeros[0] = seen;
}
