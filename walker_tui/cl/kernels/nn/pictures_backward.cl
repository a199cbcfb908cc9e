// The backward pass of pictures.cl. The members of `Backward` that it uses are:
//
//   at_features   [feature][sample], the gradient that it starts from
//   at_convolved  the same, transposed
//   at_maps       the gradients at one sample's maps
//   filters       those of the layers after the first, transposed

INLINE void transpose_all_filters(__global const float *parameters, __global Backward *scratch) {
    UNROLL_ON_CPU for (int layer = 1; layer < CONVOLUTIONS; layer++) {
        Convolution c = CONVOLUTION[layer];
        transpose_filters(c, parameters + c.filters_at, scratch->filters + c.transposed_at);
    }
}

// Adds to the parameters' `gradient`. `at_pixels` is null, or gets the gradient at the pictures,
// as [pixel][sample].
GROUP_FUNCTION void convolve_batch_backward(__global const float *parameters,
                                            __global Activations *activations,
                                            __global Backward *scratch, __global float *gradient,
                                            __global float *at_pixels) {
    group_barrier();
    transpose_part(scratch->at_features, BATCH, CONVOLVED, BATCH, scratch->at_convolved, CONVOLVED);
    __global float *at_maps = scratch->at_maps;
    int last_at = CONVOLUTION[CONVOLUTIONS - 1].output_at;
    for (int sample = 0; sample < BATCH; sample++) {
        load_picture(activations, sample);
        FOR_GROUP(v, last_at / LANES) vectors_at(at_maps)[v] = 0.0f;
        FOR_GROUP(v, CONVOLVED / LANES)
            vectors_at(at_maps + last_at)[v] = vectors_at(scratch->at_convolved + sample * CONVOLVED)[v];
        group_barrier();

        __global const float *maps = activations->maps + sample * SAMPLE_MAPS;
        UNROLL_ON_CPU for (int layer = CONVOLUTIONS - 1; layer >= 0; layer--) {
            Convolution c = CONVOLUTION[layer];
            __global float *own = at_maps + c.output_at;
            convolution_activation_backward(c, maps + MAP_DERIVATIVES_AFTER + c.output_at, own,
                                            at_maps + c.block_at, gradient + c.bias_at);
            add_filter_gradient(c, layer ? maps + c.input_at : activations->picture, own,
                                gradient + c.filters_at);
            if (layer > 0)
                add_input_gradient(c, own, scratch->filters + c.transposed_at,
                                   at_maps + c.input_at);
        }

        Convolution first = CONVOLUTION[0];
        FOR_GROUP(pixel, at_pixels ? PIXELS : 0)
            at_pixels[pixel * BATCH + sample] = gradient_at_input(
                first, at_maps + first.output_at, parameters + first.filters_at, pixel_at(pixel));
    }
    group_barrier();
}
