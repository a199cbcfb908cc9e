// The policy's loss for discrete actions. gaussian_loss.cl has the same `policy_loss`.

#define LOG_STDS 0
// A logit this far below the best has a probability of 0, yet its product with 0 is still 0.
#define FORBIDDEN_LOGIT -1e30f

// Replaces one block of the actor's outputs by the loss's gradient at them.
INLINE void policy_loss(__global const float *parameters, __global const Samples *samples,
                        real weight, Objective objective, __global float *output, int block,
                        real *statistics, real *log_std_gradients) {
    for (int a = 0; a < ACTIONS; a++) {
        mask forbidden = (samples->forbidden[a / 32] & (1u << a % 32)) != 0;
        __global real *logit = lanes_at(output, a, block);
        *logit = where(forbidden, FORBIDDEN_LOGIT, *logit);
    }
    log_softmax(output, block);

    real chosen_log_prob = 0.0f, entropy = 0.0f;
    for (int a = 0; a < ACTIONS; a++) {
        real log_prob = *lanes_at(output, a, block);
        chosen_log_prob = where(samples->action[0] == (float)a, log_prob, chosen_log_prob);
        entropy -= exp(log_prob) * log_prob;
    }
    real gradient
        = clipped_objective(samples, weight, chosen_log_prob, entropy, objective, statistics);
    for (int a = 0; a < ACTIONS; a++) {
        real log_prob = *lanes_at(output, a, block), probability = exp(log_prob);
        *lanes_at(output, a, block)
            = gradient * (where(samples->action[0] == (float)a, 1.0f, 0.0f) - probability)
              + objective.coefficients.entropy * weight * (probability * (log_prob + entropy));
    }
}
