// Acting with one discrete choice: an action is a choice's index.
// gaussian.cl has the same `mode_action` and `sample_action`. A device env has no masks.

#define DRAWS_PER_ACTION 1

INLINE void mode_action(__global float *output, real *action) {
    real best = *lanes_at(output, 0, 0);
    action[0] = 0.0f;
    for (int a = 1; a < LOGITS; a++) {
        action[0] = where(*lanes_at(output, a, 0) > best, (float)a, action[0]);
        best = larger(best, *lanes_at(output, a, 0));
    }
}

// Returns its log-probability.
INLINE real sample_action(__global const float *parameters, __global float *output,
                          Stream *stream, real *action) {
    log_softmax(output, 0, 0);
    real unspent = uniform(stream), log_prob = 0.0f;
    action[0] = 0.0f;
    for (int a = 0; a < LOGITS; a++) {
        real own_log_prob = *lanes_at(output, a, 0);
        action[0] = where(unspent > 0.0f, (float)a, action[0]);
        log_prob = where(unspent > 0.0f, own_log_prob, log_prob);
        unspent -= exp(own_log_prob);
    }
    return log_prob;
}
