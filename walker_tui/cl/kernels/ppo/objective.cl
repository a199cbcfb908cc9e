// PPO's clipped objective, which is the same for any distribution of actions.

#define BATCH_BLOCKS (BATCH / LANES)

// Sums over samples. Mirrored by `TALLY` in learner.py.
typedef struct {
    float count, policy_loss, value_loss, entropy, approx_kl, clip_fraction;
} Tally;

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
                          real entropy, Objective objective, Tally *tally) {
    float clip = objective.clip;
    real log_ratio = where(weight > 0.0f, log_prob - samples->log_prob, 0.0f);
    real ratio = exp(log_ratio);
    real advantage = weight * (samples->advantage - objective.spread.mean) * objective.spread.scale;
    real gain = advantage * ratio;
    real clipped_gain = advantage * bounded(ratio, 1.0f - clip, 1.0f + clip);

    tally->count += sum_lanes(weight);
    tally->policy_loss -= sum_lanes(smaller(gain, clipped_gain));
    tally->entropy += sum_lanes(weight * entropy);
    tally->approx_kl += sum_lanes(ratio - 1.0f - log_ratio);
    tally->clip_fraction += sum_lanes(where(absolute(ratio - 1.0f) > clip, weight, 0.0f));
    return where(clipped_gain < gain, 0.0f, -gain);
}
