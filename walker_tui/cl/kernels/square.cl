// A GPU's matrix product. A crew takes one SQUARE of the result, and shares slabs of both
// factors in local memory. Each member keeps REACH by REACH of the sums, SIDE apart.

#if CREW > 1
INLINE int square_row(int top, int r) { return top + MEMBER / SIDE + r * SIDE; }
INLINE int square_column(int left, int c) { return left + MEMBER % SIDE + c * SIDE; }

// Columns `start` onwards of rows `first` onwards, with zeros past the matrix's edges.
INLINE void load_slab(Strided matrix, int first, int rows, int start, int columns,
                      __local float (*slab)[SQUARE + 1]) {
    FOR_CREW(i, SLAB * SQUARE) {
        // Neighbouring members read neighbouring addresses, whichever way the matrix lies.
        int column = matrix.column_step == 1 ? i % SLAB : i / SQUARE;
        int row = matrix.column_step == 1 ? i / SLAB : i % SQUARE;
        size_t at = (size_t)(first + row) * matrix.row_step
                    + (size_t)(start + column) * matrix.column_step;
        slab[column][row] = first + row < rows && start + column < columns ? matrix.at[at] : 0.0f;
    }
}

// The square at (top, left) of a[rows][depth] * b[depth][columns].
INLINE void multiply_square(Strided a, Strided b, int rows, int depth, int columns, int top,
                            int left, __local Shared *shared, float sums[REACH][REACH]) {
    UNROLL for (int i = 0; i < REACH * REACH; i++) sums[i / REACH][i % REACH] = 0.0f;
    for (int start = 0; start < depth; start += SLAB) {
        meet();
        load_slab(a, top, rows, start, depth, shared->slabs[0]);
        load_slab(transposed(b), left, columns, start, depth, shared->slabs[1]);
        meet();
        for (int k = 0; k < SLAB; k++)
            UNROLL for (int r = 0; r < REACH; r++)
                UNROLL for (int c = 0; c < REACH; c++)
                    sums[r][c] += shared->slabs[0][k][square_row(0, r)]
                                  * shared->slabs[1][k][square_column(0, c)];
    }
}
#endif
