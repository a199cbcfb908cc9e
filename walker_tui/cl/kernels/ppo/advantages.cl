// Generalised advantage estimation, and the moments that normalise it.

// Mirrored by `MOMENTS` in learner.py.
typedef struct {
    float count, advantage, advantage_squared, target, target_squared;
} Moments;

KERNEL void estimate_advantages(__global Samples *rollout, __global Moments *moments, int steps,
                                float gamma, float lam) {
    int block = get_global_id(0), blocks = get_global_size(0);
    real advantage = 0.0f, next_value = 0.0f;
    real count = 0.0f, sum = 0.0f, squares = 0.0f, target_sum = 0.0f, target_squares = 0.0f;
    for (int step = steps - 1; step >= 0; step--) {
        __global Samples *samples = &rollout[step * blocks + block];
        real ahead = samples->tail_value + samples->carries_on * (next_value + lam * advantage);
        next_value = samples->value;
        advantage = samples->advantage = samples->reward + gamma * ahead - next_value;

        real weight = samples->weight, target = advantage + next_value;
        count += weight;
        sum += weight * advantage;
        squares += weight * advantage * advantage;
        target_sum += weight * target;
        target_squares += weight * target * target;
    }
    moments[block] = (Moments){sum_lanes(count), sum_lanes(sum), sum_lanes(squares),
                               sum_lanes(target_sum), sum_lanes(target_squares)};
}

typedef struct {
    float mean, scale;
} Spread;

KERNEL void measure_spread(__global const Moments *moments, int blocks, __global Spread *spread) {
    float count = 0.0f, sum = 0.0f, squares = 0.0f;
    for (int block = 0; block < blocks; block++) {
        count += moments[block].count;
        sum += moments[block].advantage;
        squares += moments[block].advantage_squared;
    }
    float mean = sum / count;
    float variance = fmax(squares / count - mean * mean, 0.0f);
    *spread = (Spread){mean, 1.0f / sqrt(variance + ADVANTAGE_EPSILON)};
}
