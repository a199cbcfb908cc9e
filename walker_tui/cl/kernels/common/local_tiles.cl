// A GPU's matrix product. A work-group takes a square of the result, GROUP_TILE a side, and shares
// tiles of both factors in local memory. Each work-item keeps ITEM_TILE by ITEM_TILE of the sums,
// GROUP_SIDE apart.

#if GROUP_SIZE > 1
INLINE int tile_row(int top, int r) { return top + LOCAL_ID / GROUP_SIDE + r * GROUP_SIDE; }
INLINE int tile_column(int left, int c) { return left + LOCAL_ID % GROUP_SIDE + c * GROUP_SIDE; }

// Columns `start` onwards of rows `first` onwards, with zeros past the matrix's edges.
INLINE void load_tile(Strided matrix, int first, int rows, int start, int columns,
                      __local float (*tile)[GROUP_TILE + 1]) {
    FOR_GROUP(i, TILE_DEPTH * GROUP_TILE) {
        // Neighbouring work-items read neighbouring addresses, whichever way the matrix lies.
        int column = matrix.column_step == 1 ? i % TILE_DEPTH : i / GROUP_TILE;
        int row = matrix.column_step == 1 ? i / TILE_DEPTH : i % GROUP_TILE;
        size_t at = (size_t)(first + row) * matrix.row_step
                    + (size_t)(start + column) * matrix.column_step;
        tile[column][row] = first + row < rows && start + column < columns ? matrix.at[at] : 0.0f;
    }
}

// The square at (top, left) of a[rows][depth] * b[depth][columns].
INLINE void multiply_group_tile(Strided a, Strided b, int rows, int depth, int columns, int top,
                                int left, __local Shared *shared,
                                float sums[ITEM_TILE][ITEM_TILE]) {
    UNROLL for (int i = 0; i < ITEM_TILE * ITEM_TILE; i++)
        sums[i / ITEM_TILE][i % ITEM_TILE] = 0.0f;
    for (int start = 0; start < depth; start += TILE_DEPTH) {
        group_barrier();
        load_tile(a, top, rows, start, depth, shared->tiles[0]);
        load_tile(transposed(b), left, columns, start, depth, shared->tiles[1]);
        group_barrier();
        for (int k = 0; k < TILE_DEPTH; k++)
            UNROLL for (int r = 0; r < ITEM_TILE; r++)
                UNROLL for (int c = 0; c < ITEM_TILE; c++)
                    sums[r][c] += shared->tiles[0][k][tile_row(0, r)]
                                  * shared->tiles[1][k][tile_column(0, c)];
    }
}
#endif
