// A network's forward pass over a batch of samples. backward.cl is its pair.
//
// Each of the NETWORKS has DEPTH hidden layers, and then its heads, stacked as one linear layer.
// The last network may stop early, after LAST_DEPTH of them.
// layout.py pads every width to whole tiles and supplies the offsets. Padding starts at zero and
// gets no gradient, so it stays zero. Hidden weights are stored [input][output] and the heads'
// [output][input], so that vectors always run along a hidden layer.
//
// `Activations` is a work-group's working memory. It is global, because large private arrays
// overflow a CPU's stack.
//
//   input    [feature][sample], as lanes hold them
//   hidden   [layer][sample][unit], and then the same for derivatives, if they are kept
//   output   [output][sample]
//
// The first ENCODED_NETWORKS share an encoder: convolutions (pictures.cl), memory (gru.cl), or
// both. It makes `features`, as [feature][sample], which their dense layers read in place of `input`.

#define ACTOR 0

__constant int WIDTH[DEPTH + 1] = {PADDED_WIDTHS};  // the widest input's, then each hidden layer's
__constant int INPUT_WIDTH[NETWORKS] = {INPUT_WIDTHS};
__constant int SKIPS[DEPTH + 1] = {LAYER_SKIPS};  // whether a layer ends a residual block
__constant int UNITS[DEPTH] = {HIDDEN_WIDTHS};  // without the padding
__constant int OUTPUTS_OF[NETWORKS] = {OUTPUT_COUNTS};
__constant int WEIGHTS_AT[NETWORKS][DEPTH + 1] = {WEIGHT_OFFSETS};
__constant int BIAS_AT[NETWORKS][DEPTH + 1] = {BIAS_OFFSETS};

// A constant wherever it can be, since the products are quicker for it.
INLINE int fan_in(int network, int layer) {
    return INPUTS_DIFFER && layer == 0 ? INPUT_WIDTH[network] : WIDTH[layer];
}

INLINE int depth_of(int network) { return network == NETWORKS - 1 ? LAST_DEPTH : DEPTH; }

INLINE int heads_fan_in(int network) {
    return network == NETWORKS - 1 ? WIDTH[LAST_DEPTH] : WIDTH[DEPTH];
}

INLINE bool has_encoder(int network) { return ENCODED_NETWORKS && network < ENCODED_NETWORKS; }

// One block of samples, as `observation_field` in layout.py declares them.
#if TAKES_BYTES
INLINE void set_input(__global Activations *activations, int block,
                      __global const uchar (*pictures)[PADDED_PIXELS]) {
    __global uint4 *to = (__global uint4 *)(activations->pictures + block * LANES * PADDED_PIXELS);
    for (int i = 0; i < LANES * PADDED_PIXELS / 16; i++) to[i] = vload4(i, (__global uint *)pictures);
}
#else
INLINE void set_input(__global Activations *activations, int block, __global const real *input) {
    for (int i = 0; i < INPUTS; i++) *lanes_at(activations->input, i, block) = input[i];
}
#endif

INLINE Strided layer_input(__global const Activations *activations, int network, int layer) {
#if ENCODED_NETWORKS
    if (layer == 0 && has_encoder(network)) return (Strided){activations->features, 1, BATCH};
#endif
    if (layer == 0) return (Strided){activations->input, 1, BATCH};
    return (Strided){activations->hidden[layer - 1], WIDTH[layer], 1};
}

#if HAS_MANY_OUTPUTS
// Many outputs repay a transposition, after which they are one matrix product.
INLINE void forward_heads(__global const float *weights, __global const float *bias, int network,
                          __global Activations *activations, __local Shared *shared) {
    int outputs = OUTPUTS_OF[network], width = heads_fan_in(network);
    transpose_matrix(activations->hidden[depth_of(network) - 1], BATCH, width,
                     activations->transposed);
    FOR_GROUP(i, PADDED_OUTPUTS * BATCH_BLOCKS) {
        int output = i / BATCH_BLOCKS, block = i % BATCH_BLOCKS;
        *lanes_at(activations->output, output, block) = output < outputs ? bias[output] : 0.0f;
    }
    multiply((Strided){weights, width, 1}, activations->transposed, activations->output,
             outputs, width, BATCH, ACCUMULATE, 0, shared);
}
#else
// A few outputs are dot products along the last hidden layer.
INLINE void forward_heads(__global const float *weights, __global const float *bias, int network,
                          __global Activations *activations, __local Shared *shared) {
    int outputs = OUTPUTS_OF[network], vectors = heads_fan_in(network) / LANES;
    __global const real *last = vectors_at(activations->hidden[depth_of(network) - 1]);
    FOR_GROUP(i, outputs * BATCH_BLOCKS) {
        int output = i / BATCH_BLOCKS, block = i % BATCH_BLOCKS;
        __global const real *row = (__global const real *)weights + output * vectors;
        real sums[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++) sums[lane] = 0.0f;
        for (int v = 0; v < vectors; v++)
            UNROLL for (int lane = 0; lane < LANES; lane++)
                sums[lane] += last[(block * LANES + lane) * vectors + v] * row[v];
        *lanes_at(activations->output, output, block) = bias[output] + sum_each(sums);
    }
    group_barrier();
}
#endif

// A sigmoid is not zero at zero, so the padding would begin to learn.
INLINE void clear_padding(__global float *hidden, int layer) {
    FOR_GROUP(sample, BATCH)
        for (int unit = UNITS[layer]; unit < WIDTH[layer + 1]; unit++)
            hidden[sample * WIDTH[layer + 1] + unit] = 0.0f;
    group_barrier();
}

// From the input to the features.
INLINE void encode(__global const float *parameters, __global Activations *activations,
                   __local Shared *shared) {
#if ENCODED_NETWORKS
    group_barrier();
    FOR_GROUP(v, (INPUTS - PIXELS) * BATCH_BLOCKS)
        lanes_at(activations->features, CONVOLVED, 0)[v] = lanes_at(activations->input, PIXELS, 0)[v];
#endif
#if CONVOLUTIONS
    convolve_batch(parameters, activations);
#endif
#if MEMORY
    remember(parameters, activations, shared);
#endif
}

// From there to `activations->output`.
GROUP_FUNCTION void forward_dense(__global const float *parameters, int network,
                                  __global Activations *activations, __local Shared *shared) {
    UNROLL_ON_CPU for (int layer = 0; layer < DEPTH; layer++) {
        if (layer >= depth_of(network)) break;
        multiply_skipping_zeros(layer_input(activations, network, layer),
                                parameters + WEIGHTS_AT[network][layer], activations->hidden[layer],
                                BATCH, fan_in(network, layer), WIDTH[layer + 1],
                                SKIPS[layer] ? RESIDUAL_ACTIVATE : ACTIVATE,
                                parameters + BIAS_AT[network][layer], shared);
        if (ACTIVATION == SIGMOID) clear_padding(activations->hidden[layer], layer);
    }
    forward_heads(parameters + WEIGHTS_AT[network][DEPTH], parameters + BIAS_AT[network][DEPTH],
                  network, activations, shared);
}

// Both together. Networks that read the same input need only one `encode` between them.
INLINE void forward(__global const float *parameters, int network,
                    __global Activations *activations, __local Shared *shared) {
    if (has_encoder(network)) encode(parameters, activations, shared);
    forward_dense(parameters, network, activations, shared);
}
