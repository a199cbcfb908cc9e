// What the actor's outputs mean. The first LOGITS are those of CHOICES categorical distributions,
// one after another. The other MEANS, through SQUASH, are the means of a Gaussian.

#define HALF_LOG_TWO_PI 0.91893853f
#define LOG_STD_AT POLICY_HEAD_AT
// A logit this far below the best has a probability of 0, yet its product with 0 is still 0.
#define FORBIDDEN_LOGIT -1e30f

__constant int FIRST_LOGIT[CHOICES + 1] = {CHOICE_OFFSETS};

#define FOR_OPTIONS(a, choice) for (int a = FIRST_LOGIT[choice]; a < FIRST_LOGIT[choice + 1]; a++)

// Turns one block's logits for one choice into log-probabilities.
INLINE void log_softmax(__global float *output, int choice, int block) {
    real best = *lanes_at(output, FIRST_LOGIT[choice], block), total = 0.0f;
    FOR_OPTIONS(a, choice) best = larger(best, *lanes_at(output, a, block));
    FOR_OPTIONS(a, choice) total += exp(*lanes_at(output, a, block) -= best);
    real log_total = log(total);
    FOR_OPTIONS(a, choice) *lanes_at(output, a, block) -= log_total;
}

INLINE real mean_action(__global float *output, int a, int block) {
    return activate(SQUASH, *lanes_at(output, LOGITS + a, block));
}
