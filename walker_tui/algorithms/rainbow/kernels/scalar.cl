// Plain action values, with Huber's loss. distributional.cl has the same functions.

INLINE real action_value(__global float *output, int action, int block) {
    return *logit_at(output, action, 0, block);
}

// From the best next action's value, gathered in the first action's place.
INLINE void set_targets(__global float *output, int block, __global const Samples *samples,
                        real weight, __global Targets *targets, real *statistics) {
    targets->atom[0] = samples->reward + samples->discount * action_value(output, 0, block);
    statistics[MEAN_VALUE] += weight * targets->atom[0];
}

// From the taken action's value, gathered likewise. Replaces the outputs by the gradient of
// `importance` times the loss, and returns the error.
INLINE real value_loss(__global float *output, int block, whole taken, real importance,
                       __global const Targets *targets, real *statistics) {
    real difference = action_value(output, 0, block) - targets->atom[0];
    real error = absolute(difference);
    statistics[VALUE_LOSS] += importance * where(error < 1.0f, 0.5f * error * error, error - 0.5f);
    duelling_backward(output, 0, block, taken, importance * bounded(difference, -1.0f, 1.0f));
    return error;
}
