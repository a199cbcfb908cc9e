// SAC's three losses and their gradient, in the form that nn/slices.cl describes.
//
//   target       y = reward + discount * (min Q_target(s', a') - temperature * log p(a' | s'))
//   critics      sum of (Q(s, action) - y)^2 / 2
//   actor        temperature * log p(a | s) - min Q(s, a),  with a = tanh(mean + std * noise)
//   temperature  log(temperature) * (-log p(a | s) - target entropy)
//
// Each network has activations of its own, since the actor's must outlast the critics' passes.
// The first critic's also hold the convolutions, which only the critics' loss trains.

#define CRITICS 2
#define FIRST_CRITIC 1
#define LOG_TEMPERATURE_AT POLICY_HEAD_AT
#define HALF_LOG_TWO_PI 0.91893853f

// The passes through the critics.
enum { NEXT_ACTION, REPLAYED_ACTION, NEW_ACTION };

// [feature][sample]: the observation's features, and from ACTION_ROW on a critic's action.
INLINE __global float *dense_inputs(__global Activations *activations) {
#if ENCODED_NETWORKS
    return activations->features;
#else
    return activations->input;
#endif
}

INLINE void copy_features(__global Activations *from, __global Activations *to) {
    group_barrier();
    FOR_GROUP(v, ACTION_ROW * BATCH_BLOCKS)
        vectors_at(dense_inputs(to))[v] = vectors_at(dense_inputs(from))[v];
}

// Keeps the actor's action in `work`, with its log-probability.
INLINE void sample_actions(__global float *output, int block, __global const real *noise,
                           __global Work *work) {
    real log_prob = -ACTIONS * (HALF_LOG_TWO_PI + 2.0f * M_LN2_F);
    for (int a = 0; a < ACTIONS; a++) {
        real log_std = bounded(*lanes_at(output, ACTIONS + a, block), LOG_STD_RANGE);
        real offset = exp(log_std) * noise[a], unsquashed = *lanes_at(output, a, block) + offset;
        // log(1 - tanh(x)^2) = 2 * (log 2 - |x| - log(1 + exp(-2 |x|)))
        real size = absolute(unsquashed);
        log_prob += 2.0f * (size + log(1.0f + exp(-2.0f * size)));
        log_prob -= 0.5f * noise[a] * noise[a] + log_std;
        work->action[a] = quick_tanh(unsquashed);
        work->offset[a] = offset;
    }
    work->log_prob = log_prob;
}

// From the gradient of -min Q at the actions, to the actor's loss's at the actor's outputs.
INLINE void set_actor_gradients(__global float *output, __global float *at_actions, int block,
                                __global const Work *work, real weighted_temperature) {
    for (int a = 0; a < ACTIONS; a++) {
        real action = work->action[a], log_std = *lanes_at(output, ACTIONS + a, block);
        real at_unsquashed = 2.0f * weighted_temperature * action
                             + *lanes_at(at_actions, a, block) * (1.0f - action * action);
        real at_log_std = at_unsquashed * work->offset[a] - weighted_temperature;
        mask is_free = bounded(log_std, LOG_STD_RANGE) == log_std;
        *lanes_at(output, a, block) = at_unsquashed;
        *lanes_at(output, ACTIONS + a, block) = where(is_free, at_log_std, 0.0f);
    }
}

// Replaces the two critics' values by the gradient of this pass's loss.
INLINE void use_values(int pass, __global real *first, __global real *second,
                       __global const Samples *samples, real weight, float temperature,
                       __global Work *work, real *statistics) {
    real soft_value = smaller(*first, *second) - temperature * work->log_prob;
    if (pass == NEXT_ACTION) {
        work->target = samples->reward + samples->discount * soft_value;
        statistics[SOFT_VALUE] += weight * work->target;
        statistics[COUNT] += weight;
    } else if (pass == REPLAYED_ACTION) {
        real first_error = *first - work->target, second_error = *second - work->target;
        statistics[CRITIC_LOSS]
            += 0.5f * weight * (first_error * first_error + second_error * second_error);
        *first = weight * first_error;
        *second = weight * second_error;
    } else {
        statistics[ACTOR_LOSS] -= weight * soft_value;
        statistics[ACTION_ENTROPY] -= weight * work->log_prob;
        mask is_first_less = *first <= *second;
        *first = where(is_first_less, -weight, 0.0f);
        *second = where(is_first_less, 0.0f, -weight);
    }
}

GROUP_KERNEL void sac_loss(SLICE_ARGUMENTS, __global const float *target_parameters,
                           __global const Samples *minibatches, __global Activations *others,
                           __global Work *all_work, __global float *all_at_actions,
                           float target_entropy) {
    __local Shared shared;
    Slice slice = BEGIN_SLICE();
    __global Activations *actor = &others[2 * GROUP_ID], *first = slice.activations,
                         *second = actor + 1;
    __global Work *work = all_work + GROUP_ID * BATCH_BLOCKS;
    __global float *at_actions = all_at_actions + GROUP_ID * PADDED_ACTIONS * BATCH;
    float temperature = exp(parameters[LOG_TEMPERATURE_AT]);
    real statistics[STATISTICS] = {0.0f};

    FOR_BATCHES(batch, span) {
        // Loops, because PoCL takes minutes over many copies of `forward` and their barriers.
        NO_UNROLL for (int pass = NEXT_ACTION; pass <= NEW_ACTION; pass++) {
            bool is_next = pass == NEXT_ACTION;
            __global const float *critics = is_next ? target_parameters : parameters;
            if (pass != NEW_ACTION) {
                FOR_GROUP(block, BATCH_BLOCKS) {
                    __global const Samples *samples = &minibatches[block_number(batch, block)];
                    set_input(first, block,
                              is_next ? samples->next_observation : samples->observation);
                }
                // The actor reads the learning convolutions, and the target critics their own.
                NO_UNROLL for (int turn = 0; turn <= (ENCODED_NETWORKS && is_next); turn++) {
                    encode(turn ? critics : parameters, first, &shared);
                    if (turn == 0) copy_features(first, actor);
                }
                copy_features(first, second);
                forward_dense(parameters, ACTOR, actor, &shared);
            }
            FOR_GROUP(block, BATCH_BLOCKS) {
                __global const Samples *samples = &minibatches[block_number(batch, block)];
                if (pass != REPLAYED_ACTION)
                    sample_actions(actor->output, block,
                                   is_next ? samples->next_noise : samples->noise, &work[block]);
                for (int a = 0; a < ACTIONS; a++) {
                    real action = pass == REPLAYED_ACTION ? samples->action[a] : work[block].action[a];
                    *lanes_at(dense_inputs(first), ACTION_ROW + a, block) = action;
                    *lanes_at(dense_inputs(second), ACTION_ROW + a, block) = action;
                }
            }
            NO_UNROLL for (int c = 0; c < CRITICS; c++)
                forward_dense(critics, FIRST_CRITIC + c, c ? second : first, &shared);
            FOR_GROUP(block, BATCH_BLOCKS) {
                __global const Samples *samples = &minibatches[block_number(batch, block)];
                real weight = is_repeat(batch, block) ? (real)0.0f : samples->weight;
                use_values(pass, lanes_at(first->output, 0, block), lanes_at(second->output, 0, block),
                           samples, weight, temperature, &work[block], statistics);
            }
            if (is_next) continue;

            NO_UNROLL for (int c = 0; c < CRITICS; c++) {
                __global float *gradient = pass == REPLAYED_ACTION ? slice.gradient : 0;
                Epilogue epilogue = c ? ACCUMULATE : STORE;
                backward_dense(parameters, FIRST_CRITIC + c, c ? second : first, slice.scratch,
                               gradient, &shared);
                if (gradient)
                    backward_to_encoder(parameters, FIRST_CRITIC + c, slice.scratch, epilogue, &shared);
                else  // the first layer's rows from the action's on
                    backward_to_features(parameters + ACTION_ROW * WIDTH[1], FIRST_CRITIC + c,
                                         ACTIONS, slice.scratch, at_actions, epilogue, &shared);
            }
            if (pass == REPLAYED_ACTION)
                encode_backward(parameters, first, slice.scratch, slice.gradient, 0, &shared);
        }
        FOR_GROUP(block, BATCH_BLOCKS) {
            real weight = is_repeat(batch, block) ? (real)0.0f
                                                  : minibatches[block_number(batch, block)].weight;
            set_actor_gradients(actor->output, at_actions, block, &work[block], weight * temperature);
        }
        backward_dense(parameters, ACTOR, actor, slice.scratch, slice.gradient, &shared);
    }
    float surplus = group_sum(statistics[ACTION_ENTROPY] - target_entropy * statistics[COUNT], &shared);
    if (LOCAL_ID == 0) slice.gradient[LOG_TEMPERATURE_AT] += surplus;
    end_slice(slice, statistics, &shared);
}
