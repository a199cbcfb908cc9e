// What follows each update, so that the next can start without the host. Each function is the
// twin of a method of `HostUpdates` or of `Normaliser`.

// Leaves in `drift` how the networks' inputs have changed.
INLINE void update_normaliser(__global Normaliser *normaliser, __global const CentredSums *all_sums,
                              int blocks, Conclusion settings, __global InputDrift *drift) {
    FOR_GROUP(i, OBSERVATIONS) {
        float sum = 0.0f, squares = 0.0f;
        for (int block = 0; block < blocks; block++) {
            sum += all_sums[block].sum[i];
            squares += all_sums[block].squares[i];
        }
        float old_scale = input_scale(normaliser, i), delta = sum * settings.per_observation;
        float variance = normaliser->variance[i];
        variance += squares * settings.per_observation - settings.rollout_share * variance;
        normaliser->variance[i] = fmax(variance - delta * delta, 0.0f);
        float old_mean = normaliser->mean[i];
        normaliser->mean[i] += delta;
        float scale = input_scale(normaliser, i);
        drift->shrink[i] = fmin(old_scale / scale, 1.0f);
        drift->shift[i] = (normaliser->mean[i] - old_mean) * scale;
    }
}

#if CONVOLUTIONS
INLINE void pool_variances(__global Normaliser *normaliser) {
    float sum = 0.0f;
    for (int i = 0; i < PIXELS; i++) sum += normaliser->variance[i];
    for (int i = 0; i < PIXELS; i++) normaliser->variance[i] = sum / PIXELS;
}
#endif

INLINE void compensate_first_layers(__global float *parameters, __global const InputDrift *drift) {
    int vectors = WIDTH[1] / LANES;
    for (int network = 0; network < NETWORKS; network++)
        FOR_GROUP(v, vectors) {
            __global real *weights = vectors_at(parameters + WEIGHTS_AT[network][0]) + v;
            real moved = 0.0f;
            for (int i = 0; i < OBSERVATIONS; i++)
                moved += (weights[i * vectors] *= drift->shrink[i]) * drift->shift[i];
            vectors_at(parameters + BIAS_AT[network][0])[v] += moved;
        }
}

// Returns the factor on the rewards' gain.
INLINE float rescale_critic_head(__global float *parameters, float gain, Moments pooled,
                                 Conclusion settings) {
    float mean_square
        = pooled.target_squares / pooled.count + pooled.target_mean * pooled.target_mean;
    if (!(settings.gain_rate > 0.0f && mean_square > 0.0f)) return 1.0f;
    bool is_first = gain == 1.0f && settings.is_head_new;
    float rate = is_first ? 1.0f : settings.gain_rate;
    float factor = rsqrt(1.0f - rate + rate * mean_square / settings.wanted_mean_square);
    float kept = is_first ? 0.0f : factor;
    FOR_GROUP(i, WIDTH[DEPTH]) parameters[WEIGHTS_AT[CRITIC][DEPTH] + i] *= kept;
    if (LOCAL_ID == 0) parameters[BIAS_AT[CRITIC][DEPTH]] *= kept;
    return factor;
}

GROUP_KERNEL void conclude_update(__global float *parameters, __global Normaliser *normaliser,
                                  __global float *reward_gain, __global const CentredSums *all_sums,
                                  int blocks, __global const Moments *pooled,
                                  __global float *statistics, __global InputDrift *drift,
                                  __global Report *reports, Conclusion settings) {
    float gain = *reward_gain;
    if (settings.rollout_share > 0.0f)
        update_normaliser(normaliser, all_sums, blocks, settings, drift);
    group_barrier();
    if (settings.compensates) compensate_first_layers(parameters, drift);
    gain *= rescale_critic_head(parameters, gain, *pooled, settings);
    FOR_GROUP(a, PARAMETERS - POLICY_HEAD_AT) {
        __global float *log_std = &parameters[POLICY_HEAD_AT + a];
        *log_std = *log_std > settings.log_std_ceiling ? settings.log_std_ceiling : *log_std;
    }

    if (LOCAL_ID != 0) return;
#if CONVOLUTIONS
    pool_variances(normaliser);
#endif
    __global Report *report = &reports[settings.slot];
    *reward_gain = gain;
    report->moments = *pooled;
    for (int i = 0; i < (int)(sizeof(report->sums) / sizeof(float)); i++) {
        report->sums[i] = statistics[i];
        statistics[i] = 0.0f;
    }
}
