// Rainbow's targets, loss and gradient, in the form that nn/slices.cl describes.

// The first of the legal actions with the highest value.
INLINE whole best_action(__global float *output, int block, __global const Samples *samples) {
    real best_value = -INFINITY;
    whole best = 0;
    for (int a = 0; a < ACTIONS; a++) {
        real value = action_value(output, a, block);
        mask is_better = (samples->next_legal[a] != 0) & (value > best_value);
        best = is_better ? (whole)a : best;
        best_value = where(is_better, value, best_value);
    }
    return best;
}

// The forward passes. The first one picks the best next action: that is the online network's with
// double Q-learning, and otherwise the target network's.
enum { SELECTION, TARGET, PREDICTION };
#define FIRST_PASS (IS_DOUBLE ? SELECTION : TARGET)

// `parameters` are the online network's. Both networks' weights have their noise in them.
GROUP_KERNEL void rainbow_loss(SLICE_ARGUMENTS, __global const float *target_parameters,
                               __global const Samples *minibatches, __global Targets *all_targets,
                               __global real *errors) {
    __local Shared shared;
    Slice slice = BEGIN_SLICE();
    __global Activations *activations = slice.activations;
    __global float *output = activations->output;
    __global Targets *targets = all_targets + GROUP_ID * BATCH_BLOCKS;
    real statistics[STATISTICS] = {0.0f};

    FOR_BATCHES(batch, span) {
        // A loop, because PoCL takes minutes over three copies of `forward` and their barriers.
        for (int pass = FIRST_PASS; pass <= PREDICTION; pass++) {
            FOR_GROUP(block, BATCH_BLOCKS) {
                __global const Samples *samples = &minibatches[block_number(batch, block)];
                set_input(activations, block,
                          pass == PREDICTION ? samples->observation : samples->next_observation);
            }
            forward(pass == TARGET ? target_parameters : parameters, ACTOR, activations, &shared);
            FOR_GROUP(block, BATCH_BLOCKS) {
                __global const Samples *samples = &minibatches[block_number(batch, block)];
                real weight = is_repeat(batch, block) ? (real)0.0f : samples->weight;
                duelling_forward(output, block);
                if (pass == FIRST_PASS) targets[block].best = best_action(output, block, samples);
                if (pass == TARGET) {
                    gather_action(output, block, targets[block].best);
                    set_targets(output, block, samples, weight, &targets[block], statistics);
                    statistics[COUNT] += weight;
                } else if (pass == PREDICTION) {
                    gather_action(output, block, samples->action);
                    real error = value_loss(output, block, samples->action,
                                            weight * samples->importance, &targets[block],
                                            statistics);
                    if (!is_repeat(batch, block)) errors[block_number(batch, block)] = error;
                }
            }
        }
        backward(parameters, ACTOR, activations, slice.scratch, slice.gradient, &shared);
    }
    end_slice(slice, statistics, &shared);
}
