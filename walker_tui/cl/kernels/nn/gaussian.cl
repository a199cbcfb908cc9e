// Acting with continuous actions alone.
// categorical.cl has the same `mode_action` and `sample_action`.

#define DRAWS_PER_ACTION (MEANS + MEANS % 2)

INLINE void mode_action(__global float *output, real *action) {
    for (int a = 0; a < MEANS; a++) action[a] = mean_action(output, a, 0);
}

// Returns its log-probability.
INLINE real sample_action(__global const float *parameters, __global float *output,
                          Stream *stream, real *action) {
    real log_prob = -MEANS * HALF_LOG_TWO_PI;
    Vec pair;
    for (int a = 0; a < MEANS; a++) {
        if (a % 2 == 0) pair = normal_pair(stream);
        real noise = a % 2 ? pair.y : pair.x;
        float log_std = parameters[LOG_STD_AT + a];
        action[a] = mean_action(output, a, 0) + exp(log_std) * noise;
        log_prob -= 0.5f * noise * noise + log_std;
    }
    return log_prob;
}
