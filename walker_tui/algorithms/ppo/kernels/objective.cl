// PPO's clipped objective, which is the same for any distribution of actions.

typedef struct {
    AdvantageScaling scaling;
    Coefficients coefficients;
} Objective;

// Adds one block of samples to the statistics, and returns the loss's gradient at their
// log-probabilities.
INLINE real clipped_objective(__global const Samples *samples, real weight, real log_prob,
                              real entropy, Objective objective, real *statistics) {
    float clip = objective.coefficients.clip;
    real log_ratio = where(weight > 0.0f, log_prob - samples->log_prob, 0.0f);
    real ratio = exp(log_ratio);
    real advantage
        = weight * (samples->advantage - objective.scaling.mean) * objective.scaling.scale;
    real surrogate = advantage * ratio;
    real clipped = advantage * bounded(ratio, 1.0f - clip, 1.0f + clip);

    statistics[COUNT] += weight;
    statistics[POLICY_LOSS] -= smaller(surrogate, clipped);
    statistics[ENTROPY] += weight * entropy;
    statistics[APPROX_KL] += ratio - 1.0f - log_ratio;
    statistics[CLIP_FRACTION] += where(absolute(ratio - 1.0f) > clip, weight, 0.0f);
    return where(clipped < surrogate, 0.0f, -surrogate);
}
