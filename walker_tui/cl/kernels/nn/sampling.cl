// From one block of the actor's outputs to actions. An action is the index of each choice's option,
// and then the continuous numbers.

#define DRAWS_PER_ACTION (CHOICES + MEANS + MEANS % 2)

INLINE void mode_action(__global float *output, real *action) {
    for (int choice = 0; choice < CHOICES; choice++) {
        real best = *lanes_at(output, FIRST_LOGIT[choice], 0);
        action[choice] = 0.0f;
        FOR_OPTIONS(a, choice) {
            real logit = *lanes_at(output, a, 0);
            action[choice] = where(logit > best, (float)(a - FIRST_LOGIT[choice]), action[choice]);
            best = larger(best, logit);
        }
    }
    for (int a = 0; a < MEANS; a++) action[CHOICES + a] = mean_action(output, a, 0);
}

// Returns its log-probability.
INLINE real sample_option(__global float *output, int choice, Stream *stream, real *option) {
    log_softmax(output, choice, 0);
    real unspent = uniform(stream), log_prob = 0.0f;
    *option = 0.0f;
    FOR_OPTIONS(a, choice) {
        real own_log_prob = *lanes_at(output, a, 0);
        // Rounding may leave some of the draw unspent, which must not go to a forbidden option.
        mask takes = (unspent > 0.0f) & !(own_log_prob < 0.5f * FORBIDDEN_LOGIT);
        *option = where(takes, (float)(a - FIRST_LOGIT[choice]), *option);
        log_prob = where(takes, own_log_prob, log_prob);
        unspent -= exp(own_log_prob);
    }
    return log_prob;
}

// Returns its log-probability.
INLINE real sample_action(__global const float *parameters, __global float *output,
                          Stream *stream, real *action) {
    real log_prob = -MEANS * HALF_LOG_TWO_PI;
    for (int choice = 0; choice < CHOICES; choice++)
        log_prob += sample_option(output, choice, stream, &action[choice]);
    Vec pair;
    for (int a = 0; a < MEANS; a++) {
        if (a % 2 == 0) pair = normal_pair(stream);
        real noise = a % 2 ? pair.y : pair.x;
        float log_std = parameters[LOG_STD_AT + a];
        action[CHOICES + a] = mean_action(output, a, 0) + exp(log_std) * noise;
        log_prob -= 0.5f * noise * noise + log_std;
    }
    return log_prob;
}
