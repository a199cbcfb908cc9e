// out[rows][columns] = activation(a[rows][depth] * b[depth][columns] + bias), a square to a crew.

CREW_KERNEL void product(__global const float *a, int row_step, int depth_step,
                         __global const float *b, __global const float *bias, __global float *out,
                         int rows, int depth, int columns, int activation) {
    __local Shared shared;
    int bands = (rows + SQUARE - 1) / SQUARE;
    int top = CREW_NUMBER % bands * SQUARE, left = CREW_NUMBER / bands * SQUARE;
    float sums[REACH][REACH];
    multiply_square((Strided){a, row_step, depth_step}, (Strided){b, columns, 1}, rows, depth,
                    columns, top, left, &shared, sums);
    UNROLL for (int r = 0; r < REACH; r++)
        UNROLL for (int c = 0; c < REACH; c++) {
            int row = square_row(top, r), column = square_column(left, c);
            if (row < rows && column < columns)
                out[(size_t)row * columns + column]
                    = activate(activation, sums[r][c] + (bias ? bias[column] : 0.0f));
        }
}
