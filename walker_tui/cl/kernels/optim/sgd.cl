// SGD with momentum, as torch has it. It follows adam.cl's `average_gradients`.

GROUP_KERNEL void sgd_step(__global const real *gradients, __global const float *group_squares,
                           __global real *parameters, __global real *velocities, SgdStep sgd) {
    real clip_factor = clipping(group_squares, sgd.max_norm);
    FOR_ALL_GROUPS(v, IS_NOISY ? 2 * VECTORS : VECTORS) {
        real step = gradients[v] * clip_factor + sgd.gradient_decay * parameters[v];
        if (sgd.momentum > 0.0f) step = velocities[v] = sgd.momentum * velocities[v] + step;
        parameters[v] -= sgd.lr * step;
        if (is_in_policy_head(v)) parameters[v] = larger(parameters[v], sgd.head_floor);
    }
}
