// The backward pass of gru.cl, which uses up `gates`.
//
// The gradient at h' is the sum of the last rows of `at_features` and of `at_state`, which the
// step after this one has left. This step leaves in `at_state` the gradient at h.

GROUP_FUNCTION void remember_backward(__global const float *parameters,
                                      __global Activations *activations,
                                      __global Backward *scratch, __global float *gradient,
                                      __local Shared *shared) {
    __global float *own = activations->gates[FROM_INPUT], *old = activations->gates[FROM_STATE];
    group_barrier();
    FOR_GROUP(i, STATE_VECTORS) {
        real reset = *gate(own, RESET_GATE, i), update = *gate(own, UPDATE_GATE, i);
        real candidate = *gate(own, CANDIDATE, i), state = vectors_at(activations->state)[i];
        real at_new = vectors_at(next_state_in(scratch->at_features))[i]
                      + vectors_at(scratch->at_state)[i];
        real at_candidate = activation_gradient(TANH, candidate, at_new * (1.0f - update));
        *gate(own, RESET_GATE, i) = *gate(old, RESET_GATE, i)
            = activation_gradient(SIGMOID, reset, at_candidate * *gate(old, CANDIDATE, i));
        *gate(own, UPDATE_GATE, i) = *gate(old, UPDATE_GATE, i)
            = activation_gradient(SIGMOID, update, at_new * (state - candidate));
        *gate(own, CANDIDATE, i) = at_candidate;
        *gate(old, CANDIDATE, i) = at_candidate * reset;
        vectors_at(scratch->at_state)[i] = at_new * update;
    }

    UNROLL_ON_CPU for (int from = FROM_INPUT; from <= FROM_STATE; from++) {
        bool is_state = from == FROM_STATE;
        int inputs = is_state ? MEMORY : ENCODED;
        group_barrier();
        transpose_matrix(activations->gates[from], GATE_ROWS, BATCH, scratch->at_gates);
        group_barrier();
        add_rows(scratch->at_gates, GATE_ROWS, gradient + MEMORY_BIAS_AT[from]);
        multiply((Strided){is_state ? activations->state : activations->features, BATCH, 1},
                 scratch->at_gates, gradient + MEMORY_WEIGHTS_AT[from], inputs, BATCH, GATE_ROWS,
                 ACCUMULATE, 0, shared);
        if (is_state || CONVOLUTIONS)
            multiply((Strided){parameters + MEMORY_WEIGHTS_AT[from], GATE_ROWS, 1},
                     activations->gates[from], is_state ? scratch->at_state : scratch->at_features,
                     inputs, GATE_ROWS, BATCH, ACCUMULATE, 0, shared);
    }
}
