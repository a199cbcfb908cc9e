// The policy's loss for continuous actions. categorical_loss.cl has the same `policy_loss`.

#define LOG_STDS ACTIONS

// Replaces one block of the actor's outputs by the loss's gradient at them.
INLINE void policy_loss(__global const float *parameters, __global const Samples *samples,
                        real weight, Objective objective, __global float *output, int block,
                        real *statistics, real *log_std_gradients) {
    float inverse_std[ACTIONS], log_std_sum = 0.0f;
    real mean[ACTIONS], noise[ACTIONS], squares = 0.0f;
    for (int a = 0; a < ACTIONS; a++) {
        log_std_sum += parameters[LOG_STD_AT + a];
        inverse_std[a] = exp(-parameters[LOG_STD_AT + a]);
        mean[a] = mean_action(output, a, block);
        noise[a] = (samples->action[a] - mean[a]) * inverse_std[a];
        squares += noise[a] * noise[a];
    }
    float mode_log_prob = -log_std_sum - ACTIONS * HALF_LOG_TWO_PI;
    real log_prob = mode_log_prob - 0.5f * squares, entropy = 0.5f * ACTIONS - mode_log_prob;
    real gradient = clipped_objective(samples, weight, log_prob, entropy, objective, statistics);
    for (int a = 0; a < ACTIONS; a++) {
        *lanes_at(output, a, block)
            = activation_gradient(SQUASH, mean[a], gradient * noise[a] * inverse_std[a]);
        log_std_gradients[a]
            += gradient * (noise[a] * noise[a] - 1.0f) - objective.coefficients.entropy * weight;
    }
}
