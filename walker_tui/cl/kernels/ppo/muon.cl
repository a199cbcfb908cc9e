// Muon (Jordan and others, 2024): a hidden layer's weights step along their momentum with its
// singular values evened out, so that weak directions learn as fast as strong ones.
// A crew takes one layer. Each Newton-Schulz round makes X into X (a + b S + c S S), S = X'X.

typedef struct {
    float gram[WIDEST * WIDEST], factor[WIDEST * WIDEST], spare[WIDEST * WIDEST_INPUT];
} MuonWorkspace;

CREW_KERNEL void muon_step(__global float *headings, __global MuonWorkspace *workspaces,
                           __global float *parameters, float step_size) {
    __local Shared shared;
    int network = CREW_NUMBER / DEPTH, layer = CREW_NUMBER % DEPTH;
    int rows = WIDTH[layer], columns = WIDTH[layer + 1], vectors = rows * columns / LANES;
    __global MuonWorkspace *work = &workspaces[CREW_NUMBER];
    __global float *now = headings + WEIGHTS_AT[network][layer], *next = work->spare;

    real squares = 0.0f;
    FOR_CREW(v, vectors) squares += vectors_at(now)[v] * vectors_at(now)[v];
    float shrink = 1.0f / (sqrt(crew_sum(squares, &shared)) + MUON_EPSILON);
    FOR_CREW(v, vectors) vectors_at(now)[v] *= shrink;

    for (int round = 0; round < MUON_ROUNDS; round++) {
        multiply((Strided){now, 1, columns}, now, work->gram, columns, rows, columns, STORE, 0,
                 &shared);
        multiply((Strided){work->gram, columns, 1}, work->gram, work->factor, columns, columns,
                 columns, STORE, 0, &shared);
        FOR_CREW(v, columns * columns / LANES)
            vectors_at(work->factor)[v]
                = MUON_B * vectors_at(work->gram)[v] + MUON_C * vectors_at(work->factor)[v];
        FOR_CREW(v, vectors) vectors_at(next)[v] = MUON_A * vectors_at(now)[v];
        multiply((Strided){now, columns, 1}, work->factor, next, rows, columns, columns,
                 ACCUMULATE, 0, &shared);
        __global float *used = now;
        now = next, next = used;
    }
    FOR_CREW(v, vectors)
        vectors_at(parameters + WEIGHTS_AT[network][layer])[v] -= step_size * vectors_at(now)[v];
}
