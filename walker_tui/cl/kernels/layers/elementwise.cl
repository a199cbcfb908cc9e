// The work around a layer's products. Every buffer has a whole tile of slack after its end,
// so vectors may read past the last number, and write past it too.

INLINE int vectors_in(int count) { return (count + LANES - 1) / LANES; }

CREW_KERNEL void apply_activation(__global real *values, int count, int activation) {
    FOR_ALL_CREWS(v, vectors_in(count)) values[v] = activate(activation, values[v]);
}

CREW_KERNEL void undo_activation(__global real *slopes, __global const real *outputs, int count,
                                 int activation) {
    FOR_ALL_CREWS(v, vectors_in(count))
        slopes[v] = slope_before(activation, outputs[v], slopes[v]);
}

CREW_KERNEL void sum_rows(__global const float *matrix, int rows, int columns,
                          __global real *sums) {
    FOR_ALL_CREWS(v, vectors_in(columns)) {
        real sum = 0.0f;
        for (int row = 0; row < rows; row++)
            sum += load_lanes(matrix + (size_t)row * columns + v * LANES);
        sums[v] = sum;
    }
}

// In squares of LANES a side, so that each cache line is fetched once.
CREW_KERNEL void transpose(__global const float *matrix, int rows, int columns,
                           __global float *out) {
    FOR_ALL_CREWS(square, vectors_in(rows) * vectors_in(columns)) {
        int top = square % vectors_in(rows) * LANES, left = square / vectors_in(rows) * LANES;
        if (top + LANES <= rows && left + LANES <= columns)
            flip_square(matrix + top * columns + left, columns, out + left * rows + top, rows);
        else
            for (int column = left; column < min(left + LANES, columns); column++)
                for (int row = top; row < min(top + LANES, rows); row++)
                    out[column * rows + row] = matrix[row * columns + column];
    }
}
