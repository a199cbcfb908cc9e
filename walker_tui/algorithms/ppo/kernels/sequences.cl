// A batch of sequences, each of which is some steps of one block of envs.
//
// A first pass goes forward and keeps only the memory's states. The loss then takes the steps in
// reverse, and computes each again, so its working memory does not grow with their number.

typedef struct {
    __global const Samples *rollout;
    __global const int *order;
    Batch batch;
    SequenceSizes sizes;
    __global real *all_states;  // [work-group][step][unit][block]: the memory's before that step
} Sequences;

INLINE int place_of(Sequences sequences, int step, int block) {
    return sequences.order[block_number(sequences.batch, block)] + step * sequences.sizes.blocks;
}

INLINE bool is_past_the_rollout(Sequences sequences, int step, int block) {
    return MEMORY && place_of(sequences, step, block) >= sequences.sizes.all_blocks;
}

// It fills a short batch or a short sequence, and must be given no weight.
INLINE bool is_filler(Sequences sequences, int step, int block) {
    return is_repeat(sequences.batch, block) || is_past_the_rollout(sequences, step, block);
}

INLINE __global const Samples *samples_at(Sequences sequences, int step, int block) {
    if (is_past_the_rollout(sequences, step, block)) step = 0;
    return &sequences.rollout[place_of(sequences, step, block)];
}

#if MEMORY
INLINE __global real *state_before(Sequences sequences, int step) {
    return sequences.all_states + ((size_t)GROUP_ID * sequences.sizes.steps + step) * STATE_VECTORS;
}
#endif

// Sets the input and the memory's state. No gradient comes back across an episode's end.
INLINE void load_step(Sequences sequences, int step, Slice slice) {
#if ENCODED_NETWORKS
    group_barrier();
#endif
    FOR_GROUP(block, BATCH_BLOCKS)
        set_input(slice.activations, block, samples_at(sequences, step, block)->observation);
#if MEMORY
    FOR_GROUP(i, STATE_VECTORS) {
        vectors_at(slice.activations->state)[i] = state_before(sequences, step)[i];
        vectors_at(slice.scratch->at_state)[i]
            *= samples_at(sequences, step, i % BATCH_BLOCKS)->continues;
    }
#endif
}

// From the state that the collector had at each sequence's start, with the present weights.
INLINE void replay_states(__global const float *parameters, Sequences sequences, Slice slice,
                          __local Shared *shared) {
#if MEMORY
    FOR_GROUP(i, STATE_VECTORS) {
        int unit = i / BATCH_BLOCKS;
        __global const Samples *first = samples_at(sequences, 0, i % BATCH_BLOCKS);
        state_before(sequences, 0)[i] = unit < MEMORY_UNITS ? first->state[unit] : (real)0.0f;
        vectors_at(slice.scratch->at_state)[i] = 0.0f;
    }
    for (int step = 0; step < sequences.sizes.steps - 1; step++) {
        load_step(sequences, step, slice);
        encode(parameters, slice.activations, shared);
        FOR_GROUP(i, STATE_VECTORS)
            state_before(sequences, step + 1)[i]
                = vectors_at(next_state_in(slice.activations->features))[i]
                  * samples_at(sequences, step, i % BATCH_BLOCKS)->continues;
    }
#endif
}
