// The policy's loss. An action's choices and its continuous numbers are independent, so their
// log-probabilities add up, and so do their entropies. nn/distributions.cl has the layout.

INLINE mask was_chosen(__global const Samples *samples, int choice, int a) {
    return samples->action[choice] == (float)(a - FIRST_LOGIT[choice]);
}

// Leaves the options' log-probabilities in `output`, and returns that of the one that was taken.
INLINE real choice_forward(__global const Samples *samples, __global float *output, int choice,
                           int block, real *entropy) {
#if LOGITS
    FOR_OPTIONS(a, choice) {
        mask forbidden = (samples->forbidden[a / 32] & (1u << a % 32)) != 0;
        __global real *logit = lanes_at(output, a, block);
        *logit = where(forbidden, FORBIDDEN_LOGIT, *logit);
    }
#endif
    log_softmax(output, choice, block);
    real chosen_log_prob = 0.0f;
    *entropy = 0.0f;
    FOR_OPTIONS(a, choice) {
        real log_prob = *lanes_at(output, a, block);
        chosen_log_prob = where(was_chosen(samples, choice, a), log_prob, chosen_log_prob);
        *entropy -= exp(log_prob) * log_prob;
    }
    return chosen_log_prob;
}

// `gradient` is the loss's at the action's log-probability, and `bonus` the entropy's weight.
INLINE void choice_backward(__global const Samples *samples, __global float *output, int choice,
                            int block, real entropy, real gradient, real bonus) {
    FOR_OPTIONS(a, choice) {
        real log_prob = *lanes_at(output, a, block), probability = exp(log_prob);
        *lanes_at(output, a, block)
            = gradient * (where(was_chosen(samples, choice, a), 1.0f, 0.0f) - probability)
              + bonus * (probability * (log_prob + entropy));
    }
}

// Replaces one block of the actor's outputs by the loss's gradient at them.
INLINE void policy_loss(__global const float *parameters, __global const Samples *samples,
                        real weight, Objective objective, __global float *output, int block,
                        real *statistics, real *log_std_gradients) {
    // Each has a spare place, because C has no arrays of length zero.
    float inverse_std[MEANS + 1], log_std_sum = 0.0f;
    real mean[MEANS + 1], noise[MEANS + 1], entropies[CHOICES + 1], squares = 0.0f;
    for (int a = 0; a < MEANS; a++) {
        log_std_sum += parameters[LOG_STD_AT + a];
        inverse_std[a] = exp(-parameters[LOG_STD_AT + a]);
        mean[a] = mean_action(output, a, block);
        noise[a] = (samples->action[CHOICES + a] - mean[a]) * inverse_std[a];
        squares += noise[a] * noise[a];
    }
    float mode_log_prob = -log_std_sum - MEANS * HALF_LOG_TWO_PI;
    real log_prob = mode_log_prob - 0.5f * squares, entropy = 0.5f * MEANS - mode_log_prob;
    for (int choice = 0; choice < CHOICES; choice++) {
        log_prob += choice_forward(samples, output, choice, block, &entropies[choice]);
        entropy += entropies[choice];
    }

    real gradient = clipped_objective(samples, weight, log_prob, entropy, objective, statistics);
    real bonus = objective.coefficients.entropy * weight;
    for (int choice = 0; choice < CHOICES; choice++)
        choice_backward(samples, output, choice, block, entropies[choice], gradient, bonus);
    for (int a = 0; a < MEANS; a++) {
        *lanes_at(output, LOGITS + a, block)
            = activation_gradient(SQUASH, mean[a], gradient * noise[a] * inverse_std[a]);
        log_std_gradients[a] += gradient * (noise[a] * noise[a] - 1.0f) - bonus;
    }
}
