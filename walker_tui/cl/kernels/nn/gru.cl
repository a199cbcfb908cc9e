// One step of a gated recurrent unit, for a batch. With x its input and h its state:
//
//   reset      r  = logistic(W_r x + U_r h)
//   update     z  = logistic(W_z x + U_z h)
//   candidate  n  = tanh(W_n x + r * (U_n h))
//   new state  h' = n + z * (h - n)
//
// Each product has a bias. W and U are stored [input][gate][unit], and all else [unit][sample].
// x is the first ENCODED rows of `features`, and h' becomes the rest. `gates` holds W x and U h,
// and then r, z and n in place of W x.

enum { RESET_GATE, UPDATE_GATE, CANDIDATE, GATES };
enum { FROM_INPUT, FROM_STATE };

#define GATE_ROWS (GATES * MEMORY)
#define STATE_VECTORS (MEMORY * BATCH / LANES)

__constant int MEMORY_WEIGHTS_AT[2] = {MEMORY_WEIGHT_OFFSETS};
__constant int MEMORY_BIAS_AT[2] = {MEMORY_BIAS_OFFSETS};

INLINE __global real *gate(__global float *gates, int kind, int i) {
    return vectors_at(gates) + kind * STATE_VECTORS + i;
}

INLINE __global float *next_state_in(__global float *features) {
    return features + ENCODED * BATCH;
}

GROUP_FUNCTION void remember(__global const float *parameters, __global Activations *activations,
                             __local Shared *shared) {
    UNROLL_ON_CPU for (int from = FROM_INPUT; from <= FROM_STATE; from++) {
        FOR_GROUP(i, GATES * STATE_VECTORS)
            vectors_at(activations->gates[from])[i]
                = parameters[MEMORY_BIAS_AT[from] + i / (BATCH / LANES)];
        multiply((Strided){parameters + MEMORY_WEIGHTS_AT[from], 1, GATE_ROWS},
                 from == FROM_INPUT ? activations->features : activations->state,
                 activations->gates[from], GATE_ROWS, from == FROM_INPUT ? ENCODED : MEMORY, BATCH,
                 ACCUMULATE, 0, shared);
    }
    __global float *own = activations->gates[FROM_INPUT], *old = activations->gates[FROM_STATE];
    FOR_GROUP(i, STATE_VECTORS) {
        real reset = quick_logistic(*gate(own, RESET_GATE, i) + *gate(old, RESET_GATE, i));
        real update = quick_logistic(*gate(own, UPDATE_GATE, i) + *gate(old, UPDATE_GATE, i));
        real candidate = quick_tanh(*gate(own, CANDIDATE, i) + reset * *gate(old, CANDIDATE, i));
        *gate(own, RESET_GATE, i) = reset;
        *gate(own, UPDATE_GATE, i) = update;
        *gate(own, CANDIDATE, i) = candidate;
        vectors_at(next_state_in(activations->features))[i]
            = candidate + update * (vectors_at(activations->state)[i] - candidate);
    }
    group_barrier();
}
