// A device's audition: can it build and run the learner's product, and how fast?

KERNEL void trial(__global const float *left, __global const float *right, __global float *sums,
                  int rounds) {
    __global float *own = sums + get_global_id(0) * BATCH * SIDE;
    for (int round = 0; round < rounds; round++)
        multiply((Strided){left, SIDE, 1}, right, own, BATCH, SIDE, SIDE, ACCUMULATE, 0);
}
