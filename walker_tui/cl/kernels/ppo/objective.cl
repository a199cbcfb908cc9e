// PPO's clipped objective, which is the same for any distribution of actions.

// Mirrored by `TALLY` in learner.py.
enum { COUNT, POLICY_LOSS, VALUE_LOSS, ENTROPY, APPROX_KL, CLIP_FRACTION, TALLIES };

// Over the samples that each lane has seen.
typedef struct {
    real tallies[TALLIES];
    real log_std_slopes[ACTION_WIDTH];
} Sums;

// What standardises the advantages.
typedef struct {
    float mean, scale;
} Spread;

typedef struct {
    Spread spread;
    float clip, entropy_coef;
} Objective;

// Tallies one block of samples, and returns the loss's slope at their log-probabilities.
INLINE real clipped_slope(__global const Samples *samples, real weight, real log_prob,
                          real entropy, Objective objective, Sums *sums) {
    float clip = objective.clip;
    real log_ratio = where(weight > 0.0f, log_prob - samples->log_prob, 0.0f);
    real ratio = exp(log_ratio);
    real advantage = weight * (samples->advantage - objective.spread.mean) * objective.spread.scale;
    real gain = advantage * ratio;
    real clipped_gain = advantage * bounded(ratio, 1.0f - clip, 1.0f + clip);

    sums->tallies[COUNT] += weight;
    sums->tallies[POLICY_LOSS] -= smaller(gain, clipped_gain);
    sums->tallies[ENTROPY] += weight * entropy;
    sums->tallies[APPROX_KL] += ratio - 1.0f - log_ratio;
    sums->tallies[CLIP_FRACTION] += where(absolute(ratio - 1.0f) > clip, weight, 0.0f);
    return where(clipped_gain < gain, 0.0f, -gain);
}
