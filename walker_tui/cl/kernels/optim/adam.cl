// From the slices' sums to a step: average, clip by the whole gradient's norm, Adam.

#define VECTORS (PARAMETERS / LANES)

// `noise` is the forward pass's, if the layers are noisy.
GROUP_KERNEL void average_gradients(__global const real *slice_gradients,
                                    __global const float *slice_statistics, int slices,
                                    __global const real *noise, __global real *gradient,
                                    __global float *group_squares, __global float *statistics) {
    __local Shared shared;
    float count = 0.0f;
    for (int slice = 0; slice < slices; slice++)
        count += slice_statistics[slice * STATISTICS + COUNT];
    FOR_ALL_GROUPS(i, STATISTICS) {
        float total = 0.0f;
        for (int slice = 0; slice < slices; slice++)
            total += slice_statistics[slice * STATISTICS + i];
        statistics[i] += total;
    }

    float per_sample = 1.0f / fmax(count, 1.0f);
    real squares = 0.0f;
    FOR_ALL_GROUPS(v, VECTORS) {
        real sum = slice_gradients[v];
        for (int slice = 1; slice < slices; slice++)
            sum += slice_gradients[(size_t)slice * VECTORS + v];
        gradient[v] = sum *= per_sample;
        squares += sum * sum;
#if IS_NOISY
        gradient[VECTORS + v] = sum *= noise[v];
        squares += sum * sum;
#endif
    }
    float total = group_sum(squares, &shared);
    if (LOCAL_ID == 0) group_squares[GROUP_ID] = total;
}

// The factor that brings the whole gradient's norm down to `max_norm`.
INLINE real clipping(__global const float *group_squares, float max_norm) {
    float norm_squared = 0.0f;
    for (int group = 0; group < GROUP_COUNT; group++) norm_squared += group_squares[group];
    return smaller(max_norm / (sqrt(norm_squared) + 1e-6f), 1.0f);
}

INLINE bool is_in_policy_head(int v) { return v >= POLICY_HEAD_AT / LANES && v < VECTORS; }

// `adam.step_size` and `adam.square_scale` carry Adam's two bias corrections. The first
// `adam.muon_parameters` take no step here, and get an update direction for muon.cl instead.
GROUP_KERNEL void adam_step(__global const real *gradients, __global const float *group_squares,
                            __global real *parameters, __global real *means,
                            __global real *squares, __global real *directions, AdamStep adam) {
    real clip_factor = clipping(group_squares, adam.max_norm);
    FOR_ALL_GROUPS(v, IS_NOISY ? 2 * VECTORS : VECTORS) {
        real gradient = gradients[v] * clip_factor + adam.gradient_decay * parameters[v];
        parameters[v] *= adam.decay_factor;
        real mean = means[v] += (gradient - means[v]) * ADAM_MEAN_RATE;
        real square = squares[v] += (gradient * gradient - squares[v]) * ADAM_SQUARE_RATE;
        if (v < adam.muon_parameters / LANES)
            directions[v] = mean + (gradient - mean) * ADAM_MEAN_RATE;  // Nesterov momentum
        else
            parameters[v] -= adam.step_size * mean
                             / (native_sqrt(square * adam.square_scale) + ADAM_EPSILON);
        if (is_in_policy_head(v)) parameters[v] = larger(parameters[v], adam.head_floor);
    }
}

// Moves a target network's parameters a share `tau` of the way to the learning network's.
GROUP_KERNEL void soft_update(__global real *target, __global const real *parameters, float tau) {
    FOR_ALL_GROUPS(v, IS_NOISY ? 2 * VECTORS : VECTORS)
        target[v] = (1.0f - tau) * target[v] + tau * parameters[v];
}
