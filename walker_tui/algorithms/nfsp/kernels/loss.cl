// Both of NFSP's losses and their gradients, in the form that nn/slices.cl describes.

enum { AVERAGE, RESPONSE };

// The forward passes. The first is the best response's, with the target weights.
enum { NEXT_VALUES, VALUES, LOGITS_OF_AVERAGE };

// The host has laid the samples out one after another, and lanes want them side by side.
INLINE bits gathered(__global const uint *rows, int width, int block, int word) {
    uint words[LANES];
    UNROLL for (int lane = 0; lane < LANES; lane++)
        words[lane] = rows[(size_t)(block * LANES + lane) * width + word];
    return load_lanes(words);
}

INLINE void unpack_input(__global const uint *rows, int width, int number,
                         __global Activations *activations, int block) {
    for (int word = 0; word < INPUT_WORDS; word++) {
        bits packed = gathered(rows, width, number, word);
        if (!IS_BYTES) *lanes_at(activations->input, word, block) = as_real(packed);
        for (int i = 4 * word; IS_BYTES && i < min(4 * word + 4, INPUTS); i++)
            *lanes_at(activations->input, i, block) = to_real(as_whole(packed >> 8 * (i % 4) & 255u));
    }
}

INLINE void mask_outputs(__global const uint *rows, int width, int number, __global float *output,
                         int block) {
    bits word;
    for (int a = 0; a < ACTIONS; a++) {
        if (a % 32 == 0) word = gathered(rows, width, number, INPUT_WORDS + a / 32);
        __global real *own = lanes_at(output, a, block);
        *own = where((word & 1u << a % 32) != 0, FORBIDDEN_LOGIT, *own);
    }
}

INLINE real best_value(__global float *output, int block) {
    real best = FORBIDDEN_LOGIT;
    for (int a = 0; a < ACTIONS; a++) best = larger(best, *lanes_at(output, a, block));
    return best;
}

// Each of these replaces a block of outputs by the loss's gradient at them, and returns the loss.

INLINE real response_loss(__global float *output, int block, whole taken, real target, real weight) {
    real loss = 0.0f;
    for (int a = 0; a < ACTIONS; a++) {
        real error = where(taken == a, weight * (*lanes_at(output, a, block) - target), 0.0f);
        *lanes_at(output, a, block) = 2.0f * error;
        loss += error * error;
    }
    return loss;
}

INLINE real average_loss(__global float *output, int block, whole made, real weight) {
    real loss = 0.0f;
    log_softmax(output, 0, block);
    for (int a = 0; a < ACTIONS; a++) {
        real log_prob = *lanes_at(output, a, block);
        *lanes_at(output, a, block) = weight * (exp(log_prob) - where(made == a, 1.0f, 0.0f));
        loss -= where(made == a, weight * log_prob, 0.0f);
    }
    return loss;
}

// Only the samples before the `count`-th are real. `all_targets` is [group][block of a batch].
GROUP_KERNEL void nfsp_loss(SLICE_ARGUMENTS, __global const float *target_parameters,
                            __global const uint *remembered, __global const uint *positions,
                            __global const whole *actions, __global const real *rewards,
                            __global const real *discounts, __global const uint *next_positions,
                            __global real *all_targets, int count) {
    __local Shared shared;
    Slice slice = BEGIN_SLICE();
    __global Activations *activations = slice.activations;
    __global float *output = activations->output;
    __global real *targets = all_targets + GROUP_ID * BATCH_BLOCKS;
    real statistics[STATISTICS] = {0.0f};

    FOR_BATCHES(batch, span) {
        // A loop, because PoCL takes minutes over three copies of `forward` and their barriers.
        for (int pass = NEXT_VALUES; pass <= LOGITS_OF_AVERAGE; pass++) {
            int network = pass == LOGITS_OF_AVERAGE ? AVERAGE : RESPONSE;
            int width = network == AVERAGE ? POSITION_WORDS + 1 : POSITION_WORDS;
            __global const uint *rows
                = pass == NEXT_VALUES ? next_positions : pass == VALUES ? positions : remembered;
            FOR_GROUP(block, BATCH_BLOCKS)
                unpack_input(rows, width, block_number(batch, block), activations, block);
            forward(pass == NEXT_VALUES ? target_parameters : parameters, network, activations,
                    &shared);

            FOR_GROUP(block, BATCH_BLOCKS) {
                int number = block_number(batch, block);
                real weight = where(env_numbers(number) < count, 1.0f, 0.0f);
                if (is_repeat(batch, block)) weight = 0.0f;
                if (pass != VALUES) mask_outputs(rows, width, number, output, block);
                if (pass == NEXT_VALUES) {
                    targets[block] = rewards[number] + discounts[number] * best_value(output, block);
                    statistics[COUNT] += weight;
                } else if (pass == VALUES) {
                    statistics[RESPONSE_LOSS]
                        += response_loss(output, block, actions[number], targets[block], weight);
                } else {
                    whole made = as_whole(gathered(rows, width, number, POSITION_WORDS));
                    statistics[AVERAGE_LOSS] += average_loss(output, block, made, weight);
                }
            }
            if (pass != NEXT_VALUES)
                backward(parameters, network, activations, slice.scratch, slice.gradient, &shared);
        }
    }
    end_slice(slice, statistics, &shared);
}
