// CartPole-v1: a pole hinged on a cart, in metres, kilograms, seconds and radians.

#define STEP_SECONDS 0.02f
#define GRAVITY 9.8f
#define PUSH 10.0f
#define POLE_MASS 0.1f
#define TOTAL_MASS 1.1f
#define HALF_POLE 0.5f
#define TRACK_REACH 2.4f
#define LARGEST_ANGLE (12.0f * M_PI_F / 180.0f)

typedef struct {
    real x, speed, angle, spin;
} State;

INLINE real near_zero(Stream *stream) { return 0.1f * uniform(stream) - 0.05f; }

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    state->x = where(chosen, near_zero(stream), state->x);
    state->speed = where(chosen, near_zero(stream), state->speed);
    state->angle = where(chosen, near_zero(stream), state->angle);
    state->spin = where(chosen, near_zero(stream), state->spin);
}

INLINE Outcome step_env(__global State *state, const real *action) {
    Vec turn = rotation(state->angle);  // (cos, sin)
    real push = where(action[0] == 1.0f, PUSH, -PUSH);
    real pull = (push + POLE_MASS * HALF_POLE * state->spin * state->spin * turn.y) / TOTAL_MASS;
    real tipping = (GRAVITY * turn.y - turn.x * pull)
                   / (HALF_POLE * (4.0f / 3.0f - POLE_MASS / TOTAL_MASS * turn.x * turn.x));

    state->x += STEP_SECONDS * state->speed;
    state->angle += STEP_SECONDS * state->spin;
    state->speed += STEP_SECONDS * (pull - POLE_MASS * HALF_POLE / TOTAL_MASS * tipping * turn.x);
    state->spin += STEP_SECONDS * tipping;

    mask lost = (absolute(state->x) > TRACK_REACH) | (absolute(state->angle) > LARGEST_ANGLE);
    return outcome_of(1.0f, lost);
}

INLINE void observe_env(__global const State *state, real *observation) {
    observation[0] = state->x;
    observation[1] = state->speed;
    observation[2] = state->angle;
    observation[3] = state->spin;
}
