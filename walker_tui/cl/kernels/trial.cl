// A device's trial: can it build and run the learner's product, and how fast?

GROUP_KERNEL void trial(__global const float *left, __global const float *right,
                        __global float *sums, int rounds) {
    __local Shared shared;
    __global float *own = sums + GROUP_ID * BATCH * WIDTH;
    for (int round = 0; round < rounds; round++)
        multiply((Strided){left, WIDTH, 1}, right, own, BATCH, WIDTH, WIDTH, ACCUMULATE, 0,
                 &shared);
}
