// The one matrix product behind every layer, forward and backward:
//
//   out[rows][columns] = epilogue(a[rows][depth] * b[depth][columns])
//
// On a CPU it works in register tiles of TILE_ROWS rows by TILE_VECTORS vectors of columns, so
// sizes must be whole tiles. On a GPU a work-group works through it a square at a time.

typedef enum {
    ACTIVATE,  // add the bias row in `extra`, then the activation
    ACTIVATION_BACKWARD,  // multiply by the activation's derivative at the outputs in `extra`
    // The same two for a residual block. They first add the block's input, or the gradient at its
    // output, which lies in `out`.
    RESIDUAL_ACTIVATE,
    RESIDUAL_BACKWARD,
    ACCUMULATE,  // add to what is there
    STORE,
} Epilogue;

INLINE bool adds_bias(Epilogue epilogue) {
    return IS_RESIDUAL && epilogue == RESIDUAL_ACTIVATE ? true : epilogue == ACTIVATE;
}

INLINE void apply_epilogue(Epilogue epilogue, real sum, __global float *out,
                           __global const float *extra, int at) {
    __global real *to = (__global real *)out + at;
    if (IS_RESIDUAL && epilogue == RESIDUAL_ACTIVATE)
        sum += to[-BLOCK_INPUT_BEFORE / LANES], epilogue = ACTIVATE;
    if (IS_RESIDUAL && epilogue == RESIDUAL_BACKWARD) sum += *to, epilogue = ACTIVATION_BACKWARD;
    // Where an activation needs its derivatives kept, they lie this far after its outputs.
    int kept = DERIVATIVES_AFTER / LANES;
    if (epilogue == ACTIVATE && kept) to[kept] = derivative_at(ACTIVATION, sum);
    if (epilogue == ACTIVATE) sum = activate(ACTIVATION, sum);
    if (epilogue == ACTIVATION_BACKWARD)
        sum = activation_gradient(ACTIVATION, ((__global const real *)extra)[at + kept], sum);
    *to = epilogue == ACCUMULATE ? *to + sum : sum;
}

#if GROUP_SIZE == 1
// A strip of a wide `b` does not stay in the nearest cache, so there taller tiles get more
// from each read of it. They come in pairs, which leave a whole number of plain tiles.
#define TALL_ROWS 6
#define HAS_NARROW_TILES (TILE_VECTORS * LANES <= 16)
#define TALL_FROM_COLUMNS (HAS_NARROW_TILES ? 128 : 256)

INLINE void multiply_tile(Strided a, __global const float *b, __global float *out, int row,
                          int height, int depth, int column, int vectors, Epilogue epilogue,
                          __global const float *extra) {
    real tile[TALL_ROWS][TILE_VECTORS];
    UNROLL for (int r = 0; r < TALL_ROWS; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++)
            tile[r][v] = adds_bias(epilogue) ? ((__global const real *)extra)[column + v]
                                             : (real)0.0f;

    __global const float *left = a.at + row * a.row_step;
    __global const real *right = (__global const real *)b + column;
    _Pragma("unroll 4")
    for (int k = 0; k < depth; k++, left += a.column_step, right += vectors)
        UNROLL for (int r = 0; r < TALL_ROWS; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                if (r < height) tile[r][v] += left[r * a.row_step] * right[v];

    UNROLL for (int r = 0; r < TALL_ROWS; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++)
            if (r < height)
                apply_epilogue(epilogue, tile[r][v], out, extra, (row + r) * vectors + column + v);
}

INLINE void multiply(Strided a, __global const float *b, __global float *out, int rows, int depth,
                     int columns, Epilogue epilogue, __global const float *extra,
                     __local Shared *shared) {
    int vectors = columns / LANES;
    int in_tall_tiles = columns >= TALL_FROM_COLUMNS ? rows - rows % (2 * TALL_ROWS) : 0;
    for (int column = 0; column < vectors; column += TILE_VECTORS) {
        for (int row = 0; row < in_tall_tiles; row += TALL_ROWS)
            multiply_tile(a, b, out, row, TALL_ROWS, depth, column, vectors, epilogue, extra);
        for (int row = in_tall_tiles; row < rows; row += TILE_ROWS)
            multiply_tile(a, b, out, row, TILE_ROWS, depth, column, vectors, epilogue, extra);
    }
}

#else
// It has a barrier before it reads the factors, and another when the result is complete.
GROUP_FUNCTION void multiply(Strided a, __global const float *b, __global float *out, int rows,
                             int depth, int columns, Epilogue epilogue, __global const float *extra,
                             __local Shared *shared) {
    int bands = (rows + GROUP_TILE - 1) / GROUP_TILE;
    int squares = bands * ((columns + GROUP_TILE - 1) / GROUP_TILE);
    for (int square = 0; square < squares; square++) {
        int top = square % bands * GROUP_TILE, left = square / bands * GROUP_TILE;
        float sums[ITEM_TILE][ITEM_TILE];
        multiply_group_tile(a, (Strided){b, columns, 1}, rows, depth, columns, top, left, shared,
                            sums);
        UNROLL for (int r = 0; r < ITEM_TILE; r++)
            UNROLL for (int c = 0; c < ITEM_TILE; c++) {
                int row = tile_row(top, r), column = tile_column(left, c);
                if (row >= rows || column >= columns) continue;
                float sum = sums[r][c] + (adds_bias(epilogue) ? extra[column] : 0.0f);
                apply_epilogue(epilogue, sum, out, extra, row * columns + column);
            }
    }
    group_barrier();
}
#endif
