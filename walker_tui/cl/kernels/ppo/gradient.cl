// PPO's clipped loss and its gradient. A work-item takes one slice of a minibatch and keeps
// its own sums, so that any number of cores add up in a fixed order.

#define BATCH_BLOCKS (BATCH / LANES)

// Sums over samples. Mirrored by `TALLY` in learner.py.
typedef struct {
    float count, policy_loss, value_loss, entropy, approx_kl, clip_fraction;
} Tally;

typedef struct {
    Activations seen;
    Backward back;
} Workspace;

// A short last batch repeats its first block, with no weight.
typedef struct {
    __global const Samples *samples[BATCH_BLOCKS];
    float present[BATCH_BLOCKS];
} Batch;

// Replaces the actor's outputs by the loss's slope at them.
INLINE void policy_loss(const Batch *batch, __global const float *log_std, Spread spread,
                        float clip, float entropy_coef, __global float *output,
                        __global float *log_std_gradient, Tally *tally) {
    float precision[ACTIONS], log_std_sum = 0.0f;
    for (int a = 0; a < ACTIONS; a++) {
        precision[a] = exp(-log_std[a]);
        log_std_sum += log_std[a];
    }
    for (int block = 0; block < BATCH_BLOCKS; block++) {
        __global const Samples *samples = batch->samples[block];
        real weight = samples->weight * batch->present[block];
        real noise[ACTIONS], log_prob = -log_std_sum - ACTIONS * HALF_LOG_TWO_PI;
        for (int a = 0; a < ACTIONS; a++) {
            noise[a] = (samples->action[a] - *lanes_at(output, a, block)) * precision[a];
            log_prob -= 0.5f * noise[a] * noise[a];
        }
        real log_ratio = weight > 0.0f ? log_prob - samples->log_prob : (real)0.0f;
        real ratio = exp(log_ratio);
        real advantage = weight * (samples->advantage - spread.mean) * spread.scale;
        real gain = advantage * ratio;
        real clipped_gain = advantage * bounded(ratio, 1.0f - clip, 1.0f + clip);
        real slope = clipped_gain < gain ? (real)0.0f : -gain;  // at log_prob

        for (int a = 0; a < ACTIONS; a++) {
            *lanes_at(output, a, block) = slope * noise[a] * precision[a];
            log_std_gradient[a]
                += sum_lanes(slope * (noise[a] * noise[a] - 1.0f) - entropy_coef * weight);
        }
        float count = sum_lanes(weight);
        tally->count += count;
        tally->policy_loss -= sum_lanes(smaller(gain, clipped_gain));
        tally->entropy += count * (log_std_sum + ACTIONS * (HALF_LOG_TWO_PI + 0.5f));
        tally->approx_kl += sum_lanes(ratio - 1.0f - log_ratio);
        tally->clip_fraction += sum_lanes(absolute(ratio - 1.0f) > clip ? weight : (real)0.0f);
    }
}

// Replaces the critic's output likewise.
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
        policy_loss(&batch, parameters + LOG_STD_AT, *spread, clip, entropy_coef, seen->output,
                    gradient + LOG_STD_AT, &tally);
        backward(parameters, ACTOR, seen, back, gradient);

        forward(parameters, CRITIC, seen);
        value_loss(&batch, vf_coef, seen->output, &tally);
        backward(parameters, CRITIC, seen, back, gradient);
    }
    slice_tallies[slice] = tally;
}
