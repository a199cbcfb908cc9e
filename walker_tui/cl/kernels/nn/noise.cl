// Noisy layers. The parameters hold every mean, and then every sigma in the same order.
//
// A vector of weights has one scalar and one vector of a draw as its noise's factors.
// `factor_indices` says which, and noise.py builds it.

GROUP_KERNEL void add_noise(__global const real *parameters, __global const int2 *factor_indices,
                            __global const float *draws, int draw_at, __global real *noise,
                            __global real *noisy) {
    __global const float *draw = draws + draw_at;
    FOR_ALL_GROUPS(v, PARAMETERS / LANES) {
        int2 indices = factor_indices[v];
        real product = draw[indices.x] * ((__global const real *)draw)[indices.y];
        noise[v] = product;
        noisy[v] = parameters[v] + parameters[PARAMETERS / LANES + v] * product;
    }
}
