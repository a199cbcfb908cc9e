// product.cl's product for an `a` that may be mostly zeros, as it is in a network of ReLUs.
//
// A CPU can skip those. It takes a block of `a` at a time, and marks each row's nonzeros in a bit
// mask. Only they multiply their row of `b`. Every multiply-add then needs its own read of `b`,
// so a strip of that is first copied to where it stays in the nearest cache.

#if GROUP_SIZE == 1
#define MASK_BITS 64
#define BAND_ROWS 256  // that share one copy of a strip
// A row's sums need about eight registers, or each would wait for its own last multiply-add.
#define STRIP_COLUMNS (HAS_NARROW_TILES ? 64 : 128)
#define STRIP_VECTORS (STRIP_COLUMNS / LANES)
// The share of nonzeros above which register tiles are quicker.
#define SPARSE_UP_TO (HAS_NARROW_TILES ? 0.7f : 0.45f)

INLINE bits nonzero_lanes(__global const float *numbers, bits marks) {
    return load_lanes(numbers) != 0.0f ? marks : 0;
}

// Judged from every seventh vector, which reaches all columns at the usual widths.
INLINE bool is_sparse(__global const float *numbers, int count) {
    bits nonzeros = 0;
    for (int i = 0; i < count; i += 7 * LANES) nonzeros += nonzero_lanes(numbers + i, 7);
    return sum_lanes(to_real(nonzeros)) <= SPARSE_UP_TO * count;
}

// Bit k of `masks[row]` says that a[row][k] is not zero.
INLINE void mark_nonzeros(Strided a, int rows, int depth, ulong *masks) {
    bool is_transposed = a.row_step == 1;  // so a vector holds several rows
    for (int row = 0; row < rows; row += is_transposed ? LANES : 1) {
        __global const float *numbers = a.at + row * a.row_step;
        bits low = 0, high = 0;
        UNROLL for (int k = 0; k < MASK_BITS; k += is_transposed ? 1 : LANES) {
            if (k >= depth) break;
            bits places = is_transposed ? (bits)k : k + as_bits(load_lanes(LANE_NUMBERS));
            bits marks = nonzero_lanes(numbers + k * a.column_step, (bits)1 << places % 32);
            if (k < 32) low |= marks;
            else high |= marks;
        }
        if (is_transposed) store_lanes(upsample(high, low), masks + row);
        else masks[row] = upsample(or_lanes(high), or_lanes(low));
    }
}

INLINE void add_marked_rows(ulong marks, __global const float *factors, int step,
                            real strip[MASK_BITS][STRIP_VECTORS], real *sums) {
    for (; marks; marks &= marks - 1) {
        ulong k = popcount(~marks & (marks - 1));  // the lowest bit: OpenCL 1.2 has no `ctz`
        UNROLL for (int v = 0; v < STRIP_VECTORS; v++) sums[v] += factors[k * step] * strip[k][v];
    }
}

// From depth `first` on, for one block of `a`. Unfinished sums wait in `out`.
INLINE void multiply_block(Strided a, __global const float *b, __global float *out, int top,
                           int rows, int first, int depth, int columns, Epilogue epilogue,
                           __global const float *extra) {
    int height = min(rows - top, BAND_ROWS), count = min(depth - first, MASK_BITS);
    int vectors = columns / LANES;
    bool is_last = first + count == depth;
    bool starts_from_out = first > 0 || epilogue == ACCUMULATE || epilogue == RESIDUAL_BACKWARD;
    Epilogue remainder = epilogue == ACCUMULATE          ? STORE
                         : epilogue == RESIDUAL_BACKWARD ? ACTIVATION_BACKWARD
                                                         : epilogue;
    ulong masks[BAND_ROWS];
    real strip[MASK_BITS][STRIP_VECTORS];
    a.at += top * a.row_step + first * a.column_step;
    mark_nonzeros(a, height, count, masks);

    for (int column = 0; column < vectors; column += STRIP_VECTORS) {
        for (int k = 0; k < count; k++)
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                strip[k][v] = ((__global const real *)b)[(first + k) * vectors + column + v];
        for (int row = 0; row < height; row++) {
            int at = (top + row) * vectors + column;
            real sums[STRIP_VECTORS];
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                sums[v] = starts_from_out       ? vectors_at(out)[at + v]
                          : adds_bias(epilogue) ? ((__global const real *)extra)[column + v]
                                                : (real)0.0f;
            add_marked_rows(masks[row], a.at + row * a.row_step, a.column_step, strip, sums);
            UNROLL for (int v = 0; v < STRIP_VECTORS; v++)
                apply_epilogue(is_last ? remainder : STORE, sums[v], out, extra, at + v);
        }
    }
}
#endif

// `a` is a whole array, in either order, and its contiguous side is whole vectors.
INLINE void multiply_skipping_zeros(Strided a, __global const float *b, __global float *out,
                                    int rows, int depth, int columns, Epilogue epilogue,
                                    __global const float *extra, __local Shared *shared) {
#if GROUP_SIZE == 1
    // Fewer columns do not repay the masks.
    bool is_large = columns >= 256 && columns % STRIP_COLUMNS == 0 && min(rows, depth) >= MASK_BITS;
    if (ACTIVATION == RELU && is_large && is_sparse(a.at, rows * depth)) {
        for (int top = 0; top < rows; top += BAND_ROWS)
            for (int first = 0; first < depth; first += MASK_BITS)
                multiply_block(a, b, out, top, rows, first, depth, columns, epilogue, extra);
        return;
    }
#endif
    multiply(a, b, out, rows, depth, columns, epilogue, extra, shared);
}
