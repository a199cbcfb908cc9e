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

// Every lane of a statistic gets its share, since `end_slice` adds them up.
INLINE void step_losses(__global float *output, int sample, __global const Sample *given, int step,
                        float counts, float vf_coef, real *statistics) {
    float weight = counts * given->weight[step], move_weight = counts * given->move_weight[step];
    float search = policy_loss(output, sample, given->children[step], given->policy[step],
                               step == 0, weight);
    float value = scalar_loss(&AT(output, VALUE_OUTPUT, sample), given->value[step],
                              weight * vf_coef);
    statistics[COUNT] += (step == 0 ? counts : 0.0f) / LANES;
    statistics[SEARCH_LOSS] += weight * search / LANES;
    statistics[VALUE_LOSS] += weight * value / LANES;
    if (STEPS > 1 && step > 0) {
        float reward = scalar_loss(&AT(output, REWARD_OUTPUT, sample), given->reward[step],
                                   move_weight);
        float sign = tanh_loss(&AT(output, SIGN_OUTPUT, sample), given->sign[step], move_weight);
        statistics[MODEL_LOSS] += move_weight * (reward + sign) / LANES;
    }
    for (int row = OUTPUTS_OF[step > 0 ? NETWORKS - 1 : ACTOR]; row < PADDED_OUTPUTS; row++)
        AT(output, row, sample) = 0.0f;
}

// Replaces a step's state by the gradient at its head. The state is the next step's input, and
// also a term of that step's own state, whose gradient is in `later`.
INLINE void state_backward(__global float *output, __global float *later,
                           __global float *at_input, real scale, int block) {
    real along = 0.0f;
    for (int i = 0; i < STATE_SIZE; i++) {
        *lanes_at(at_input, i, block) += *lanes_at(later, STATE_OUTPUT + i, block);
        along += *lanes_at(at_input, i, block) * *lanes_at(output, STATE_OUTPUT + i, block);
    }
    for (int i = 0; i < STATE_SIZE; i++) {
        __global real *state = lanes_at(output, STATE_OUTPUT + i, block);
        *state = scale * (*lanes_at(at_input, i, block) - *state * along / max(STATE_SIZE, 1));
    }
}

INLINE __global const Sample *sample_of(__global const Sample *samples, Batch batch, int sample) {
    return &samples[block_number(batch, sample / LANES) * LANES + sample % LANES];
}

GROUP_KERNEL void zero_loss(SLICE_ARGUMENTS, __global const Sample *samples,
                            __global Activations *all_steps, __global Unrolled *all_unrolled,
                            float vf_coef) {
    __local Shared shared;
    Slice slice = BEGIN_SLICE();
    __global Activations *steps = all_steps + GROUP_ID * STEPS;
    __global Unrolled *unrolled = &all_unrolled[GROUP_ID];
    real statistics[STATISTICS] = {0.0f};

    FOR_BATCHES(batch, span) {
        for (int step = 0; step < STEPS; step++) {
            int network = STEPS > 1 && step > 0 ? DYNAMICS : ACTOR;
            __global Activations *now = &steps[step];
            FOR_GROUP(sample, BATCH) {
                __global const Sample *given = sample_of(samples, batch, sample);
                if (network == DYNAMICS) set_action_input(now, sample, given->action[step]);
                else for (int i = 0; i < INPUTS; i++) AT(now->input, i, sample) = given->input[i];
            }
            forward(parameters, network, now, &shared);
            FOR_GROUP(block, STEPS > 1 ? BATCH_BLOCKS : 0) {
                *lanes_at(unrolled->scales, step, block) = finish_state(now, network, block);
                for (int i = 0; i < STATE_SIZE; i++) {
                    __global real *state = lanes_at(now->output, STATE_OUTPUT + i, block);
                    if (step + 1 < STEPS) *lanes_at(now[1].input, i, block) = *state;
                    else *state = 0.0f;  // nothing reads it, so this is its gradient
                }
            }
        }
        for (int step = STEPS - 1; step >= 0; step--) {
            int network = STEPS > 1 && step > 0 ? DYNAMICS : ACTOR;
            __global Activations *now = &steps[step];
            FOR_GROUP(sample, BATCH) {
                __global const Sample *given = sample_of(samples, batch, sample);
                float counts = is_repeat(batch, sample / LANES) ? 0.0f : given->weight[0];
                step_losses(now->output, sample, given, step, counts, vf_coef, statistics);
            }
            FOR_GROUP(block, step + 1 < STEPS ? BATCH_BLOCKS : 0)
                state_backward(now->output, now[1].output, unrolled->input_gradient,
                               *lanes_at(unrolled->scales, step, block), block);
            backward(parameters, network, now, slice.scratch, slice.gradient, &shared);
#if STEPS > 1
            // Of no use at the first step, but a GPU's barriers are better outside a branch.
            backward_to_input(parameters, network, network == DYNAMICS ? STATE_SIZE : 0,
                              slice.scratch, unrolled->input_gradient, &shared);
#endif
        }
    }
    end_slice(slice, statistics, &shared);
}
