// A device env's own file follows this one, and defines:
//
//   State                                    its members hold one value a lane
//   void reset_env(__global State *, mask chosen, Stream *)
//   Outcome step_env(__global State *, const real *action)
//   void observe_env(__global const State *, real *observation)

typedef struct {
    real reward;
    mask terminated;
    // For a walker's shaping.
    mask fell;
    real metres;
} Outcome;

INLINE Outcome outcome_of(real reward, mask terminated) {
    return (Outcome){reward, terminated, (mask)0, (real)0.0f};
}
