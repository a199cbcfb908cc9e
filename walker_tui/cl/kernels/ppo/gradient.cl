// The whole loss and its gradient. A crew takes one slice of a minibatch and keeps its own
// sums, so that any number of them add up in a fixed order.

typedef struct {
    Activations seen;
    Backward back;
} Workspace;

// A short last batch repeats its first block, with no weight.
typedef struct {
    __global const Samples *rollout;
    __global const int *order;
    int blocks;
} Batch;

INLINE __global const Samples *samples_in(Batch batch, int block) {
    return &batch.rollout[batch.order[block < batch.blocks ? block : 0]];
}

INLINE real weight_in(Batch batch, int block) {
    return samples_in(batch, block)->weight * (block < batch.blocks ? 1.0f : 0.0f);
}

// Replaces one block of the critic's output by the loss's slope at it.
INLINE void value_loss(__global const Samples *samples, real weight, float vf_coef,
                       __global float *output, int block, Sums *sums) {
    real error = weight * (*lanes_at(output, 0, block) - (samples->advantage + samples->value));
    *lanes_at(output, 0, block) = 2.0f * vf_coef * error;
    for (int a = 1; a < TILE_ROWS; a++) *lanes_at(output, a, block) = 0.0f;
    sums->tallies[VALUE_LOSS] += error * error;
}

// Takes the blocks order[first .. first + count). A long minibatch comes in several launches,
// and all but the first `go_on` from the sums so far.
CREW_KERNEL void slice_gradients(__global const float *parameters, __global const Samples *rollout,
                                 __global const Spread *spread, __global const int *order,
                                 __global Workspace *workspaces, __global float *slice_sums,
                                 __global float *slice_tallies, int first, int count, int go_on,
                                 float clip, float entropy_coef, float vf_coef) {
    __local Shared shared;
    __global Activations *seen = &workspaces[CREW_NUMBER].seen;
    __global Backward *back = &workspaces[CREW_NUMBER].back;
    __global float *gradient = slice_sums + (size_t)CREW_NUMBER * PARAMETERS;
    __global float *tallies = slice_tallies + CREW_NUMBER * TALLIES;
    if (!go_on) {
        FOR_CREW(v, PARAMETERS / LANES) vectors_at(gradient)[v] = 0.0f;
        FOR_CREW(tally, TALLIES) tallies[tally] = 0.0f;
        for (int network = 0; network < NETWORKS; network++) flip_weights(parameters, network, back);
    }

    Objective objective = {*spread, clip, entropy_coef};
    Sums sums = {{0.0f}, {0.0f}};
    for (int start = CREW_NUMBER * BATCH_BLOCKS; start < count; start += CREWS * BATCH_BLOCKS) {
        Batch batch = {rollout, order + first + start, count - start};
        FOR_CREW(block, BATCH_BLOCKS)
            for (int i = 0; i < OBSERVATIONS; i++)
                *lanes_at(seen->input, i, block) = samples_in(batch, block)->observation[i];

        for (int network = 0; network < NETWORKS; network++) {
            forward(parameters, network, seen, &shared);
            FOR_CREW(block, BATCH_BLOCKS) {
                __global const Samples *samples = samples_in(batch, block);
                real weight = weight_in(batch, block);
                if (network == ACTOR)
                    policy_loss(parameters, samples, weight, objective, seen->output, block, &sums);
                else
                    value_loss(samples, weight, vf_coef, seen->output, block, &sums);
            }
            backward(parameters, network, seen, back, gradient, &shared);
        }
    }

    for (int tally = 0; tally < TALLIES; tally++) {
        float total = crew_sum(sums.tallies[tally], &shared);
        if (MEMBER == 0) tallies[tally] += total;
    }
#if !MASK_WORDS
    for (int a = 0; a < ACTIONS; a++) {
        float total = crew_sum(sums.log_std_slopes[a], &shared);
        if (MEMBER == 0) gradient[LOG_STD_AT + a] += total;
    }
#endif
}
