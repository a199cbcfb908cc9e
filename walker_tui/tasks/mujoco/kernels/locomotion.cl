// The rules of Hopper, Walker2d and HalfCheetah. The first three joints are x, height and tilt.

INLINE mask is_between(real x, float low, float high) { return (x > low) & (x < high); }

INLINE mask is_healthy(__global const State *state) {
    mask healthy = is_between(state->position[1], HEALTHY_Z_RANGE)
                   & is_between(state->position[2], HEALTHY_ANGLE_RANGE);
    FOR_LINKS(i) {
        if (i >= 2) healthy &= is_between(state->position[i], HEALTHY_STATE_RANGE);
        healthy &= is_between(state->velocity[i], HEALTHY_STATE_RANGE);
    }
    return healthy;
}

INLINE Outcome step_env(__global State *state, const real *action) {
    Forward forward;
    real start = state->position[0], effort = 0.0f;
    simulate(state, action, &forward);
    real speed = (state->position[0] - start) * (1.0f / (FRAME_SKIP * TIME_STEP));
    for (int m = 0; m < ACTION_WIDTH; m++) effort += action[m] * action[m];
    mask healthy = is_healthy(state);
    real reward = FORWARD_REWARD_WEIGHT * speed - CTRL_COST_WEIGHT * effort
                  + where(healthy, HEALTHY_REWARD, 0.0f);
    return outcome_of(reward, TERMINATE_WHEN_UNHEALTHY ? !healthy : (mask)0);
}

INLINE void observe_env(__global const State *state, real *observation) {
    const int skipped = EXCLUDE_CURRENT_POSITIONS_FROM_OBSERVATION;
    FOR_LINKS(i) {
        if (i >= skipped) observation[i - skipped] = state->position[i];
        observation[DOFS - skipped + i] = bounded(state->velocity[i], -SPEED_CLIP, SPEED_CLIP);
    }
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    reset_joints(state, chosen, stream, STARTS_WITH_NORMAL_SPEEDS);
}
