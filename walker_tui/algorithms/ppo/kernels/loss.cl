// PPO's whole loss and its gradient, in the form that nn/slices.cl describes.
//
// With memory, a minibatch is made of sequences of steps, and the gradient goes back through each.
// Without it, every sequence is one step long.

#define CRITIC 1

// Replaces one block of the critic's output by the loss's gradient at it.
INLINE void value_loss(__global const Samples *samples, real weight, Coefficients coefficients,
                       __global float *output, int block, real *statistics) {
    float coefficient = coefficients.value, clip = coefficients.value_clip;
    real change = *lanes_at(output, 0, block) - samples->value;
    real error = weight * (bounded(change, -clip, clip) - samples->advantage);
    *lanes_at(output, 0, block) = where(absolute(change) > clip, 0.0f, 2.0f * coefficient * error);
    for (int row = 1; row < TILE_ROWS; row++) *lanes_at(output, row, block) = 0.0f;
    statistics[VALUE_LOSS] += error * error;
}

// The minibatch is a span of `order`, which holds the block at which each sequence starts.
// `all_states` is working memory for sequences.cl.
GROUP_KERNEL void ppo_loss(SLICE_ARGUMENTS, __global const Samples *rollout,
                           __global const int *order, __global const AdvantageScaling *scaling,
                           Coefficients coefficients, SequenceSizes sizes,
                           __global real *all_states) {
    __local Shared shared;
    Slice slice = BEGIN_SLICE();
    __global Activations *activations = slice.activations;
    Objective objective = {*scaling, coefficients};
    real statistics[STATISTICS] = {0.0f};
    real log_std_gradients[MEANS + 1] = {0.0f};  // C has no arrays of length zero

    FOR_BATCHES(batch, span) {
        Sequences sequences = {rollout, order, batch, sizes, all_states};
        replay_states(parameters, sequences, slice, &shared);
        for (int step = MEMORY ? sizes.steps - 1 : 0; step >= 0; step--) {
            load_step(sequences, step, slice);
            encode(parameters, activations, &shared);
            for (int network = ACTOR; network <= CRITIC; network++) {
                forward_dense(parameters, network, activations, &shared);
                FOR_GROUP(block, BATCH_BLOCKS) {
                    __global const Samples *samples = samples_at(sequences, step, block);
                    real weight = is_filler(sequences, step, block) ? (real)0.0f : samples->weight;
                    if (network == ACTOR)
                        policy_loss(parameters, samples, weight, objective, activations->output,
                                    block, statistics, log_std_gradients);
                    else
                        value_loss(samples, weight, coefficients, activations->output, block,
                                   statistics);
                }
                backward_dense(parameters, network, activations, slice.scratch, slice.gradient,
                               &shared);
                backward_to_encoder(parameters, network, slice.scratch,
                                    network == ACTOR ? STORE : ACCUMULATE, &shared);
            }
            encode_backward(parameters, activations, slice.scratch, slice.gradient, 0, &shared);
        }
    }

    end_slice(slice, statistics, &shared);
    for (int a = 0; a < MEANS; a++) {
        float total = group_sum(log_std_gradients[a], &shared);
        if (LOCAL_ID == 0) slice.gradient[POLICY_HEAD_AT + a] += total;
    }
}
