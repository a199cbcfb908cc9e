// A layer's arrays may have any size, so the last vector of a row may be only partly inside it.

// The first `count` lanes, and zeros in the rest.
INLINE real load_some(__global const float *from, int count) {
    if (count >= LANES) return load_lanes(from);
    float each[LANES];
    for (int lane = 0; lane < LANES; lane++) each[lane] = lane < count ? from[lane] : 0.0f;
    return load_lanes(each);
}

INLINE void store_some(real values, __global float *to, int count) {
    if (count >= LANES) {
        store_lanes(values, to);
        return;
    }
    float each[LANES];
    store_lanes(values, each);
    for (int lane = 0; lane < count; lane++) to[lane] = each[lane];
}

INLINE int vectors_in(int count) { return (count + LANES - 1) / LANES; }
