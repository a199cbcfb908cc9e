// One convolution of one picture, and its three gradients. Each is a matrix product in register
// tiles, which reads the windows where they lie. Vectors run along the filters.
//
//   input     [frame][row][column][channel], with any padding as a border of zeros
//   filters   [frame][row][run][filter], where a run is a window's row: its columns and channels
//   output    [row][column][filter], inside the border that the next layer wants
//
// cl/nn/convolution_plan.py fills in `Convolution`, and chooses the tiles.

// A tile is a rectangle of a grid, and some vectors at each of its points.
typedef struct {
    int top, left;  // the last tile of a row or a column moves back to end at the grid's edge
    int first_row, first_column;  // and leaves what lies before these to its neighbour
    int vector;
} Tile;

INLINE int tiles_along(int size, int side) { return (size + side - 1) / side; }

INLINE int tile_count(TileSize size, int rows, int columns, int vectors) {
    return tiles_along(rows, size.height) * tiles_along(columns, size.width)
           * (vectors / size.vectors);
}

INLINE Tile tile_at(TileSize size, int number, int rows, int columns, int vectors) {
    int strips = vectors / size.vectors, across = tiles_along(columns, size.width);
    int row = number / strips / across * size.height, column = number / strips % across * size.width;
    return (Tile){min(row, rows - size.height), min(column, columns - size.width), row, column,
                  number % strips * size.vectors};
}

#define FOR_TILE(size, point, v) \
    UNROLL for (int point = 0; point < MOST_TILE_POINTS; point++) \
        UNROLL for (int v = 0; v < MOST_TILE_VECTORS; v++) \
            if (point < size.height * size.width && v < size.vectors)

INLINE bool is_own_point(Tile tile, TileSize size, int point) {
    return tile.top + point / size.width >= tile.first_row
           && tile.left + point % size.width >= tile.first_column;
}

// How far a point lies from the grid's corner, in an array with these steps.
INLINE int point_at(Tile tile, TileSize size, int point, int row_step, int column_step) {
    return tile.top * row_step + tile.left * column_step
           + (point / size.width * row_step + point % size.width * column_step);
}

// Adds to each point's sums its own number times the vectors that all points share.
INLINE void add_products(real sums[MOST_TILE_POINTS][MOST_TILE_VECTORS], TileSize size,
                         __global const float *numbers, int row_step, int column_step,
                         __global const float *vectors) {
    FOR_TILE(size, point, v)
        sums[point][v] += numbers[point / size.width * row_step + point % size.width * column_step]
                          * ((__global const real *)vectors)[v];
}

// `block_input` is laid out as the output is, and is read only if the layer ends a residual block.
// Where the activation needs its derivatives kept, they lie `kept` numbers after the output.
INLINE void convolve(Convolution c, __global const float *input, __global const float *filters,
                     __global const float *bias, __global const float *block_input,
                     __global float *output, int kept) {
    TileSize size = c.forward_tile;
    int vectors = c.filters / LANES, down = c.stride * c.input_row, along = c.stride * c.channels;
    FOR_GROUP(number, tile_count(size, c.rows, c.columns, vectors)) {
        Tile tile = tile_at(size, number, c.rows, c.columns, vectors);
        real sums[MOST_TILE_POINTS][MOST_TILE_VECTORS];
        FOR_TILE(size, point, v) sums[point][v] = ((__global const real *)bias)[tile.vector + v];

        __global const float *corner = input + point_at(tile, size, 0, down, along);
        __global const float *weights = filters + tile.vector * LANES;
        NO_UNROLL for (int frame = 0; frame < c.frames; frame++)
            NO_UNROLL for (int row = 0; row < c.height; row++) {
                __global const float *run = corner + frame * c.input_frame + row * c.input_row;
                _Pragma("unroll 4")
                for (int i = 0; i < c.width * c.channels; i++, weights += c.filters)
                    add_products(sums, size, run + i, down, along, weights);
            }

        FOR_TILE(size, point, v) {
            int filter = (tile.vector + v) * LANES;
            int at = point_at(tile, size, point, c.output_row, c.filters) + filter;
            real sum = sums[point][v];
            if (c.ends_block) {
                int from = point_at(tile, size, point, c.block_row, c.filters) + filter;
                sum += *(__global const real *)(block_input + from);
            }
            if (kept) *vectors_at(output + kept + at) = derivative_at(ACTIVATION, sum);
            sum = activate(ACTIVATION, sum);
            // A sigmoid is not zero at zero, so the padding would begin to learn.
            if (ACTIVATION == SIGMOID)
                sum = where(filter + load_lanes(LANE_NUMBERS) < c.real_filters, sum, 0.0f);
            *vectors_at(output + at) = sum;
        }
    }
    group_barrier();
}

// Turns the gradient at the output into that before the activation, and adds to the bias's.
INLINE void convolution_activation_backward(Convolution c, __global const float *output,
                                            __global float *gradient,
                                            __global float *block_gradient,
                                            __global float *bias_gradient) {
    FOR_GROUP(v, c.filters / LANES) {
        real sum = 0.0f;
        for (int row = 0; row < c.rows; row++)
            for (int column = 0; column < c.columns; column++) {
                int along = column * c.filters + v * LANES, at = row * c.output_row + along;
                real own = activation_gradient(ACTIVATION, *(__global const real *)(output + at),
                                               *vectors_at(gradient + at));
                sum += *vectors_at(gradient + at) = own;
                if (c.ends_block) *vectors_at(block_gradient + row * c.block_row + along) += own;
            }
        vectors_at(bias_gradient)[v] += sum;
    }
    group_barrier();
}

// Here a tile's grid is that of one frame of a filter: its rows, and the run along each.
INLINE void add_filter_gradient(Convolution c, __global const float *input,
                                __global const float *gradient, __global float *filter_gradient) {
    TileSize size = c.filter_tile;
    int vectors = c.filters / LANES, run = c.width * c.channels;
    int tiles = tile_count(size, c.height, run, vectors);
    FOR_GROUP(number, c.frames * tiles) {
        int frame = number / tiles;
        Tile tile = tile_at(size, number % tiles, c.height, run, vectors);
        real sums[MOST_TILE_POINTS][MOST_TILE_VECTORS];
        FOR_TILE(size, point, v) sums[point][v] = 0.0f;

        __global const float *corner
            = input + frame * c.input_frame + point_at(tile, size, 0, c.input_row, 1);
        NO_UNROLL for (int row = 0; row < c.rows; row++) {
            __global const float *window = corner + row * c.stride * c.input_row;
            __global const float *own = gradient + row * c.output_row + tile.vector * LANES;
            _Pragma("unroll 4")
            for (int column = 0; column < c.columns; column++)
                add_products(sums, size, window + column * c.stride * c.channels, c.input_row, 1,
                             own + column * c.filters);
        }

        __global float *of_frame = filter_gradient + frame * c.height * run * c.filters;
        FOR_TILE(size, point, v) {
            int at = point_at(tile, size, point, run * c.filters, c.filters);
            if (is_own_point(tile, size, point))
                vectors_at(of_frame + at)[tile.vector + v] += sums[point][v];
        }
    }
    group_barrier();
}

// From [window's point][channel][filter] to [window's point][filter][channel].
INLINE void transpose_filters(Convolution c, __global const float *filters, __global float *out) {
    int squares = c.channels / LANES * (c.filters / LANES), size = c.channels * c.filters;
    FOR_GROUP(i, c.height * c.width * squares) {
        int point = i / squares, square = i % squares;
        int channel = square % (c.channels / LANES) * LANES;
        int filter = square / (c.channels / LANES) * LANES;
        transpose_block(filters + point * size + channel * c.filters + filter, c.filters,
                        out + point * size + filter * c.channels + channel, c.channels);
    }
}

// For an input of one frame and whole vectors of channels. It takes one point of the window at a
// time, so that no two tiles add to the same number.
INLINE void add_input_gradient(Convolution c, __global const float *gradient,
                               __global const float *transposed_filters,
                               __global float *input_gradient) {
    TileSize size = c.input_tile;
    int vectors = c.channels / LANES, down = c.stride * c.input_row, along = c.stride * c.channels;
    NO_UNROLL for (int place = 0; place < c.height * c.width; place++) {
        __global float *shifted
            = input_gradient + place / c.width * c.input_row + place % c.width * c.channels;
        FOR_GROUP(number, tile_count(size, c.rows, c.columns, vectors)) {
            Tile tile = tile_at(size, number, c.rows, c.columns, vectors);
            real sums[MOST_TILE_POINTS][MOST_TILE_VECTORS];
            FOR_TILE(size, point, v) sums[point][v] = 0.0f;

            __global const float *corner
                = gradient + point_at(tile, size, 0, c.output_row, c.filters);
            __global const float *weights
                = transposed_filters + place * c.filters * c.channels + tile.vector * LANES;
            _Pragma("unroll 4")
            for (int filter = 0; filter < c.filters; filter++)
                add_products(sums, size, corner + filter, c.output_row, c.filters,
                             weights + filter * c.channels);

            FOR_TILE(size, point, v)
                if (is_own_point(tile, size, point))
                    vectors_at(shifted + point_at(tile, size, point, down, along))[tile.vector + v]
                        += sums[point][v];
        }
        group_barrier();
    }
}

// The same for any input, and far slower: the gradient at one number of it, `at` from its corner.
INLINE float gradient_at_input(Convolution c, __global const float *gradient,
                               __global const float *filters, int at) {
    int frame = at / c.input_frame, row = at % c.input_frame / c.input_row;
    int column = at % c.input_row / c.channels, channel = at % c.channels;
    real sum = 0.0f;
    for (int y = row % c.stride; y < min(c.height, row + 1); y += c.stride)
        for (int x = column % c.stride; x < min(c.width, column + 1); x += c.stride) {
            int top = (row - y) / c.stride, left = (column - x) / c.stride;
            if (top >= c.rows || left >= c.columns) continue;
            int weight = ((frame * c.height + y) * c.width + x) * c.channels + channel;
            for (int filter = 0; filter < c.filters; filter += LANES)
                sum += *(__global const real *)(filters + weight * c.filters + filter)
                       * *(__global const real *)(gradient + top * c.output_row
                                                  + left * c.filters + filter);
        }
    return sum_lanes(sum);
}
