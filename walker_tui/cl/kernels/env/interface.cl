// A device env's own file follows this one, and defines:
//
//   State                                    its members hold one value a lane
//   void reset_env(__global State *, mask chosen, Stream *)
//   Outcome step_env(__global State *, const real *action)
//   void observe_env(__global const State *, real *observation)

// The task's own members of `Outcome`, if it has any, start as zeros.
INLINE Outcome outcome_of(real reward, mask terminated) {
    Outcome outcome = {.reward = reward, .terminated = terminated};
    return outcome;
}

// The constant tables lie behind the last block of envs. Every lane holds the same offset.
#define TABLES_OF(state) \
    ((__global const uint *)(state) + *(__global const int *)&(state)->tables_offset)

// Released names, which users' kernels may call.
#define CREW_FUNCTION GROUP_FUNCTION
INLINE real inner(Vec a, Vec b) { return vec_dot(a, b); }
INLINE real wedge(Vec a, Vec b) { return vec_cross(a, b); }
