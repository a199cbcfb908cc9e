// out[rows][columns] = activation(a[rows][depth] * b[depth][columns] + bias), for any sizes.
// A group of SIDE by SIDE work-items takes a square of `out`, and shares slabs of both factors
// in local memory. Each work-item keeps REACH by REACH of the sums, SIDE apart.

#define SQUARE (SIDE * REACH)
#define SLAB 16  // of the depth

__kernel __attribute__((reqd_work_group_size(SIDE * SIDE, 1, 1)))
void product(__global const float *a, int row_step, int depth_step, __global const float *b,
             __global const float *bias, __global float *out, int rows, int depth, int columns,
             int activation) {
    __local float a_slab[SLAB][SQUARE + 1], b_slab[SLAB][SQUARE];  // + 1 spreads the banks
    int bands = (rows + SQUARE - 1) / SQUARE, item = get_local_id(0);
    int top = get_group_id(0) % bands * SQUARE, left = get_group_id(0) / bands * SQUARE;
    int down = item / SIDE, across = item % SIDE;

    float sums[REACH][REACH] = {{0.0f}};
    for (int start = 0; start < depth; start += SLAB) {
        for (int i = item; i < SLAB * SQUARE; i += SIDE * SIDE) {
            // Neighbouring work-items read neighbouring addresses, whichever way `a` lies.
            int k = depth_step == 1 ? i % SLAB : i / SQUARE;
            int row = depth_step == 1 ? i / SLAB : i % SQUARE;
            a_slab[k][row] = top + row < rows && start + k < depth
                ? a[(size_t)(top + row) * row_step + (size_t)(start + k) * depth_step] : 0.0f;
            int level = start + i / SQUARE, column = left + i % SQUARE;
            b_slab[i / SQUARE][i % SQUARE]
                = level < depth && column < columns ? b[(size_t)level * columns + column] : 0.0f;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < SLAB; k++)
            UNROLL for (int r = 0; r < REACH; r++)
                UNROLL for (int c = 0; c < REACH; c++)
                    sums[r][c] += a_slab[k][down + r * SIDE] * b_slab[k][across + c * SIDE];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLL for (int r = 0; r < REACH; r++)
        UNROLL for (int c = 0; c < REACH; c++) {
            int row = top + down + r * SIDE, column = left + across + c * SIDE;
            if (row < rows && column < columns)
                out[(size_t)row * columns + column]
                    = activate(activation, sums[r][c] + (bias ? bias[column] : 0.0f));
        }
}
