// The work around a layer's products. Every buffer has a whole tile of slack after its end,
// so vectors may read past the last number, and write past it too.

INLINE int vectors_in(int count) { return (count + LANES - 1) / LANES; }

GROUP_KERNEL void activation_forward(__global real *values, int count, int activation) {
    FOR_ALL_GROUPS(v, vectors_in(count)) values[v] = activate(activation, values[v]);
}

GROUP_KERNEL void activation_backward(__global real *gradients, __global const real *outputs,
                                      int count, int activation) {
    FOR_ALL_GROUPS(v, vectors_in(count))
        gradients[v] = activation_gradient(activation, outputs[v], gradients[v]);
}

GROUP_KERNEL void sum_rows(__global const float *matrix, int rows, int columns,
                           __global real *sums) {
    FOR_ALL_GROUPS(v, vectors_in(columns)) {
        real sum = 0.0f;
        for (int row = 0; row < rows; row++)
            sum += load_lanes(matrix + (size_t)row * columns + v * LANES);
        sums[v] = sum;
    }
}

// In squares of LANES a side, so that each cache line is fetched once.
GROUP_KERNEL void transpose(__global const float *matrix, int rows, int columns,
                            __global float *out) {
    FOR_ALL_GROUPS(square, vectors_in(rows) * vectors_in(columns)) {
        int top = square % vectors_in(rows) * LANES, left = square / vectors_in(rows) * LANES;
        if (top + LANES <= rows && left + LANES <= columns)
            transpose_block(matrix + top * columns + left, columns, out + left * rows + top, rows);
        else
            for (int column = left; column < min(left + LANES, columns); column++)
                for (int row = top; row < min(top + LANES, rows); row++)
                    out[column * rows + row] = matrix[row * columns + column];
    }
}
