// Continuous actions: the actor's outputs, through SQUASH, are the means of a Gaussian.
// categorical.cl has the same functions.

#define HALF_LOG_TWO_PI 0.91893853f
#define DRAWS_AN_ACTION (ACTIONS + ACTIONS % 2)

INLINE real mean_action(__global float *output, int a, int block) {
    return activate(SQUASH, *lanes_at(output, a, block));
}

INLINE void likeliest_action(__global float *output, real *action) {
    for (int a = 0; a < ACTIONS; a++) action[a] = mean_action(output, a, 0);
}

// Returns its log-probability.
INLINE real sample_action(__global const float *parameters, __global float *output,
                          Stream *stream, real *action) {
    real log_prob = -ACTIONS * HALF_LOG_TWO_PI;
    Vec pair;
    for (int a = 0; a < ACTIONS; a++) {
        if (a % 2 == 0) pair = normal_pair(stream);
        real noise = a % 2 ? pair.y : pair.x;
        float log_std = parameters[LOG_STD_AT + a];
        action[a] = mean_action(output, a, 0) + exp(log_std) * noise;
        log_prob -= 0.5f * noise * noise + log_std;
    }
    return log_prob;
}

// Replaces one block of the actor's outputs by the loss's slope at them.
INLINE void policy_loss(__global const float *parameters, __global const Samples *samples,
                        real weight, Objective objective, __global float *output, int block,
                        Sums *sums) {
    float precision[ACTIONS], log_std_sum = 0.0f;
    real mean[ACTIONS], noise[ACTIONS], squares = 0.0f;
    for (int a = 0; a < ACTIONS; a++) {
        log_std_sum += parameters[LOG_STD_AT + a];
        precision[a] = exp(-parameters[LOG_STD_AT + a]);
        mean[a] = mean_action(output, a, block);
        noise[a] = (samples->action[a] - mean[a]) * precision[a];
        squares += noise[a] * noise[a];
    }
    float peak = -log_std_sum - ACTIONS * HALF_LOG_TWO_PI;
    real slope = clipped_slope(samples, weight, peak - 0.5f * squares, 0.5f * ACTIONS - peak,
                               objective, sums);
    for (int a = 0; a < ACTIONS; a++) {
        *lanes_at(output, a, block)
            = slope_before(SQUASH, mean[a], slope * noise[a] * precision[a]);
        sums->log_std_slopes[a]
            += slope * (noise[a] * noise[a] - 1.0f) - objective.entropy_coef * weight;
    }
}
