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
#if CONVOLUTIONS
    transpose_all_filters(parameters, scratch);
#endif
}

// Adds to the parameters' `gradient`, unless that is null. The caller has replaced
// `activations->output` by the loss's gradient there, with zeros in the rest of the last tile's rows.
GROUP_FUNCTION void backward_dense(__global const float *parameters, int network,
                                   __global const Activations *activations,
                                   __global Backward *scratch, __global float *gradient,
                                   __local Shared *shared) {
    int outputs = OUTPUTS_OF[network], depth = depth_of(network);
    Strided output_gradients = {activations->output, BATCH, 1};
    __global const float *last = activations->hidden[depth - 1];
    if (gradient)
        multiply(output_gradients, last, gradient + WEIGHTS_AT[network][DEPTH], outputs, BATCH,
                 heads_fan_in(network), ACCUMULATE, 0, shared);
    FOR_GROUP(output, gradient ? outputs : 0) {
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
        if (gradient) {
            add_rows(gradients, width, gradient + BIAS_AT[network][layer]);
            multiply_skipping_zeros(transposed(layer_input(activations, network, layer)), gradients,
                                    gradient + WEIGHTS_AT[network][layer], fan_in(network, layer),
                                    BATCH, width, ACCUMULATE, 0, shared);
        }
        if (layer > 0)
            multiply_skipping_zeros((Strided){gradients, width, 1},
                                    scratch->transposed[network][layer],
                                    scratch->gradients[~layer & 1], BATCH, width, WIDTH[layer],
                                    starts_block ? RESIDUAL_BACKWARD : ACTIVATION_BACKWARD,
                                    activations->hidden[layer - 1], shared);
    }
}

// After `backward_dense`: the gradient at the first `features` of the dense layers' inputs, as
// [feature][sample]. `out` needs room for whole tiles of features.
INLINE void backward_to_features(__global const float *parameters, int network, int features,
                                 __global Backward *scratch, __global float *out, Epilogue epilogue,
                                 __local Shared *shared) {
    transpose_matrix(scratch->gradients[0], BATCH, WIDTH[1], scratch->gradients[1]);
    multiply((Strided){parameters + WEIGHTS_AT[network][0], WIDTH[1], 1}, scratch->gradients[1],
             out, features, WIDTH[1], BATCH, epilogue, 0, shared);
}

// After `backward_dense`, if there is an encoder. With ACCUMULATE, networks that share one pass
// through it add up their gradients.
INLINE void backward_to_encoder(__global const float *parameters, int network,
                                __global Backward *scratch, Epilogue epilogue,
                                __local Shared *shared) {
#if ENCODED_NETWORKS
    backward_to_features(parameters, network, FEATURES, scratch, scratch->at_features, epilogue,
                         shared);
#endif
}

// After that. `at_pixels` is null, or gets the gradient at the pictures, as [pixel][sample].
INLINE void encode_backward(__global const float *parameters, __global Activations *activations,
                            __global Backward *scratch, __global float *gradient,
                            __global float *at_pixels, __local Shared *shared) {
#if MEMORY
    remember_backward(parameters, activations, scratch, gradient, shared);
#endif
#if CONVOLUTIONS
    convolve_batch_backward(parameters, activations, scratch, gradient, at_pixels);
#endif
}

// The whole of one network's pass, after `forward`.
INLINE void backward(__global const float *parameters, int network,
                     __global Activations *activations, __global Backward *scratch,
                     __global float *gradient, __local Shared *shared) {
    backward_dense(parameters, network, activations, scratch, gradient, shared);
    if (!has_encoder(network)) return;
    backward_to_encoder(parameters, network, scratch, STORE, shared);
    encode_backward(parameters, activations, scratch, gradient, 0, shared);
}

// The same, and `out` gets the gradient at the first INPUTS inputs, as [input][sample]. It needs
// room for whole tiles of them.
INLINE void backward_to_input(__global const float *parameters, int network,
                              __global Activations *activations, __global Backward *scratch,
                              __global float *gradient, __global float *out,
                              __local Shared *shared) {
    backward_dense(parameters, network, activations, scratch, gradient, shared);
    if (!has_encoder(network)) {
        backward_to_features(parameters, network, INPUTS, scratch, out, STORE, shared);
        return;
    }
#if ENCODED_NETWORKS
    backward_to_encoder(parameters, network, scratch, STORE, shared);
    encode_backward(parameters, activations, scratch, gradient, out, shared);
    FOR_GROUP(v, (INPUTS - PIXELS) * BATCH_BLOCKS)
        lanes_at(out, PIXELS, 0)[v] = lanes_at(scratch->at_features, CONVOLVED, 0)[v];
    group_barrier();
#endif
}
