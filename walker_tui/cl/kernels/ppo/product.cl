// The one matrix product behind every layer, forward and backward:
//
//   out[rows][columns] = finish(a[rows][depth] * b[depth][columns])
//
// On a CPU it works in register tiles of TILE_ROWS rows by TILE_VECTORS vectors of columns, so
// sizes must be whole tiles. On a GPU a crew works through it a square at a time.

typedef enum {
    ACTIVATE,  // add the bias row in `extra`, then tanh or ReLU
    DEACTIVATE,  // multiply by the activation's slope at the outputs in `extra`
    ACCUMULATE,  // add to what is there
    STORE,
} Finish;

INLINE void finish_one(Finish finish, real sum, __global float *out, __global const float *extra,
                       int at) {
    __global real *to = (__global real *)out + at;
    if (finish == ACTIVATE) sum = activate(ACTIVATION, sum);
    if (finish == DEACTIVATE)
        sum = slope_before(ACTIVATION, ((__global const real *)extra)[at], sum);
    *to = finish == ACCUMULATE ? *to + sum : sum;
}

#if CREW == 1
// A narrow strip of a wide `b` does not stay in the nearest cache, so there taller tiles get more
// from each read of it. They come in pairs, which leave a whole number of plain tiles.
#define TALL_ROWS 6
#define WANTS_TALL_TILES(columns) (TILE_VECTORS * LANES <= 16 && (columns) >= 128)

INLINE void multiply_tile(Strided a, __global const float *b, __global float *out, int row,
                          int height, int depth, int column, int vectors, Finish finish,
                          __global const float *extra) {
    real tile[TALL_ROWS][TILE_VECTORS];
    UNROLL for (int r = 0; r < TALL_ROWS; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++)
            tile[r][v] = finish == ACTIVATE ? ((__global const real *)extra)[column + v]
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
                finish_one(finish, tile[r][v], out, extra, (row + r) * vectors + column + v);
}

INLINE void multiply(Strided a, __global const float *b, __global float *out, int rows, int depth,
                     int columns, Finish finish, __global const float *extra,
                     __local Shared *shared) {
    int vectors = columns / LANES;
    int in_tall_tiles = WANTS_TALL_TILES(columns) ? rows - rows % (2 * TALL_ROWS) : 0;
    for (int column = 0; column < vectors; column += TILE_VECTORS) {
        for (int row = 0; row < in_tall_tiles; row += TALL_ROWS)
            multiply_tile(a, b, out, row, TALL_ROWS, depth, column, vectors, finish, extra);
        for (int row = in_tall_tiles; row < rows; row += TILE_ROWS)
            multiply_tile(a, b, out, row, TILE_ROWS, depth, column, vectors, finish, extra);
    }
}

#else
// The crew meets before it reads the factors, and again when the result is whole.
CREW_FUNCTION void multiply(Strided a, __global const float *b, __global float *out, int rows,
                            int depth, int columns, Finish finish, __global const float *extra,
                            __local Shared *shared) {
    int bands = (rows + SQUARE - 1) / SQUARE, squares = bands * ((columns + SQUARE - 1) / SQUARE);
    for (int square = 0; square < squares; square++) {
        int top = square % bands * SQUARE, left = square / bands * SQUARE;
        float sums[REACH][REACH];
        multiply_square(a, (Strided){b, columns, 1}, rows, depth, columns, top, left, shared, sums);
        UNROLL for (int r = 0; r < REACH; r++)
            UNROLL for (int c = 0; c < REACH; c++) {
                int row = square_row(top, r), column = square_column(left, c);
                if (row < rows && column < columns)
                    finish_one(finish, sums[r][c] + (finish == ACTIVATE ? extra[column] : 0.0f),
                               out, extra, row * columns + column);
            }
    }
    meet();
}
#endif
