// From the slices' sums to a step: average, clip by the whole gradient's norm, Adam.

CREW_KERNEL void average_gradients(__global const real *slice_sums,
                                   __global const float *slice_tallies, int slices,
                                   __global real *gradient, __global float *share_squares,
                                   __global float *tallies, int minibatch) {
    __local Shared shared;
    float count = 0.0f;
    for (int slice = 0; slice < slices; slice++) count += slice_tallies[slice * TALLIES + COUNT];
    FOR_ALL_CREWS(tally, TALLIES) {
        float total = 0.0f;
        for (int slice = 0; slice < slices; slice++) total += slice_tallies[slice * TALLIES + tally];
        tallies[minibatch * TALLIES + tally] = total;
    }

    float per_sample = 1.0f / fmax(count, 1.0f);
    real squares = 0.0f;
    FOR_ALL_CREWS(v, PARAMETERS / LANES) {
        real sum = slice_sums[v];
        for (int slice = 1; slice < slices; slice++)
            sum += slice_sums[(size_t)slice * (PARAMETERS / LANES) + v];
        gradient[v] = sum *= per_sample;
        squares += sum * sum;
    }
    float share = crew_sum(squares, &shared);
    if (MEMBER == 0) share_squares[CREW_NUMBER] = share;
}

// `step_size` and `square_scale` carry Adam's two bias corrections. The first `left_to_muon`
// parameters take no step here, and get a heading for muon.cl instead.
CREW_KERNEL void adam_step(__global const real *gradient, __global const float *share_squares,
                           __global real *parameters, __global real *means, __global real *squares,
                           __global real *headings, int left_to_muon, float max_norm,
                           float step_size, float square_scale, float min_log_std) {
    float norm_squared = 0.0f;
    for (int share = 0; share < CREWS; share++) norm_squared += share_squares[share];
    real shrink = smaller(max_norm / (sqrt(norm_squared) + 1e-6f), 1.0f);

    FOR_ALL_CREWS(v, PARAMETERS / LANES) {
        real slope = gradient[v] * shrink;
        real mean = means[v] += (slope - means[v]) * ADAM_MEAN_RATE;
        real square = squares[v] += (slope * slope - squares[v]) * ADAM_SQUARE_RATE;
        if (v < left_to_muon / LANES)
            headings[v] = mean + (slope - mean) * ADAM_MEAN_RATE;  // Nesterov's look ahead
        else
            parameters[v] -= step_size * mean / (native_sqrt(square * square_scale) + ADAM_EPSILON);
        if (v >= LOG_STD_AT / LANES) parameters[v] = larger(parameters[v], min_log_std);
    }
}
