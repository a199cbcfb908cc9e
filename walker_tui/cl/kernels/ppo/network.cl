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

INLINE int outputs_of(int network) { return network == ACTOR ? ACTIONS : 1; }

// A work-item's working memory. It is global because large private arrays overflow CPU stacks.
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

OUTLINED void forward(__global const float *parameters, int network, __global Activations *seen) {
    UNROLL for (int layer = 0; layer < DEPTH; layer++)
        multiply(layer_input(seen, layer), parameters + WEIGHTS_AT[network][layer],
                 seen->hidden[layer], BATCH, WIDTH[layer], WIDTH[layer + 1], ACTIVATE,
                 parameters + BIAS_AT[network][layer]);

    int vectors = WIDTH[DEPTH] / LANES;
    __global const real *last = (__global const real *)seen->hidden[DEPTH - 1];
    __global const real *head = (__global const real *)(parameters + WEIGHTS_AT[network][DEPTH]);
    for (int output = 0; output < outputs_of(network); output++) {
        float bias = parameters[BIAS_AT[network][DEPTH] + output];
        for (int sample = 0; sample < BATCH; sample++) {
            real sum = 0.0f;
            for (int v = 0; v < vectors; v++)
                sum += last[sample * vectors + v] * head[output * vectors + v];
            seen->output[output * BATCH + sample] = bias + sum_lanes(sum);
        }
    }
}

typedef struct {
    float slopes[2][BATCH * WIDEST];  // of the loss, at this layer's sums and at the one before
    float flipped[NETWORKS][DEPTH][WIDEST * WIDEST];  // hidden weights as [output][input]
} Backward;

INLINE void flip_weights(__global const float *parameters, int network, __global Backward *back) {
    UNROLL for (int layer = 1; layer < DEPTH; layer++) {
        __global const float *weights = parameters + WEIGHTS_AT[network][layer];
        for (int input = 0; input < WIDTH[layer]; input++)
            for (int output = 0; output < WIDTH[layer + 1]; output++)
                back->flipped[network][layer][output * WIDTH[layer] + input]
                    = weights[input * WIDTH[layer + 1] + output];
    }
}

INLINE void add_rows(__global const float *matrix, int columns, __global float *total) {
    int vectors = columns / LANES;
    for (int v = 0; v < vectors; v++) {
        real sums[2] = {0.0f, 0.0f};
        UNROLL for (int row = 0; row < BATCH; row++)
            sums[row & 1] += ((__global const real *)matrix)[row * vectors + v];
        ((__global real *)total)[v] += sums[0] + sums[1];
    }
}

// Adds to `gradient`, given the loss's slope at each output in place of `seen->output`.
// Rows of it past the network's outputs must be zero.
OUTLINED void backward(__global const float *parameters, int network,
                       __global const Activations *seen, __global Backward *back,
                       __global float *gradient) {
    int outputs = outputs_of(network);
    Strided output_slopes = {seen->output, BATCH, 1};
    __global const float *last = seen->hidden[DEPTH - 1];
    multiply(output_slopes, last, gradient + WEIGHTS_AT[network][DEPTH], outputs, BATCH,
             WIDTH[DEPTH], ACCUMULATE, 0);
    for (int output = 0; output < outputs; output++) {
        real sum = 0.0f;
        for (int v = 0; v < BATCH / LANES; v++)
            sum += ((__global const real *)seen->output)[output * BATCH / LANES + v];
        gradient[BIAS_AT[network][DEPTH] + output] += sum_lanes(sum);
    }
    multiply(transposed(output_slopes), parameters + WEIGHTS_AT[network][DEPTH],
             back->slopes[(DEPTH - 1) & 1], BATCH, outputs, WIDTH[DEPTH], DEACTIVATE, last);

    UNROLL for (int layer = DEPTH - 1; layer >= 0; layer--) {
        __global const float *slopes = back->slopes[layer & 1];
        int width = WIDTH[layer + 1];
        multiply(transposed(layer_input(seen, layer)), slopes,
                 gradient + WEIGHTS_AT[network][layer], WIDTH[layer], BATCH, width, ACCUMULATE, 0);
        add_rows(slopes, width, gradient + BIAS_AT[network][layer]);
        if (layer > 0)
            multiply((Strided){slopes, width, 1}, back->flipped[network][layer],
                     back->slopes[~layer & 1], BATCH, width, WIDTH[layer], DEACTIVATE,
                     seen->hidden[layer - 1]);
    }
}
