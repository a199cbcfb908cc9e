// One convolution of a batch, by the functions of nn/convolution.cl. A work-group takes whole
// samples, and keeps its own sum of the filters' gradient.

__constant Convolution LAYER[1] = {CONVOLUTION_TABLE};

GROUP_KERNEL void convolution_forward(__global const float *x, __global const float *filters,
                                      __global const float *bias, __global float *y, int samples) {
    Convolution c = LAYER[0];
    for (int sample = GROUP_ID; sample < samples; sample += GROUP_COUNT)
        convolve(c, x + sample * c.input_frame, filters, bias, 0,
                 y + sample * c.rows * c.output_row, 0);
}

// `x_gradient` may be null. If it is not, the channels are whole vectors.
GROUP_KERNEL void convolution_backward(__global const float *x,
                                       __global const float *transposed_filters,
                                       __global const float *y_gradient,
                                       __global float *filter_gradients, __global float *x_gradient,
                                       int samples) {
    Convolution c = LAYER[0];
    int weights = c.height * c.width * c.channels * c.filters;
    __global float *own = filter_gradients + GROUP_ID * weights;
    FOR_GROUP(v, weights / LANES) vectors_at(own)[v] = 0.0f;
    for (int sample = GROUP_ID; sample < samples; sample += GROUP_COUNT) {
        __global const float *gradient = y_gradient + sample * c.rows * c.output_row;
        FOR_GROUP(v, x_gradient ? c.input_frame / LANES : 0)
            vectors_at(x_gradient + sample * c.input_frame)[v] = 0.0f;
        group_barrier();
        add_filter_gradient(c, x + sample * c.input_frame, gradient, own);
        if (x_gradient)
            add_input_gradient(c, gradient, transposed_filters, x_gradient + sample * c.input_frame);
    }
}
