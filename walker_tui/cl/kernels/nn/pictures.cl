// A stack of convolutions over a batch. It takes one sample at a time through all of the layers,
// so that their maps stay in the nearest caches. The members of `Activations` that it uses are:
//
//   pictures   [sample][pixel]: raw bytes if TAKES_BYTES, and otherwise `input` transposed
//   scaling    for those bytes: the normaliser's shifts, scales and clip, and whether scales differ
//   picture    the present sample's, as the first layer reads it
//   maps       [sample][each layer's output], and then the same for derivatives, if they are kept

__constant Convolution CONVOLUTION[CONVOLUTIONS] = {CONVOLUTION_TABLE};

#define PICTURE_FRAME (PICTURE_ROWS * PICTURE_RUN)

// In `picture`, which has the first layer's border.
INLINE int pixel_at(int pixel) {
    int frame = pixel / PICTURE_FRAME, row = pixel % PICTURE_FRAME / PICTURE_RUN;
    return PICTURE_CORNER + frame * CONVOLUTION[0].input_frame + row * CONVOLUTION[0].input_row
           + pixel % PICTURE_RUN;
}

INLINE void load_picture(__global Activations *activations, int sample) {
#if TAKES_BYTES
    __global const real *shifts = vectors_at(activations->scaling);
    __global const real *scales = shifts + PADDED_PIXELS / LANES;
    float clip = activations->scaling[2 * PADDED_PIXELS];
    // Where the scales are all the same, reading only the first keeps the picture in the cache.
    int scales_step = activations->scaling[2 * PADDED_PIXELS + 1];
#endif
    FOR_GROUP(v, PADDED_PIXELS / LANES) {
        real pixels = to_real(load_lanes(activations->pictures + sample * PADDED_PIXELS + v * LANES));
#if TAKES_BYTES
        pixels = bounded((pixels - shifts[v]) * scales[v * scales_step], -clip, clip);
#endif
#if PICTURE_CORNER
        float each[LANES];
        store_lanes(pixels, each);
        for (int lane = 0; lane < min(LANES, PIXELS - v * LANES); lane++)
            activations->picture[pixel_at(v * LANES + lane)] = each[lane];
#else
        vectors_at(activations->picture)[v] = pixels;
#endif
    }
    group_barrier();
}

// Fills the first rows of `features`.
GROUP_FUNCTION void convolve_batch(__global const float *parameters,
                                   __global Activations *activations) {
    group_barrier();
#if !TAKES_BYTES
    transpose_part(activations->input, BATCH, PADDED_PIXELS, BATCH, activations->pictures,
                   PADDED_PIXELS);
    group_barrier();
#endif
    for (int sample = 0; sample < BATCH; sample++) {
        load_picture(activations, sample);
        __global float *maps = activations->maps + sample * SAMPLE_MAPS;
        UNROLL_ON_CPU for (int layer = 0; layer < CONVOLUTIONS; layer++) {
            Convolution c = CONVOLUTION[layer];
            convolve(c, layer ? maps + c.input_at : activations->picture,
                     parameters + c.filters_at, parameters + c.bias_at, maps + c.block_at,
                     maps + c.output_at, MAP_DERIVATIVES_AFTER);
        }
    }
    transpose_part(activations->maps + CONVOLUTION[CONVOLUTIONS - 1].output_at, SAMPLE_MAPS, BATCH,
                   CONVOLVED, activations->features, BATCH);
    group_barrier();
}
