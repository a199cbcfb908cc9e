// The rules of InvertedDoublePendulum. The joints are the cart's and the two poles'.

#define FALLEN_HEIGHT 1.0f
#define GOAL_HEIGHT 2.0f
#define OBSERVATION_LIMIT 10.0f

INLINE Outcome step_env(__global State *state, const real *action) {
    Forward forward;
    simulate(state, action, &forward);
    state->limit_force = forward.first_limit_force;
    Vec tip = plus(world_point(&forward.frames[TIP_LINK], TIP_X, TIP_Y), forward.origin);
    real low = GOAL_HEIGHT - tip.y, first = state->velocity[1], second = state->velocity[2];
    real penalty = 0.01f * tip.x * tip.x + low * low + 1e-3f * first * first + 5e-3f * second * second;
    mask stands = tip.y > FALLEN_HEIGHT;
    return outcome_of(where(stands, HEALTHY_REWARD, 0.0f) - penalty, !stands);
}

INLINE real clipped(real x) { return bounded(x, -OBSERVATION_LIMIT, OBSERVATION_LIMIT); }

INLINE void observe_env(__global const State *state, real *observation) {
    observation[0] = state->position[0];
    FOR_LINKS(i) {
        if (i > 0) {
            Vec turn = rotation(state->position[i]);
            observation[i] = turn.y;
            observation[DOFS - 1 + i] = turn.x;
        }
        observation[2 * DOFS - 1 + i] = clipped(state->velocity[i]);
    }
    observation[3 * DOFS - 1] = clipped(state->limit_force);
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    reset_joints(state, chosen, stream, true);
    state->limit_force = where(chosen, 0.0f, state->limit_force);
}
