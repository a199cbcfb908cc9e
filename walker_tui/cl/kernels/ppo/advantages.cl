// Generalised advantage estimation, and the moments that normalise it.

// Of one block of envs. Squares are about the block's own mean, because returns can be far
// larger than their spread. Mirrored by `MOMENTS` in learner.py.
typedef struct {
    float count, advantage_mean, advantage_squares, target_mean, target_squares;
} Moments;

KERNEL void estimate_advantages(__global Samples *rollout, __global Moments *moments, int steps,
                                float gamma, float lam) {
    int block = get_global_id(0), blocks = get_global_size(0);
    real advantage = 0.0f, next_value = 0.0f, weights = 0.0f, sum = 0.0f, value_sum = 0.0f;
    for (int step = steps - 1; step >= 0; step--) {
        __global Samples *samples = &rollout[step * blocks + block];
        real ahead = samples->tail_value + samples->carries_on * (next_value + lam * advantage);
        next_value = samples->value;
        advantage = samples->advantage = samples->reward + gamma * ahead - next_value;
        weights += samples->weight;
        sum += samples->weight * advantage;
        value_sum += samples->weight * next_value;
    }

    float count = sum_lanes(weights), mean = sum_lanes(sum) / count;
    float target_mean = mean + sum_lanes(value_sum) / count;
    real squares = 0.0f, target_squares = 0.0f;
    for (int step = 0; step < steps; step++) {
        __global const Samples *samples = &rollout[step * blocks + block];
        real gap = samples->advantage - mean;
        real target_gap = samples->advantage + samples->value - target_mean;
        squares += samples->weight * gap * gap;
        target_squares += samples->weight * target_gap * target_gap;
    }
    moments[block]
        = (Moments){count, mean, sum_lanes(squares), target_mean, sum_lanes(target_squares)};
}

// One crew.
CREW_KERNEL void measure_spread(__global const Moments *moments, int blocks,
                                __global Spread *spread) {
    __local Shared shared;
    float count = 0.0f, sum = 0.0f, squares = 0.0f;
    FOR_CREW(block, blocks) {
        count += moments[block].count;
        sum += moments[block].count * moments[block].advantage_mean;
    }
    // Every lane holds the same number.
    count = crew_sum(count, &shared) / LANES;
    float mean = crew_sum(sum, &shared) / LANES / count;
    FOR_CREW(block, blocks) {
        float gap = moments[block].advantage_mean - mean;
        squares += moments[block].advantage_squares + moments[block].count * gap * gap;
    }
    float variance = crew_sum(squares, &shared) / LANES / count;
    if (MEMBER == 0) *spread = (Spread){mean, 1.0f / sqrt(variance + ADVANTAGE_EPSILON)};
}
