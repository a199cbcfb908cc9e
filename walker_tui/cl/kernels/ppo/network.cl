// The actor and the critic, forward and backward, over a batch of samples.
//
// Both have DEPTH hidden layers and a linear head. layout.py pads every width to whole tiles
// and supplies the offsets. Padding starts at zero and gets no gradient, so it stays zero.
// Hidden weights are stored [input][output] and a head's [output][input], so that vectors
// always run along a hidden layer. Inputs and outputs are [feature][sample], as lanes hold them.

enum { ACTOR, CRITIC, NETWORKS };

__constant int WIDTH[DEPTH + 1] = {PADDED_WIDTHS};  // the input's, then each hidden layer's
__constant int WEIGHTS_AT[NETWORKS][DEPTH + 1] = {WEIGHT_OFFSETS};
__constant int BIAS_AT[NETWORKS][DEPTH + 1] = {BIAS_OFFSETS};

#define BATCH_BLOCKS (BATCH / LANES)

INLINE int outputs_of(int network) { return network == ACTOR ? ACTIONS : 1; }

// A crew's working memory. It is global because large private arrays overflow CPU stacks.
typedef struct {
    float input[PADDED_OBSERVATIONS * BATCH];
    float hidden[DEPTH][BATCH * WIDEST];
    float output[PADDED_ACTIONS * BATCH];
} Activations;

INLINE __global real *lanes_at(__global float *features, int feature, int block) {
    return (__global real *)(features + feature * BATCH) + block;
}

INLINE Strided layer_input(__global const Activations *seen, int layer) {
    if (layer == 0) return (Strided){seen->input, 1, BATCH};
    return (Strided){seen->hidden[layer - 1], WIDTH[layer], 1};
}

CREW_FUNCTION void forward(__global const float *parameters, int network,
                           __global Activations *seen, __local Shared *shared) {
    UNROLL_ALONE for (int layer = 0; layer < DEPTH; layer++)
        multiply(layer_input(seen, layer), parameters + WEIGHTS_AT[network][layer],
                 seen->hidden[layer], BATCH, WIDTH[layer], WIDTH[layer + 1], ACTIVATE,
                 parameters + BIAS_AT[network][layer], shared);

    int vectors = WIDTH[DEPTH] / LANES;
    __global const real *last = vectors_at(seen->hidden[DEPTH - 1]);
    __global const real *head = (__global const real *)(parameters + WEIGHTS_AT[network][DEPTH]);
    FOR_CREW(i, outputs_of(network) * BATCH_BLOCKS) {
        int output = i / BATCH_BLOCKS, block = i % BATCH_BLOCKS;
        real sums[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++) sums[lane] = 0.0f;
        for (int v = 0; v < vectors; v++)
            UNROLL for (int lane = 0; lane < LANES; lane++)
                sums[lane] += last[(block * LANES + lane) * vectors + v] * head[output * vectors + v];
        *lanes_at(seen->output, output, block)
            = parameters[BIAS_AT[network][DEPTH] + output] + sum_each(sums);
    }
    meet();
}

typedef struct {
    float slopes[2][BATCH * WIDEST];  // of the loss, at this layer's sums and at the one before
    float flipped[NETWORKS][DEPTH][WIDEST * WIDEST];  // hidden weights as [output][input]
} Backward;

INLINE void flip_weights(__global const float *parameters, int network, __global Backward *back) {
    UNROLL for (int layer = 1; layer < DEPTH; layer++) {
        __global const float *weights = parameters + WEIGHTS_AT[network][layer];
        int inputs = WIDTH[layer], outputs = WIDTH[layer + 1];
        FOR_CREW(square, inputs / LANES * (outputs / LANES)) {
            int input = square % (inputs / LANES) * LANES, output = square / (inputs / LANES) * LANES;
            flip_square(weights + input * outputs + output, outputs,
                        back->flipped[network][layer] + output * inputs + input, inputs);
        }
    }
}

INLINE void add_rows(__global const float *matrix, int columns, __global float *total) {
    int vectors = columns / LANES;
    FOR_CREW(v, vectors) {
        real sums[2] = {0.0f, 0.0f};
        UNROLL for (int row = 0; row < BATCH; row++)
            sums[row & 1] += ((__global const real *)matrix)[row * vectors + v];
        vectors_at(total)[v] += sums[0] + sums[1];
    }
}

// Adds to `gradient`, given the loss's slope at each output in place of `seen->output`.
// Rows of it past the network's outputs must be zero.
CREW_FUNCTION void backward(__global const float *parameters, int network,
                            __global const Activations *seen, __global Backward *back,
                            __global float *gradient, __local Shared *shared) {
    int outputs = outputs_of(network);
    Strided output_slopes = {seen->output, BATCH, 1};
    __global const float *last = seen->hidden[DEPTH - 1];
    multiply(output_slopes, last, gradient + WEIGHTS_AT[network][DEPTH], outputs, BATCH,
             WIDTH[DEPTH], ACCUMULATE, 0, shared);
    FOR_CREW(output, outputs) {
        real sum = 0.0f;
        for (int v = 0; v < BATCH / LANES; v++)
            sum += ((__global const real *)seen->output)[output * BATCH / LANES + v];
        gradient[BIAS_AT[network][DEPTH] + output] += sum_lanes(sum);
    }
    multiply(transposed(output_slopes), parameters + WEIGHTS_AT[network][DEPTH],
             back->slopes[(DEPTH - 1) & 1], BATCH, outputs, WIDTH[DEPTH], DEACTIVATE, last, shared);

    UNROLL_ALONE for (int layer = DEPTH - 1; layer >= 0; layer--) {
        __global const float *slopes = back->slopes[layer & 1];
        int width = WIDTH[layer + 1];
        add_rows(slopes, width, gradient + BIAS_AT[network][layer]);
        multiply(transposed(layer_input(seen, layer)), slopes,
                 gradient + WEIGHTS_AT[network][layer], WIDTH[layer], BATCH, width, ACCUMULATE, 0,
                 shared);
        if (layer > 0)
            multiply((Strided){slopes, width, 1}, back->flipped[network][layer],
                     back->slopes[~layer & 1], BATCH, width, WIDTH[layer], DEACTIVATE,
                     seen->hidden[layer - 1], shared);
    }
}
