// The work around a layer's products. Every buffer has a whole tile of slack after its end,
// so vectors may read past the last number, and write past it too.

INLINE int share_start(int share, int total) {
    return (long)total * share / (int)get_global_size(0);
}

// On a CPU a work-item takes a run of the items. On a GPU neighbours take neighbouring ones.
#if LANES == 1
#define FOR_OWN(i, total) for (int i = get_global_id(0); i < (total); i += get_global_size(0))
#else
#define FOR_OWN(i, total) \
    for (int i = share_start(get_global_id(0), total), \
             end = share_start(get_global_id(0) + 1, total); i < end; i++)
#endif

INLINE int vectors_in(int count) { return (count + LANES - 1) / LANES; }

KERNEL void apply_activation(__global real *values, int count, int activation) {
    FOR_OWN(v, vectors_in(count)) values[v] = activate(activation, values[v]);
}

KERNEL void undo_activation(__global real *slopes, __global const real *outputs, int count,
                            int activation) {
    FOR_OWN(v, vectors_in(count)) slopes[v] = slope_before(activation, outputs[v], slopes[v]);
}

KERNEL void sum_rows(__global const float *matrix, int rows, int columns, __global real *sums) {
    FOR_OWN(v, vectors_in(columns)) {
        real sum = 0.0f;
        for (int row = 0; row < rows; row++)
            sum += load_lanes(matrix + (size_t)row * columns + v * LANES);
        sums[v] = sum;
    }
}

// In squares of LANES a side, so that each cache line is fetched once.
KERNEL void transpose(__global const float *matrix, int rows, int columns, __global float *out) {
    FOR_OWN(square, vectors_in(rows) * vectors_in(columns)) {
        int top = square % vectors_in(rows) * LANES, left = square / vectors_in(rows) * LANES;
        for (int column = left; column < min(left + LANES, columns); column++)
            for (int row = top; row < min(top + LANES, rows); row++)
                out[(size_t)column * rows + row] = matrix[(size_t)row * columns + column];
    }
}
