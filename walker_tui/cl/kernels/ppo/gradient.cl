// The whole loss and its gradient. A work-item takes one slice of a minibatch and keeps
// its own sums, so that any number of cores add up in a fixed order.

typedef struct {
    Activations seen;
    Backward back;
} Workspace;

// A short last batch repeats its first block, with no weight.
typedef struct {
    __global const Samples *samples[BATCH_BLOCKS];
    float present[BATCH_BLOCKS];
} Batch;

// Replaces the critic's output by the loss's slope at it.
INLINE void value_loss(const Batch *batch, float vf_coef, __global float *output, Tally *tally) {
    for (int block = 0; block < BATCH_BLOCKS; block++) {
        __global const Samples *samples = batch->samples[block];
        real error = *lanes_at(output, 0, block) - (samples->advantage + samples->value);
        error *= samples->weight * batch->present[block];
        *lanes_at(output, 0, block) = 2.0f * vf_coef * error;
        for (int a = 1; a < TILE_ROWS; a++) *lanes_at(output, a, block) = 0.0f;
        tally->value_loss += sum_lanes(error * error);
    }
}

// The minibatch is the blocks order[first .. first + count).
KERNEL void slice_gradients(__global const float *parameters, __global const Samples *rollout,
                            __global const Spread *spread, __global const int *order,
                            __global Workspace *workspaces, __global float *slice_sums,
                            __global Tally *slice_tallies, int first, int count, float clip,
                            float entropy_coef, float vf_coef) {
    int slice = get_global_id(0), slices = get_global_size(0);
    __global Activations *seen = &workspaces[slice].seen;
    __global Backward *back = &workspaces[slice].back;
    __global float *gradient = slice_sums + (size_t)slice * PARAMETERS;
    for (int v = 0; v < PARAMETERS / LANES; v++) ((__global real *)gradient)[v] = 0.0f;
    for (int network = 0; network < NETWORKS; network++) flip_weights(parameters, network, back);

    Objective objective = {*spread, clip, entropy_coef};
    Tally tally = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
    for (int start = slice * BATCH_BLOCKS; start < count; start += slices * BATCH_BLOCKS) {
        Batch batch;
        for (int block = 0; block < BATCH_BLOCKS; block++) {
            bool present = start + block < count;
            batch.present[block] = present;
            batch.samples[block] = &rollout[order[first + start + (present ? block : 0)]];
            for (int i = 0; i < OBSERVATIONS; i++)
                *lanes_at(seen->input, i, block) = batch.samples[block]->observation[i];
        }
        forward(parameters, ACTOR, seen);
        for (int block = 0; block < BATCH_BLOCKS; block++)
            policy_loss(parameters, batch.samples[block],
                        batch.samples[block]->weight * batch.present[block], objective,
                        seen->output, block, gradient, &tally);
        backward(parameters, ACTOR, seen, back, gradient);

        forward(parameters, CRITIC, seen);
        value_loss(&batch, vf_coef, seen->output, &tally);
        backward(parameters, CRITIC, seen, back, gradient);
    }
    slice_tallies[slice] = tally;
}
