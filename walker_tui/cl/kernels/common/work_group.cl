// A work-group of GROUP_SIZE work-items shares one task. On a CPU it is a single work-item, and
// all of this compiles to nothing. On a GPU it has barriers and a little local memory.

#if GROUP_SIZE == 1
#define GROUP_KERNEL KERNEL
#define LOCAL_ID 0
#define group_barrier()
#define UNROLL_ON_CPU UNROLL
#define GROUP_FUNCTION OUTLINED

typedef struct {
    float unused;
} Shared;

#else
#define GROUP_KERNEL KERNEL __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define LOCAL_ID ((int)get_local_id(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define UNROLL_ON_CPU  // copies of a barrier slow a compiler down, and gain nothing
// Not static: an optimiser would then name the kernel's local memory inside the function,
// and PoCL 3.1 would give all work-groups the same copy of it.
#define GROUP_FUNCTION __attribute__((noinline))

// For local_tiles.cl, which sets the work-items out GROUP_SIDE by GROUP_SIDE.
#define GROUP_SIDE (GROUP_SIZE == 256 ? 16 : GROUP_SIZE == 64 ? 8 : 4)
#define ITEM_TILE 4
#define GROUP_TILE (GROUP_SIDE * ITEM_TILE)
#define TILE_DEPTH 16

typedef struct {
    float tiles[2][TILE_DEPTH][GROUP_TILE + 1];  // + 1 spreads a column over the memory's banks
    float partial_sums[GROUP_SIZE];
} Shared;
#endif

#define GROUP_ID ((int)get_global_id(0) / GROUP_SIZE)
#define GROUP_COUNT ((int)get_global_size(0) / GROUP_SIZE)
#define FOR_GROUP(i, count) for (int i = LOCAL_ID; i < (count); i += GROUP_SIZE)

INLINE int group_start(int group, int count) { return (long)count * group / GROUP_COUNT; }

// Each work-group of the launch takes one run of the items.
#define FOR_ALL_GROUPS(i, count) \
    for (int i = group_start(GROUP_ID, count) + LOCAL_ID, \
             end = group_start(GROUP_ID + 1, count); i < end; i += GROUP_SIZE)

// Over all lanes of the work-group, in a fixed order. Every work-item must call it, and gets it.
INLINE float group_sum(real x, __local Shared *shared) {
#if GROUP_SIZE == 1
    return sum_lanes(x);
#else
    // In two rounds of GROUP_SIDE, which need fewer barriers than halving does.
    __local float *sums = shared->partial_sums;
    group_barrier();
    sums[LOCAL_ID] = x;
    group_barrier();
    if (LOCAL_ID < GROUP_SIDE)
        for (int row = 1; row < GROUP_SIDE; row++)
            sums[LOCAL_ID] += sums[row * GROUP_SIDE + LOCAL_ID];
    group_barrier();
    float total = 0.0f;
    for (int column = 0; column < GROUP_SIDE; column++) total += sums[column];
    return total;
#endif
}

INLINE bool group_any(mask chosen, __local Shared *shared) {
    return GROUP_SIZE == 1 ? any_lane(chosen) : group_sum(where(chosen, 1.0f, 0.0f), shared) > 0.0f;
}

// A matrix read one number at a time, so that a transposed one costs nothing.
typedef struct {
    __global const float *at;
    int row_step, column_step;
} Strided;

INLINE Strided transposed(Strided a) { return (Strided){a.at, a.column_step, a.row_step}; }
