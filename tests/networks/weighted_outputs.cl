// A loss for test_interpreters.py: the sum of every output times a coefficient of its own.
// Both `coefficients` and `outputs` are [network][block][PADDED_OUTPUTS].

GROUP_KERNEL void weighted_outputs(SLICE_ARGUMENTS, __global const real *inputs,
                                   __global const real *coefficients, __global real *outputs) {
    __local Shared shared;
    Slice slice = BEGIN_SLICE();
    __global Activations *activations = slice.activations;
    real statistics[STATISTICS] = {0.0f};
    FOR_BATCHES(batch, span) {
        FOR_GROUP(block, BATCH_BLOCKS) {
            __global const real *input = inputs + block_number(batch, block) * INPUTS;
            for (int i = 0; i < INPUTS; i++) *lanes_at(activations->input, i, block) = input[i];
            if (!is_repeat(batch, block)) statistics[COUNT] += 1.0f;
        }
        for (int network = 0; network < NETWORKS; network++) {
            forward(parameters, network, activations, &shared);
            FOR_GROUP(block, BATCH_BLOCKS) {
                int at = (network * span.blocks + block_number(batch, block)) * PADDED_OUTPUTS;
                for (int i = 0; i < PADDED_OUTPUTS; i++) {
                    __global real *output = lanes_at(activations->output, i, block);
                    if (!is_repeat(batch, block)) outputs[at + i] = *output;
                    *output = is_repeat(batch, block) ? (real)0.0f : coefficients[at + i];
                }
            }
            backward(parameters, network, activations, slice.scratch, slice.gradient, &shared);
        }
    }
    end_slice(slice, statistics, &shared);
}
