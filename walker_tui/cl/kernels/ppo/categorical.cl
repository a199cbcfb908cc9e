// Discrete actions: the actor's outputs are logits, and an action is a choice's index.
// gaussian.cl has the same functions. Every move of a device env is legal.

// A logit this far below the best has no chance at all, yet its product with 0 is still 0.
#define FORBIDDEN_LOGIT -1e30f
#define DRAWS_AN_ACTION 1

// Turns one block's logits into log-probabilities.
INLINE void log_softmax(__global float *output, int block) {
    real best = *lanes_at(output, 0, block), total = 0.0f;
    for (int a = 1; a < ACTIONS; a++) best = larger(best, *lanes_at(output, a, block));
    for (int a = 0; a < ACTIONS; a++) total += exp(*lanes_at(output, a, block) -= best);
    real log_total = log(total);
    for (int a = 0; a < ACTIONS; a++) *lanes_at(output, a, block) -= log_total;
}

INLINE void likeliest_action(__global float *output, real *action) {
    real best = *lanes_at(output, 0, 0);
    action[0] = 0.0f;
    for (int a = 1; a < ACTIONS; a++) {
        action[0] = where(*lanes_at(output, a, 0) > best, (float)a, action[0]);
        best = larger(best, *lanes_at(output, a, 0));
    }
}

// Returns its log-probability.
INLINE real sample_action(__global const float *parameters, __global float *output,
                          Stream *stream, real *action) {
    log_softmax(output, 0);
    real unspent = uniform(stream), log_prob = 0.0f;
    action[0] = 0.0f;
    for (int a = 0; a < ACTIONS; a++) {
        real own_log_prob = *lanes_at(output, a, 0);
        action[0] = where(unspent > 0.0f, (float)a, action[0]);
        log_prob = where(unspent > 0.0f, own_log_prob, log_prob);
        unspent -= exp(own_log_prob);
    }
    return log_prob;
}

// Replaces one block of the actor's outputs by the loss's slope at them.
INLINE void policy_loss(__global const float *parameters, __global const Samples *samples,
                        real weight, Objective objective, __global float *output, int block,
                        Sums *sums) {
    for (int a = 0; a < ACTIONS; a++) {
        mask forbidden = (samples->forbidden[a / 32] & (1u << a % 32)) != 0;
        *lanes_at(output, a, block) = where(forbidden, FORBIDDEN_LOGIT, *lanes_at(output, a, block));
    }
    log_softmax(output, block);

    real chosen_log_prob = 0.0f, entropy = 0.0f;
    for (int a = 0; a < ACTIONS; a++) {
        real log_prob = *lanes_at(output, a, block);
        chosen_log_prob = where(samples->action[0] == (float)a, log_prob, chosen_log_prob);
        entropy -= exp(log_prob) * log_prob;
    }
    real slope = clipped_slope(samples, weight, chosen_log_prob, entropy, objective, sums);
    for (int a = 0; a < ACTIONS; a++) {
        real log_prob = *lanes_at(output, a, block), chance = exp(log_prob);
        *lanes_at(output, a, block)
            = slope * (where(samples->action[0] == (float)a, 1.0f, 0.0f) - chance)
              + objective.entropy_coef * weight * (chance * (log_prob + entropy));
    }
}
