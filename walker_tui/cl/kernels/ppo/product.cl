// The one matrix product behind every layer, forward and backward. It works in register
// tiles of TILE_ROWS rows by TILE_VECTORS vectors of columns, and applies a `Finish` to each
// tile before storing it.

typedef enum {
    ACTIVATE,  // add the bias row in `extra`, then tanh or ReLU
    DEACTIVATE,  // multiply by the activation's slope at the outputs in `extra`
    ACCUMULATE,  // add to what is there
} Finish;

// A matrix read one number at a time, so that a transposed one costs nothing.
typedef struct {
    __global const float *at;
    int row_step, column_step;
} Strided;

INLINE Strided transposed(Strided a) { return (Strided){a.at, a.column_step, a.row_step}; }

// out[rows][columns] = finish(a[rows][depth] * b[depth][columns])
INLINE void multiply(Strided a, __global const float *b, __global float *out, int rows, int depth,
                     int columns, Finish finish, __global const float *extra) {
    int vectors = columns / LANES;
    __global const real *b_vectors = (__global const real *)b;
    __global const real *extra_vectors = (__global const real *)extra;
    __global real *out_vectors = (__global real *)out;

    for (int column = 0; column < vectors; column += TILE_VECTORS)
        for (int row = 0; row < rows; row += TILE_ROWS) {
            real tile[TILE_ROWS][TILE_VECTORS];
            UNROLL for (int r = 0; r < TILE_ROWS; r++)
                UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                    tile[r][v] = finish == ACTIVATE ? extra_vectors[column + v] : (real)0.0f;

            __global const float *left = a.at + row * a.row_step;
            __global const real *right = b_vectors + column;
            _Pragma("unroll 4")
            for (int k = 0; k < depth; k++, left += a.column_step, right += vectors)
                UNROLL for (int r = 0; r < TILE_ROWS; r++)
                    UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                        tile[r][v] += left[r * a.row_step] * right[v];

            UNROLL for (int r = 0; r < TILE_ROWS; r++)
                UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                    int at = (row + r) * vectors + column + v;
                    real sum = tile[r][v];
                    if (finish == ACTIVATE) sum = activate(ACTIVATION, sum);
                    if (finish == DEACTIVATE) sum = slope_before(ACTIVATION, extra_vectors[at], sum);
                    if (finish == ACCUMULATE) sum += out_vectors[at];
                    out_vectors[at] = sum;
                }
        }
}
