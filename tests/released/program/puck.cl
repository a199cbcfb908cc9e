// It goes out of its way to use the helpers that the released docs and cartpole.cl showed.

typedef struct {
    real place[2], heading, grip;
    whole turns[2];
} State;

INLINE real either_side(Stream *stream) { return 2.0f * uniform(stream) - 1.0f; }

CREW_FUNCTION real reward_at(real x, real y) { return 1.0f - absolute(x) - absolute(y); }

KERNEL void unused(__global real *numbers) { numbers[0] = reward_at(numbers[1], numbers[2]); }

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    Vec place = vec(state->place[0], state->place[1]);
    real x = either_side(stream), y = either_side(stream);
    place = vec_where(chosen, vec(x, y), place);
    state->place[0] = place.x;
    state->place[1] = place.y;
    state->heading = where(chosen, M_PI_F * either_side(stream), state->heading);
    state->grip = where(chosen, 1.0f + 0.1f * normal_pair(stream).x, state->grip);
    UNROLL for (int side = 0; side < 2; side++)
        state->turns[side] = to_whole(where(chosen, 0.0f, to_real(state->turns[side])));
}

INLINE Outcome step_env(__global State *state, const real *action) {
    real turn = action[0] - 1.0f;
    state->turns[0] += to_whole(-smaller(turn, 0.0f));
    state->turns[1] += to_whole(larger(turn, 0.0f));
    state->heading += bounded(state->grip, 0.9f, 1.1f) * turn;
    Vec stride = rotated(rotation(state->heading), scaled(vec(1.0f, 0.0f), STRIDE));
    Vec place = plus(vec(state->place[0], state->place[1]), stride);
    state->place[0] = place.x;
    state->place[1] = place.y;
    return outcome_of(reward_at(place.x, place.y), inner(place, place) > RADIUS * RADIUS);
}

INLINE void observe_env(__global const State *state, real *observation) {
    Vec place = vec(state->place[0], state->place[1]), forward = rotation(state->heading);
    Vec right = minus(vec(0.0f, 0.0f), left_of(forward));
    observation[0] = unrotated(forward, place).x;
    observation[1] = wedge(forward, place);
    observation[2] = sign_of(-inner(right, place));
    observation[3] = state->grip;
    observation[4] = to_real(state->turns[1] - state->turns[0]);
}
