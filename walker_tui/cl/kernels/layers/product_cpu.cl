// out[rows][columns] = activation(a[rows][depth] * b[depth][columns] + bias), for any sizes, with
// `b` in panels. A work-item takes TASK_ROWS rows and one panel, a register tile at a time.

#define TILE_ROWS 6

KERNEL void product(__global const float *a, int row_step, int depth_step, __global const real *b,
                    __global const float *bias, __global float *out, int rows, int depth,
                    int columns, int activation) {
    int panels = (columns + TASK_COLUMNS - 1) / TASK_COLUMNS, panel = get_global_id(0) % panels;
    int top = get_global_id(0) / panels * TASK_ROWS, left = panel * TASK_COLUMNS;
    real offsets[PANEL_VECTORS];
    UNROLL for (int v = 0; v < PANEL_VECTORS; v++)
        offsets[v] = load_some(bias + left + v * LANES, bias ? columns - left - v * LANES : 0);

    for (int row = top; row < min(top + TASK_ROWS, rows); row += TILE_ROWS) {
        real tile[TILE_ROWS][PANEL_VECTORS];
        __global const float *factors[TILE_ROWS];
        UNROLL for (int r = 0; r < TILE_ROWS; r++) {
            factors[r] = a + (size_t)min(row + r, rows - 1) * row_step;
            UNROLL for (int v = 0; v < PANEL_VECTORS; v++) tile[r][v] = offsets[v];
        }
        __global const real *right = b + in_panels(depth, 0, panel * PANEL_VECTORS);
        size_t at = 0;
        _Pragma("unroll 4")
        for (int k = 0; k < depth; k++, at += depth_step, right += PANEL_VECTORS)
            UNROLL for (int r = 0; r < TILE_ROWS; r++)
                UNROLL for (int v = 0; v < PANEL_VECTORS; v++)
                    tile[r][v] += factors[r][at] * right[v];
        UNROLL for (int r = 0; r < TILE_ROWS; r++)
            UNROLL for (int v = 0; v < PANEL_VECTORS; v++) {
                int column = left + v * LANES;
                if (row + r < rows)
                    store_some(activate(activation, tile[r][v]),
                               out + (size_t)(row + r) * columns + column, columns - column);
            }
    }
}
