// The loss and its gradient, in the form that nn/slices.cl describes. MuZero goes forward through
// STEPS - 1 moves of its model, and then back through them. AlphaZero has the first step alone.

// A cross-entropy, so that the gradient of a tanh that is sure and wrong does not vanish.
INLINE float tanh_loss(__global float *output, float target, float weight) {
    float error = tanh(*output) - target;
    *output = weight * error;
    return error * error;
}

// It replaces the output by its gradient, and returns the squared error.
INLINE float scalar_loss(__global float *output, float target, float weight) {
    if (IS_GAME) return tanh_loss(output, target, weight);
    float error = *output - asinh(target);
    *output = weight * error;
    return error * error;
}

// The same for the logits, and it returns the KL divergence. A real position's softmax is over its
// children. An unrolled one's is over all actions, because the model must learn which are legal.
INLINE float policy_loss(__global float *output, int sample, __global const int *children,
                         __global const float *target, bool is_masked, float weight) {
    float logits[CHILDREN], highest = -INFINITY, total = 0.0f, divergence = 0.0f;
    int count = 0;
    for (; count < CHILDREN && children[count] != NO_MOVE; count++)
        logits[count] = AT(output, children[count], sample);
    int options = is_masked ? count : ACTIONS;
    for (int i = 0; i < options; i++)
        highest = fmax(highest, is_masked ? logits[i] : AT(output, i, sample));
    for (int i = 0; i < options; i++)
        total += exp((is_masked ? logits[i] : AT(output, i, sample)) - highest);
    float shift = highest + log(total);
    for (int a = 0; a < ACTIONS; a++)
        AT(output, a, sample) = is_masked ? 0.0f : weight * exp(AT(output, a, sample) - shift);
    for (int i = 0; i < count; i++) {
        float own = is_masked ? exp(logits[i] - shift) : 0.0f;
        AT(output, children[i], sample) += weight * (own - target[i]);
        if (target[i] > 0.0f) divergence += target[i] * (log(target[i]) - logits[i] + shift);
    }
    return divergence;
}

// A sample, and 1 if it counts: a short batch is filled with repeats.
typedef struct {
    __global const Sample *given;
    float counts;
} Counted;

INLINE Counted sample_of(__global const Sample *samples, Batch batch, int sample) {
    int block = sample / LANES;
    __global const Sample *given = &samples[block_number(batch, block) * LANES + sample % LANES];
    return (Counted){given, is_repeat(batch, block) ? 0.0f : given->weight[0]};
}

// As `backward` asks.
INLINE void clear_last_tile(__global float *output, int network, int sample) {
    for (int row = OUTPUTS_OF[network]; row % TILE_ROWS; row++) AT(output, row, sample) = 0.0f;
}

// Every lane of a statistic gets its share, since `end_slice` adds them up.
INLINE void prediction_losses(__global float *output, int sample, Counted counted, int step,
                              LossWeights weights, real *statistics) {
    __global const Sample *given = counted.given;
    float weight = counted.counts * given->weight[step];
    float search = policy_loss(output, sample, given->children[step], given->policy[step],
                               step == 0, weight);
    float value = scalar_loss(&AT(output, VALUE_OUTPUT, sample), given->value[step],
                              weight * weights.value);
    statistics[COUNT] += (step == 0 ? counted.counts : 0.0f) / LANES;
    statistics[SEARCH_LOSS] += weight * search / LANES;
    statistics[VALUE_LOSS] += weight * value / LANES;
    if (STEPS > 1) {
        float move_weight = counted.counts * given->move_weight[step];
        float reward = scalar_loss(&AT(output, REWARD_OUTPUT, sample), given->reward[step],
                                   move_weight * weights.model);
        float sign = tanh_loss(&AT(output, SIGN_OUTPUT, sample), given->sign[step],
                               move_weight * weights.model);
        statistics[MODEL_LOSS] += move_weight * (reward + sign) / LANES;
    }
    clear_last_tile(output, ACTOR, sample);
}

// Replaces the dynamics network's outputs by their gradients. Its state has one from the real
// state, one from the prediction network in `at_input`, and the later steps' in `at_state`.
INLINE void dynamics_losses(__global float *output, __global const Activations *prediction,
                            __global Unrolled *unrolled, int sample, Counted counted, int step,
                            LossWeights weights, real *statistics) {
    float weight = counted.counts * counted.given->weight[step], squares = 0.0f;
    AT(output, REWARD_TERM, sample) = AT(prediction->output, REWARD_OUTPUT, sample);
    AT(output, SIGN_TERM, sample) = AT(prediction->output, SIGN_OUTPUT, sample);
    for (int i = 0; i < INPUTS; i++) {
        float error = AT(prediction->input, i, sample) - counted.given->input[step][i];
        squares += error * error;
        AT(unrolled->at_state, i, sample)
            += weights.state * weight * error + AT(unrolled->at_input, i, sample);
        AT(output, STATE_CHANGE + i, sample) = AT(unrolled->at_state, i, sample);
    }
    clear_last_tile(output, DYNAMICS, sample);
    statistics[STATE_LOSS] += weight * squares / (INPUTS * LANES);
}

// A work-group's activations alternate between the prediction network and the dynamics network.
GROUP_KERNEL void zero_loss(SLICE_ARGUMENTS, __global const Sample *samples,
                            __global Activations *all_passes, __global Unrolled *all_unrolled,
                            LossWeights weights) {
    __local Shared shared;
    Slice slice = BEGIN_SLICE();
    __global Activations *passes = all_passes + GROUP_ID * (2 * STEPS - 1);
    __global Unrolled *unrolled = &all_unrolled[GROUP_ID];
    real statistics[STATISTICS] = {0.0f};

    FOR_BATCHES(batch, span) {
        FOR_GROUP(sample, BATCH)
            for (int i = 0; i < INPUTS; i++)
                AT(passes->input, i, sample) = sample_of(samples, batch, sample).given->input[0][i];
        forward(parameters, ACTOR, passes, &shared);
#if STEPS > 1
        for (int step = 1; step < STEPS; step++) {
            __global Activations *prediction = &passes[2 * step], *dynamics = prediction - 1;
            FOR_GROUP(i, INPUTS * BATCH) dynamics->input[i] = passes[2 * step - 2].input[i];
            FOR_GROUP(sample, BATCH)
                set_action_input(dynamics, sample,
                                 sample_of(samples, batch, sample).given->action[step]);
            forward(parameters, DYNAMICS, dynamics, &shared);
            FOR_GROUP(block, BATCH_BLOCKS)
                for (int i = 0; i < INPUTS; i++)
                    *lanes_at(prediction->input, i, block) = next_state(dynamics, i, block);
            forward(parameters, ACTOR, prediction, &shared);
        }
        FOR_GROUP(i, INPUTS * BATCH) unrolled->at_state[i] = 0.0f;
        for (int step = STEPS - 1; step > 0; step--) {
            __global Activations *prediction = &passes[2 * step], *dynamics = prediction - 1;
            FOR_GROUP(sample, BATCH) {
                __global float *output = prediction->output;
                AT(output, REWARD_OUTPUT, sample) += AT(dynamics->output, REWARD_TERM, sample);
                AT(output, SIGN_OUTPUT, sample) += AT(dynamics->output, SIGN_TERM, sample);
                prediction_losses(output, sample, sample_of(samples, batch, sample), step, weights,
                                  statistics);
            }
            backward_to_input(parameters, ACTOR, prediction, slice.scratch, slice.gradient,
                              unrolled->at_input, &shared);
            FOR_GROUP(sample, BATCH)
                dynamics_losses(dynamics->output, prediction, unrolled, sample,
                                sample_of(samples, batch, sample), step, weights, statistics);
            backward_to_input(parameters, DYNAMICS, dynamics, slice.scratch, slice.gradient,
                              unrolled->at_input, &shared);
            FOR_GROUP(i, INPUTS * BATCH) unrolled->at_state[i] += unrolled->at_input[i];
        }
#endif
        FOR_GROUP(sample, BATCH)
            prediction_losses(passes->output, sample, sample_of(samples, batch, sample), 0, weights,
                              statistics);
        backward(parameters, ACTOR, passes, slice.scratch, slice.gradient, &shared);
    }
    end_slice(slice, statistics, &shared);
}
