// The rules of InvertedPendulum. The joints are the cart's and the pole's.

#define MOST_TILT 0.2f

INLINE Outcome step_env(__global State *state, const real *action) {
    Forward forward;
    simulate(state, action, &forward);
    mask stands = absolute(state->position[1]) <= MOST_TILT;
    return outcome_of(where(stands, 1.0f, 0.0f), !stands);
}

INLINE void observe_env(__global const State *state, real *observation) {
    FOR_LINKS(i) {
        observation[i] = state->position[i];
        observation[DOFS + i] = state->velocity[i];
    }
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    reset_joints(state, chosen, stream, false);
}
