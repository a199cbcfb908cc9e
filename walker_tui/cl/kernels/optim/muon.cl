// Muon (Jordan and others, 2024): a hidden layer's weights step along their momentum with its
// singular values set near 1, so that weak directions learn as fast as strong ones.
// A work-group takes one layer. Each Newton-Schulz round turns X into X (a + b S + c S S), where
// S = X'X is the Gram matrix.

GROUP_KERNEL void muon_step(__global float *directions, __global MuonWorkspace *workspaces,
                            __global float *parameters, float step_size) {
    __local Shared shared;
    int network = GROUP_ID / DEPTH, layer = GROUP_ID % DEPTH;
    int rows = fan_in(network, layer), columns = WIDTH[layer + 1];
    int vectors = rows * columns / LANES;
    __global MuonWorkspace *work = &workspaces[GROUP_ID];
    __global float *now = directions + WEIGHTS_AT[network][layer], *next = work->spare;

    real squares = 0.0f;
    FOR_GROUP(v, vectors) squares += vectors_at(now)[v] * vectors_at(now)[v];
    float shrink = 1.0f / (sqrt(group_sum(squares, &shared)) + MUON_EPSILON);
    FOR_GROUP(v, vectors) vectors_at(now)[v] *= shrink;

    for (int round = 0; round < MUON_ROUNDS; round++) {
        multiply((Strided){now, 1, columns}, now, work->gram, columns, rows, columns, STORE, 0,
                 &shared);
        multiply((Strided){work->gram, columns, 1}, work->gram, work->factor, columns, columns,
                 columns, STORE, 0, &shared);
        FOR_GROUP(v, columns * columns / LANES)
            vectors_at(work->factor)[v]
                = MUON_B * vectors_at(work->gram)[v] + MUON_C * vectors_at(work->factor)[v];
        FOR_GROUP(v, vectors) vectors_at(next)[v] = MUON_A * vectors_at(now)[v];
        multiply((Strided){now, columns, 1}, work->factor, next, rows, columns, columns,
                 ACCUMULATE, 0, &shared);
        __global float *used = now;
        now = next, next = used;
    }
    FOR_GROUP(v, vectors)
        vectors_at(parameters + WEIGHTS_AT[network][layer])[v] -= step_size * vectors_at(now)[v];
}
