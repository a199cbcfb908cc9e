// A network's backward pass, after forward.cl's. Its working memory is `Backward`:
//
//   gradients    [2][sample][unit], of the loss at two neighbouring layers' pre-activations
//   transposed   [network][layer][output][input], the hidden weights

// Once for each set of weights, before `backward`.
INLINE void transpose_weights(__global const float *parameters, __global Backward *scratch) {
    for (int network = 0; network < NETWORKS; network++)
        UNROLL for (int layer = 1; layer < DEPTH; layer++)
            if (layer < depth_of(network))
                transpose_matrix(parameters + WEIGHTS_AT[network][layer], WIDTH[layer],
                                 WIDTH[layer + 1], scratch->transposed[network][layer]);
}

INLINE void add_rows(__global const float *matrix, int columns, __global float *total) {
    int vectors = columns / LANES;
    FOR_GROUP(v, vectors) {
        real sums[2] = {0.0f, 0.0f};
        UNROLL for (int row = 0; row < BATCH; row++)
            sums[row & 1] += ((__global const real *)matrix)[row * vectors + v];
        vectors_at(total)[v] += sums[0] + sums[1];
    }
}

// Adds to the parameters' `gradient`. The caller has replaced `activations->output` by the loss's
// gradient there, with zeros in the rest of the last tile's rows.
GROUP_FUNCTION void backward(__global const float *parameters, int network,
                             __global const Activations *activations, __global Backward *scratch,
                             __global float *gradient, __local Shared *shared) {
    int outputs = OUTPUTS_OF[network], depth = depth_of(network);
    Strided output_gradients = {activations->output, BATCH, 1};
    __global const float *last = activations->hidden[depth - 1];
    multiply(output_gradients, last, gradient + WEIGHTS_AT[network][DEPTH], outputs, BATCH,
             heads_fan_in(network), ACCUMULATE, 0, shared);
    FOR_GROUP(output, outputs) {
        real sum = 0.0f;
        for (int block = 0; block < BATCH_BLOCKS; block++)
            sum += ((__global const real *)activations->output)[output * BATCH_BLOCKS + block];
        gradient[BIAS_AT[network][DEPTH] + output] += sum_lanes(sum);
    }
    multiply(transposed(output_gradients), parameters + WEIGHTS_AT[network][DEPTH],
             scratch->gradients[(depth - 1) & 1], BATCH, outputs, heads_fan_in(network),
             ACTIVATION_BACKWARD, last, shared);

    UNROLL_ON_CPU for (int layer = DEPTH - 1; layer >= 0; layer--) {
        if (layer >= depth) continue;
        __global const float *gradients = scratch->gradients[layer & 1];
        int width = WIDTH[layer + 1];
        bool starts_block = SKIPS[layer + 1] && layer + 1 < depth;
        add_rows(gradients, width, gradient + BIAS_AT[network][layer]);
        multiply(transposed(layer_input(activations, layer)), gradients,
                 gradient + WEIGHTS_AT[network][layer], fan_in(network, layer), BATCH, width,
                 ACCUMULATE, 0, shared);
        if (layer > 0)
            multiply((Strided){gradients, width, 1}, scratch->transposed[network][layer],
                     scratch->gradients[~layer & 1], BATCH, width, WIDTH[layer],
                     starts_block ? RESIDUAL_BACKWARD : ACTIVATION_BACKWARD,
                     activations->hidden[layer - 1], shared);
    }
}

// After `backward`: the gradient at the first `features` inputs, as [feature][sample]. `out` needs
// room for whole tiles of features.
INLINE void backward_to_input(__global const float *parameters, int network, int features,
                              __global Backward *scratch, __global float *out,
                              __local Shared *shared) {
    transpose_matrix(scratch->gradients[0], BATCH, WIDTH[1], scratch->gradients[1]);
    multiply((Strided){parameters + WEIGHTS_AT[network][0], WIDTH[1], 1}, scratch->gradients[1],
             out, features, WIDTH[1], BATCH, STORE, 0, shared);
}
