// Box2D puts joined bodies to sleep once all of them have been nearly still for half a second.

#define SLEEP_SPEED 0.01f
#define SLEEP_SPIN (2.0f * M_PI_F / 180.0f)
#define SLEEP_STEPS 25

// After a step: counts it if the bodies were still, and stops and returns those that fall asleep.
INLINE mask fall_asleep(Body *bodies, __global whole *still_steps) {
    mask is_still = EVERY_LANE;
    UNROLL for (int body = 0; body < BODIES; body++) {
        Vec velocity = bodies[body].velocity;
        is_still &= (vec_dot(velocity, velocity) <= SLEEP_SPEED * SLEEP_SPEED)
                    & (absolute(bodies[body].spin) <= SLEEP_SPIN);
    }
    *still_steps = is_still ? *still_steps + 1 : (whole)0;
    mask asleep = *still_steps >= SLEEP_STEPS;
    UNROLL for (int body = 0; body < BODIES; body++) {
        Body stopped = {bodies[body].pose, vec(0.0f, 0.0f), 0.0f};
        bodies[body] = body_where(asleep, stopped, bodies[body]);
    }
    return asleep;
}
