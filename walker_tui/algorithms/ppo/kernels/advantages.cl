// Generalised advantage estimation (Schulman and others, 2016), and the moments that normalise it.
//
//   delta     = reward + gamma * next_value - value
//   advantage = delta + gamma * lam * (the next step's advantage, within an episode)
//
// A value is the horizon times the critic's output, whose target is itself plus the advantage.

KERNEL void estimate_advantages(__global Samples *rollout, __global Moments *moments, int steps,
                                float gamma, float lam) {
    int block = get_global_id(0), blocks = get_global_size(0);
    real advantage = 0.0f, next_value = 0.0f, weights = 0.0f, sum = 0.0f, value_sum = 0.0f;
    for (int step = steps - 1; step >= 0; step--) {
        __global Samples *samples = &rollout[step * blocks + block];
        // The two lines above, with gamma taken out of both terms.
        real next_return
            = samples->bootstrap_value + samples->continues * (next_value + lam * advantage);
        real value = samples->horizon * samples->value;
        advantage = samples->advantage = samples->reward + gamma * next_return - value;
        next_value = value;
        weights += samples->weight;
        sum += samples->weight * advantage;
        value_sum += samples->weight * samples->value;
    }

    float count = sum_lanes(weights);  // 0 if the block's agents have all left
    float mean = sum_lanes(sum) / fmax(count, 1.0f);
    float target_mean = mean + sum_lanes(value_sum) / fmax(count, 1.0f);
    real squares = 0.0f, target_squares = 0.0f;
    for (int step = 0; step < steps; step++) {
        __global const Samples *samples = &rollout[step * blocks + block];
        real deviation = samples->advantage - mean;
        real target_deviation = samples->advantage + samples->value - target_mean;
        squares += samples->weight * deviation * deviation;
        target_squares += samples->weight * target_deviation * target_deviation;
    }
    moments[block] = (Moments){.count = count,
                               .advantage_mean = mean,
                               .advantage_squares = sum_lanes(squares),
                               .target_mean = target_mean,
                               .target_squares = sum_lanes(target_squares)};
}

// Every lane holds the same number.
INLINE float group_total(float x, __local Shared *shared) { return group_sum(x, shared) / LANES; }

// One work-group pools the blocks' moments, to standardise the advantages.
GROUP_KERNEL void pool_moments(__global const Moments *moments, int blocks,
                               __global Moments *pooled, __global AdvantageScaling *scaling,
                               int standardises) {
    __local Shared shared;
    float count = 0.0f, sum = 0.0f, target_sum = 0.0f, squares = 0.0f, target_squares = 0.0f;
    FOR_GROUP(block, blocks) {
        count += moments[block].count;
        sum += moments[block].count * moments[block].advantage_mean;
        target_sum += moments[block].count * moments[block].target_mean;
    }
    count = group_total(count, &shared);
    float mean = group_total(sum, &shared) / count;
    float target_mean = group_total(target_sum, &shared) / count;
    FOR_GROUP(block, blocks) {
        __global const Moments *own = &moments[block];
        float deviation = own->advantage_mean - mean;
        float target_deviation = own->target_mean - target_mean;
        squares += own->advantage_squares + own->count * deviation * deviation;
        target_squares += own->target_squares + own->count * target_deviation * target_deviation;
    }
    squares = group_total(squares, &shared);
    target_squares = group_total(target_squares, &shared);
    if (LOCAL_ID != 0) return;
    *pooled = (Moments){count, mean, squares, target_mean, target_squares};
    *scaling = (AdvantageScaling){mean, 1.0f / sqrt(squares / count + ADVANTAGE_EPSILON)};
    if (!standardises) *scaling = (AdvantageScaling){0.0f, 1.0f};
}
