// A product's right factor is packed into panels, [panel][depth][TASK_COLUMNS], with zeros past its
// last column. A task then reads one panel in order, and it stays in the nearest cache.

#define PANEL_VECTORS (TASK_COLUMNS / LANES)

INLINE int padded_vectors(int columns) {
    return (columns + TASK_COLUMNS - 1) / TASK_COLUMNS * PANEL_VECTORS;
}

// Where row `k` of the factor has its vector number `v`.
INLINE size_t in_panels(int depth, int k, int v) {
    return ((size_t)(v / PANEL_VECTORS) * depth + k) * PANEL_VECTORS + v % PANEL_VECTORS;
}

// From matrix[depth][columns].
GROUP_KERNEL void pack(__global const float *matrix, int depth, int columns,
                       __global real *panels) {
    int vectors = padded_vectors(columns);
    FOR_ALL_GROUPS(k, depth)
        for (int v = 0; v < vectors; v++)
            panels[in_panels(depth, k, v)]
                = load_some(matrix + (size_t)k * columns + v * LANES, columns - v * LANES);
}

// From matrix[columns][depth], in squares of LANES a side, so that each cache line is fetched once.
GROUP_KERNEL void pack_transposed(__global const float *matrix, int depth, int columns,
                                  __global real *panels) {
    FOR_ALL_GROUPS(v, padded_vectors(columns))
        for (int first = 0; first < depth; first += LANES) {
            real square[LANES];
            UNROLL for (int i = 0; i < LANES; i++) {
                int column = v * LANES + i;
                square[i] = load_some(matrix + (size_t)column * depth + first,
                                      column < columns ? depth - first : 0);
            }
            transpose_lanes(square);
            UNROLL for (int i = 0; i < LANES; i++)
                if (first + i < depth) panels[in_panels(depth, first + i, v)] = square[i];
        }
}
