// From the slices' sums to a step: average, clip by the whole gradient's norm, Adam.
// Both kernels give each work-item the same share of the parameters.

INLINE int share_start(int share) {
    return (long)(PARAMETERS / LANES) * share / (int)get_global_size(0);
}

KERNEL void average_gradients(__global const real *slice_sums, __global const Tally *slice_tallies,
                              int slices, __global real *gradient, __global float *share_squares,
                              __global Tally *tallies, int minibatch) {
    Tally total = slice_tallies[0];
    for (int slice = 1; slice < slices; slice++) {
        Tally more = slice_tallies[slice];
        total = (Tally){total.count + more.count, total.policy_loss + more.policy_loss,
                        total.value_loss + more.value_loss, total.entropy + more.entropy,
                        total.approx_kl + more.approx_kl, total.clip_fraction + more.clip_fraction};
    }
    int share = get_global_id(0);
    if (share == 0) tallies[minibatch] = total;

    float per_sample = 1.0f / fmax(total.count, 1.0f);
    real squares = 0.0f;
    for (int v = share_start(share), end = share_start(share + 1); v < end; v++) {
        real sum = slice_sums[v];
        for (int slice = 1; slice < slices; slice++)
            sum += slice_sums[(size_t)slice * (PARAMETERS / LANES) + v];
        gradient[v] = sum *= per_sample;
        squares += sum * sum;
    }
    share_squares[share] = sum_lanes(squares);
}

// `step_size` and `square_scale` carry Adam's two bias corrections.
KERNEL void adam_step(__global const real *gradient, __global const float *share_squares,
                      __global real *parameters, __global real *means, __global real *squares,
                      float max_norm, float step_size, float square_scale) {
    float norm_squared = 0.0f;
    for (int share = 0; share < get_global_size(0); share++) norm_squared += share_squares[share];
    real shrink = smaller(max_norm / (sqrt(norm_squared) + 1e-6f), 1.0f);

    int share = get_global_id(0);
    for (int v = share_start(share), end = share_start(share + 1); v < end; v++) {
        real slope = gradient[v] * shrink;
        real mean = means[v] += (slope - means[v]) * ADAM_MEAN_RATE;
        real square = squares[v] += (slope * slope - squares[v]) * ADAM_SQUARE_RATE;
        parameters[v] -= step_size * mean / (native_sqrt(square * square_scale) + ADAM_EPSILON);
    }
}
