// Returns as distributions over ATOMS values (Bellemare and others, 2017), with the KL divergence
// as the loss. scalar.cl has the same functions.

__constant float SUPPORT[ATOMS] = {SUPPORT_VALUES};

INLINE real largest_logit(__global float *output, int action, int block) {
    real largest = *logit_at(output, action, 0, block);
    for (int atom = 1; atom < ATOMS; atom++)
        largest = larger(*logit_at(output, action, atom, block), largest);
    return largest;
}

// The log of the softmax's denominator, for the logits in the first action's place.
INLINE real log_sum_exp(__global float *output, int block) {
    real largest = largest_logit(output, 0, block), total = 0.0f;
    for (int atom = 0; atom < ATOMS; atom++)
        total += exp(*logit_at(output, 0, atom, block) - largest);
    return largest + log(total);
}

INLINE real action_value(__global float *output, int action, int block) {
    real largest = largest_logit(output, action, block), total = 0.0f, value = 0.0f;
    for (int atom = 0; atom < ATOMS; atom++) {
        real unnormalised = exp(*logit_at(output, action, atom, block) - largest);
        total += unnormalised;
        value += unnormalised * SUPPORT[atom];
    }
    return value / total;
}

// Adds `lower` to each lane's own atom `below`, and `upper` to the atom after it.
INLINE void scatter_add(__global real *atoms, whole below, real lower, real upper) {
    int indices[LANES];
    float lowers[LANES], uppers[LANES];
    store_lanes(below, indices);
    store_lanes(lower, lowers);
    store_lanes(upper, uppers);
    for (int lane = 0; lane < LANES; lane++) {
        __global float *atom = (__global float *)(atoms + indices[lane]) + lane;
        atom[0] += lowers[lane];
        atom[LANES] += uppers[lane];
    }
}

// From the best next action's logits, gathered in the first action's place. Each atom's return,
// reward + discount * support, gives its probability to the two atoms around it.
INLINE void set_targets(__global float *output, int block, __global const Samples *samples,
                        real weight, __global Targets *targets, real *statistics) {
    const float least = SUPPORT[0], most = SUPPORT[ATOMS - 1];
    for (int atom = 0; atom < ATOMS; atom++) targets->atom[atom] = 0.0f;
    real log_total = log_sum_exp(output, block), mean = 0.0f, beyond = 0.0f;
    for (int atom = 0; atom < ATOMS; atom++) {
        real probability = exp(*logit_at(output, 0, atom, block) - log_total);
        real value = samples->reward + samples->discount * SUPPORT[atom];
        real within = bounded(value, least, most);
        real place = smaller((within - least) * ((ATOMS - 1) / (most - least)), ATOMS - 1);
        // Clamped as a whole number, so that not even a NaN can write outside the targets.
        whole below = clamp(to_whole(place), 0, ATOMS - 2);
        real upper = probability * (place - to_real(below));
        scatter_add(targets->atom, below, probability - upper, upper);
        mean += probability * within;
        beyond += where(within != value, probability, 0.0f);
    }
    statistics[MEAN_VALUE] += weight * mean;
    statistics[BEYOND_RANGE] += weight * beyond;
}

// From the taken action's logits, gathered likewise. Replaces the outputs by the gradient of
// `importance` times the loss, and returns the loss.
INLINE real value_loss(__global float *output, int block, whole taken, real importance,
                       __global const Targets *targets, real *statistics) {
    real log_total = log_sum_exp(output, block), divergence = 0.0f;
    for (int atom = 0; atom < ATOMS; atom++) {
        real log_prob = *logit_at(output, 0, atom, block) - log_total;
        real target = targets->atom[atom];
        divergence += target * (log(larger(target, FLT_MIN)) - log_prob);
        duelling_backward(output, atom, block, taken, importance * (exp(log_prob) - target));
    }
    statistics[VALUE_LOSS] += importance * divergence;
    return divergence;
}
