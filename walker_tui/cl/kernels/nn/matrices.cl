// What forward and backward passes do with a matrix, besides multiplying.

#define BATCH_BLOCKS (BATCH / LANES)

// One feature of one block of samples, in an array of [feature][sample].
INLINE __global real *lanes_at(__global float *features, int feature, int block) {
    return (__global real *)(features + feature * BATCH) + block;
}

// Of a part of a larger array, whose rows are `step` apart.
INLINE void transpose_part(__global const float *matrix, int step, int rows, int columns,
                           __global float *out, int out_step) {
    FOR_GROUP(square, rows / LANES * (columns / LANES)) {
        int row = square % (rows / LANES) * LANES, column = square / (rows / LANES) * LANES;
        transpose_block(matrix + row * step + column, step, out + column * out_step + row, out_step);
    }
}

INLINE void transpose_matrix(__global const float *matrix, int rows, int columns,
                             __global float *out) {
    transpose_part(matrix, columns, rows, columns, out, rows);
}

// Of a matrix of [sample][column].
INLINE void add_rows(__global const float *matrix, int columns, __global float *total) {
    int vectors = columns / LANES;
    FOR_GROUP(v, vectors) {
        real sums[2] = {0.0f, 0.0f};
        UNROLL for (int row = 0; row < BATCH; row++)
            sums[row & 1] += ((__global const real *)matrix)[row * vectors + v];
        vectors_at(total)[v] += sums[0] + sums[1];
    }
}
