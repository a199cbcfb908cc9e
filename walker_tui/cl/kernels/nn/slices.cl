// What every loss kernel shares. A work-group takes one slice of a minibatch and keeps its own
// sums, so that any number of slices add up in a fixed order. A loss kernel has this form:
//
//   GROUP_KERNEL void my_loss(SLICE_ARGUMENTS, its own arguments) {
//       __local Shared shared;
//       Slice slice = BEGIN_SLICE();
//       real statistics[STATISTICS] = {0.0f};
//       FOR_BATCHES(batch, span) {
//           write the inputs, `forward`, replace the outputs by their gradients, `backward`
//       }
//       end_slice(slice, statistics, &shared);
//   }
//
// `statistics[COUNT]` must count the samples, since the gradient is divided by it.

#define SLICE_ARGUMENTS \
    __global const float *parameters, __global Workspace *workspaces, \
    __global float *slice_gradients, __global float *slice_statistics, Span span

#define BEGIN_SLICE() begin_slice(parameters, workspaces, slice_gradients, slice_statistics, span)

typedef struct {
    __global Activations *activations;
    __global Backward *scratch;
    __global float *gradient, *statistics;
} Slice;

// A long minibatch comes in several launches, and all but the first add to the sums so far.
INLINE Slice begin_slice(SLICE_ARGUMENTS) {
    Slice slice = {&workspaces[GROUP_ID].activations, &workspaces[GROUP_ID].backward,
                   slice_gradients + (size_t)GROUP_ID * PARAMETERS,
                   slice_statistics + GROUP_ID * STATISTICS};
    if (!span.accumulates) {
        FOR_GROUP(v, PARAMETERS / LANES) vectors_at(slice.gradient)[v] = 0.0f;
        FOR_GROUP(i, STATISTICS) slice.statistics[i] = 0.0f;
        transpose_weights(parameters, slice.scratch);
    }
    return slice;
}

#if TAKES_BYTES
// Gives each slice its own copy of how to normalise pictures.
GROUP_KERNEL void set_scaling(__global const float *scaling, __global Workspace *workspaces) {
    FOR_GROUP(i, 2 * PADDED_PIXELS + 2) workspaces[GROUP_ID].activations.scaling[i] = scaling[i];
}
#endif

// Blocks of samples that go through the network together. The last batch may have too few.
typedef struct {
    int first, blocks;
} Batch;

#define FOR_BATCHES(batch, span) \
    for (Batch batch = {span.first + GROUP_ID * BATCH_BLOCKS, \
                        span.blocks - GROUP_ID * BATCH_BLOCKS}; \
         batch.blocks > 0; \
         batch.first += GROUP_COUNT * BATCH_BLOCKS, batch.blocks -= GROUP_COUNT * BATCH_BLOCKS)

// A short batch repeats its first block, which must then be given no weight.
INLINE bool is_repeat(Batch batch, int block) { return block >= batch.blocks; }
INLINE int block_number(Batch batch, int block) {
    return batch.first + (is_repeat(batch, block) ? 0 : block);
}

INLINE void end_slice(Slice slice, const real *statistics, __local Shared *shared) {
    for (int i = 0; i < STATISTICS; i++) {
        float total = group_sum(statistics[i], shared);
        if (LOCAL_ID == 0) slice.statistics[i] += total;
    }
}
