// What pushes the hull: its engines and the wind.

#define MAIN_ENGINE_POWER 13.0f
#define SIDE_ENGINE_POWER 0.6f

// An engine's power is 0, or from 0.5 to 1.
typedef struct {
    real main_power, side_power;
    real direction;  // which side engine: -1 or 1
} Throttle;

INLINE Throttle throttle_of(const real *action) {
#if CONTINUOUS
    real lift = 0.5f + 0.5f * smaller(action[0], 1.0f), side = smaller(absolute(action[1]), 1.0f);
    return (Throttle){where(action[0] > 0.0f, lift, 0.0f), where(side > 0.5f, side, 0.0f),
                      sign_of(action[1])};
#else
    real direction = action[0] - 2.0f;
    return (Throttle){where(direction == 0.0f, 1.0f, 0.0f),
                      where(absolute(direction) == 1.0f, 1.0f, 0.0f), sign_of(direction)};
#endif
}

// An engine pushes against its nozzle's offset from the hull's origin, so the dispersion changes
// the size of its impulse as well as the place.
INLINE void fire_engines(Body *hull, Part part, Throttle throttle, Vec dispersion) {
    Vec rot = rotation(hull->pose.angle);
    Vec origin = rotated(rot, vec(-HULL_CENTRE_X, -HULL_CENTRE_Y));

    Vec nozzle = rotated(rot, vec(-dispersion.y, -4.0f * PIXEL - 2.0f * dispersion.x));
    apply_impulse(hull, part, plus(origin, nozzle),
                  scaled(nozzle, -MAIN_ENGINE_POWER * throttle.main_power));

    real away = 12.0f * PIXEL * throttle.direction + 3.0f * dispersion.y;
    nozzle = rotated(rot, vec(-away, -dispersion.x));
    // Gymnasium has two heights for the side engines, so their torque varies with the tilt.
    Vec mount = vec(-17.0f * PIXEL * rot.y, 14.0f * PIXEL * rot.x);
    apply_impulse(hull, part, plus(origin, plus(mount, nozzle)),
                  scaled(nozzle, -SIDE_ENGINE_POWER * throttle.side_power));
}

// From -1 to 1, and never periodic.
INLINE real gust(whole phase) {
    real steps = to_real(phase);
    real waves = rotation(0.02f * steps).y + rotation(0.01f * M_PI_F * steps).y;
    return 1.0f - 2.0f / (exp(2.0f * waves) + 1.0f);  // tanh
}

// The wind pauses while either leg's flag is up.
INLINE void blow_wind(__global const World *world, Articulation *lander, whole *phases) {
    if (!world->has_wind) return;
    mask is_flying = lander->feet.flag[0] + lander->feet.flag[1] == 0.0f;
    real seconds = where(is_flying, STEP_SECONDS, 0.0f);
    Part part = world->model.parts[HULL];
    Body *hull = &lander->bodies[HULL];
    hull->velocity.x += world->wind_power * gust(phases[0]) * seconds * part.inverse_mass;
    hull->spin += world->turbulence_power * gust(phases[1]) * seconds * part.inverse_inertia;
    for (int i = 0; i < 2; i++) phases[i] = is_flying ? phases[i] + 1 : phases[i];
}
