// A crew is the CREW work-items that share one task. On a CPU it is a single work-item, and
// all of this compiles to nothing. On a GPU it is a work-group, with a little local memory.

#if CREW == 1
#define CREW_KERNEL KERNEL
#define MEMBER 0
#define meet()
#define UNROLL_ALONE UNROLL
#define CREW_FUNCTION OUTLINED

typedef struct {
    float unused;
} Shared;

#else
#define CREW_KERNEL KERNEL __attribute__((reqd_work_group_size(CREW, 1, 1)))
#define MEMBER ((int)get_local_id(0))
#define meet() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define UNROLL_ALONE  // copies of a barrier slow a compiler down, and gain nothing
// Not static: an optimiser would then name the kernel's local memory inside the function,
// and PoCL 3.1 would give all work-groups the same copy of it.
#define CREW_FUNCTION __attribute__((noinline))

// For square.cl, which sets the members out SIDE by SIDE.
#define SIDE (CREW == 256 ? 16 : CREW == 64 ? 8 : 4)
#define REACH 4
#define SQUARE (SIDE * REACH)
#define SLAB 16

typedef struct {
    float slabs[2][SLAB][SQUARE + 1];  // + 1 spreads a column over the memory's banks
    float partial_sums[CREW];
} Shared;
#endif

#define CREW_NUMBER ((int)get_global_id(0) / CREW)
#define CREWS ((int)get_global_size(0) / CREW)
#define FOR_CREW(i, count) for (int i = MEMBER; i < (count); i += CREW)

INLINE int share_start(int crew, int count) { return (long)count * crew / CREWS; }

// Each crew of the launch takes one run of the items.
#define FOR_ALL_CREWS(i, count) \
    for (int i = share_start(CREW_NUMBER, count) + MEMBER, \
             end = share_start(CREW_NUMBER + 1, count); i < end; i += CREW)

// Over all lanes of all members, in a fixed order. Every member must call it, and gets it.
INLINE float crew_sum(real x, __local Shared *shared) {
#if CREW == 1
    return sum_lanes(x);
#else
    // In two rounds of SIDE, which need fewer barriers than halving does.
    __local float *sums = shared->partial_sums;
    meet();
    sums[MEMBER] = x;
    meet();
    if (MEMBER < SIDE)
        for (int row = 1; row < SIDE; row++) sums[MEMBER] += sums[row * SIDE + MEMBER];
    meet();
    float total = 0.0f;
    for (int column = 0; column < SIDE; column++) total += sums[column];
    return total;
#endif
}

INLINE bool crew_any(mask chosen, __local Shared *shared) {
    return CREW == 1 ? any_lane(chosen) : crew_sum(where(chosen, 1.0f, 0.0f), shared) > 0.0f;
}

// A matrix read one number at a time, so that a transposed one costs nothing.
typedef struct {
    __global const float *at;
    int row_step, column_step;
} Strided;

INLINE Strided transposed(Strided a) { return (Strided){a.at, a.column_step, a.row_step}; }
