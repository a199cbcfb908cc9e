// out[rows][columns] = activation(a[rows][depth] * b[depth][columns] + bias), with `b` in panels.
// A work-group takes one square of `out`.

GROUP_KERNEL void product(__global const float *a, int row_step, int depth_step,
                          __global const float *b, __global const float *bias, __global float *out,
                          int rows, int depth, int columns, int activation) {
    __local Shared shared;
    int bands = (rows + GROUP_TILE - 1) / GROUP_TILE;
    int top = GROUP_ID % bands * GROUP_TILE, left = GROUP_ID / bands * GROUP_TILE;
    float sums[ITEM_TILE][ITEM_TILE];
    Strided panel = {b + in_panels(depth, 0, left), GROUP_TILE, 1};
    multiply_group_tile((Strided){a, row_step, depth_step}, panel, rows, depth, GROUP_TILE, top, 0,
                        &shared, sums);
    UNROLL for (int r = 0; r < ITEM_TILE; r++)
        UNROLL for (int c = 0; c < ITEM_TILE; c++) {
            int row = tile_row(top, r), column = tile_column(left, c);
            if (row < rows && column < columns)
                out[(size_t)row * columns + column]
                    = activate(activation, sums[r][c] + (bias ? bias[column] : 0.0f));
        }
}
