// out[rows][columns] = activation(a[rows][depth] * b[depth][columns] + bias), for any sizes.
// A work-item takes TASK_ROWS by TASK_COLUMNS of `out`, a register tile at a time.
//
// Lanes past the last column read whatever lies there. They are never stored, and lanes do not mix.

#define TILE_ROWS 6
#define TILE_VECTORS (TASK_COLUMNS / LANES)

INLINE void store_some(real values, __global float *to, int count) {
    if (count >= LANES) {
        store_lanes(values, to);
        return;
    }
    float each[LANES];
    store_lanes(values, each);
    for (int lane = 0; lane < count; lane++) to[lane] = each[lane];
}

KERNEL void product(__global const float *a, int row_step, int depth_step, __global const float *b,
                    __global const float *bias, __global float *out, int rows, int depth,
                    int columns, int activation) {
    int bands = (rows + TASK_ROWS - 1) / TASK_ROWS;
    int top = get_global_id(0) % bands * TASK_ROWS, left = get_global_id(0) / bands * TASK_COLUMNS;

    for (int row = top; row < min(top + TASK_ROWS, rows); row += TILE_ROWS) {
        real tile[TILE_ROWS][TILE_VECTORS];
        __global const float *factors[TILE_ROWS];
        UNROLL for (int r = 0; r < TILE_ROWS; r++) {
            factors[r] = a + (size_t)min(row + r, rows - 1) * row_step;
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                tile[r][v] = bias ? load_lanes(bias + left + v * LANES) : (real)0.0f;
        }
        __global const float *right = b + left;
        for (size_t k = 0, end = (size_t)depth * depth_step; k < end; k += depth_step) {
            UNROLL for (int r = 0; r < TILE_ROWS; r++)
                UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                    tile[r][v] += factors[r][k] * load_lanes(right + v * LANES);
            right += columns;
        }
        UNROLL for (int r = 0; r < TILE_ROWS; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                int column = left + v * LANES;
                if (row + r < rows)
                    store_some(activate(activation, tile[r][v]),
                               out + (size_t)(row + r) * columns + column, columns - column);
            }
    }
}
