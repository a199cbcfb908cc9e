// The lander's rules: a step, its reward and ending, the observation, and reset.

#define START_FORCE 1000.0f
#define START_PHASES 9999
#define LEG_AWAY (20.0f * PIXEL)
#define LEG_DOWN (18.0f * PIXEL)
#define MAIN_FUEL_COST 0.3f
#define SIDE_FUEL_COST 0.03f
#define CRASH_REWARD -100.0f
#define LANDING_REWARD 100.0f

enum { SEEN_X, SEEN_Y, SEEN_SPEED_X, SEEN_SPEED_Y, SEEN_ANGLE, SEEN_SPIN, SEEN_FLAGS };

// Every lane holds the same one.
INLINE __global const World *world_of(__global const State *state) {
    return (__global const World *)state->world[0];
}

// The sign of a leg's anchor, and of its motor's push.
INLINE float side_of(int leg) { return 2 * leg - 1; }

INLINE real signed_uniform(Stream *stream) { return 2.0f * uniform(stream) - 1.0f; }

INLINE void observe_env(__global const State *state, real *observation) {
    const Body hull = state->articulation.bodies[HULL];
    Vec origin = hull_origin(hull.pose);
    observation[SEEN_X] = origin.x * (2.0f / VIEW_WIDTH) - 1.0f;
    observation[SEEN_Y] = (origin.y - (PAD_LEVEL + LEG_DOWN)) * (2.0f / VIEW_HEIGHT);
    observation[SEEN_SPEED_X] = hull.velocity.x * (0.5f * VIEW_WIDTH * STEP_SECONDS);
    observation[SEEN_SPEED_Y] = hull.velocity.y * (0.5f * VIEW_HEIGHT * STEP_SECONDS);
    observation[SEEN_ANGLE] = hull.pose.angle;
    observation[SEEN_SPIN] = hull.spin * (20.0f * STEP_SECONDS);
    for (int leg = 0; leg < FEET; leg++)
        observation[SEEN_FLAGS + leg] = state->articulation.feet.flag[leg];
}

// A step earns the rise of this, less its fuel.
INLINE real potential(const real *seen) {
    Vec place = vec(seen[SEEN_X], seen[SEEN_Y]);
    Vec speed = vec(seen[SEEN_SPEED_X], seen[SEEN_SPEED_Y]);
    real errors = sqrt(vec_dot(place, place)) + sqrt(vec_dot(speed, speed))
                  + absolute(seen[SEEN_ANGLE]);
    return 10.0f * (seen[SEEN_FLAGS] + seen[SEEN_FLAGS + 1]) - 100.0f * errors;
}

// Returns the lanes whose hull touched the ground.
INLINE mask step_in_wind(__global const State *state, Articulation *lander, whole *wind_phases) {
    __global const World *world = world_of(state);
    const real efforts[JOINTS] = {side_of(0), side_of(1)};
    mask crashed;
    blow_wind(world, lander, wind_phases);
    step_physics(lander, &state->terrain, &world->model, efforts, &crashed);
    return crashed;
}

// It is drawn a step ahead, so that `check` can put Gymnasium's own draws in its place.
INLINE void draw_dispersion(__global State *state, mask chosen, Stream stream) {
    for (int i = 0; i < 2; i++)
        state->dispersion[i] = where(chosen, PIXEL * signed_uniform(&stream), state->dispersion[i]);
    state->stream.position = chosen ? stream.position : state->stream.position;
    state->stream.key = chosen ? stream.key : state->stream.key;
}

INLINE Outcome step_env(__global State *state, const real *action) {
    real before[OBSERVATIONS], after[OBSERVATIONS];
    observe_env(state, before);

    Articulation lander = state->articulation;
    whole wind_phases[2] = {state->wind_phases[0], state->wind_phases[1]};
    Throttle throttle = throttle_of(action);
    fire_engines(&lander.bodies[HULL], world_of(state)->model.parts[HULL], throttle,
                 vec(state->dispersion[0], state->dispersion[1]));
    mask crashed = step_in_wind(state, &lander, wind_phases);
    mask landed = fall_asleep(lander.bodies, &state->still_steps);
    state->articulation = lander;
    for (int i = 0; i < 2; i++) state->wind_phases[i] = wind_phases[i];
    draw_dispersion(state, EVERY_LANE, state->stream);

    observe_env(state, after);
    real fuel = MAIN_FUEL_COST * throttle.main_power + SIDE_FUEL_COST * throttle.side_power;
    mask lost = crashed | (absolute(after[SEEN_X]) >= 1.0f);
    real reward = where(lost, CRASH_REWARD, potential(after) - potential(before) - fuel);
    return outcome_of(where(landed, LANDING_REWARD, reward), landed | lost);
}

// Gymnasium makes the legs level with the hull, and takes one step that swings them into place.
OUTLINED void reset_landers(__global State *state, const mask *chosen, Stream *stream) {
    generate_moon(&state->terrain, *chosen, stream);

    Articulation fresh;
    Vec start = vec(0.5f * VIEW_WIDTH, VIEW_HEIGHT), still = vec(0.0f, 0.0f);
    Body *hull = &fresh.bodies[HULL];
    *hull = (Body){{plus(start, vec(HULL_CENTRE_X, HULL_CENTRE_Y)), 0.0f}, still, 0.0f};
    float speed = START_FORCE * STEP_SECONDS * world_of(state)->model.parts[HULL].inverse_mass;
    hull->velocity.x = speed * signed_uniform(stream);
    hull->velocity.y = speed * signed_uniform(stream);
    for (int leg = 0; leg < FEET; leg++) {
        Vec centre = minus(start, vec(side_of(leg) * LEG_AWAY, 0.0f));
        fresh.bodies[leg + 1] = (Body){{centre, JOINT[leg].reference_angle}, still, 0.0f};
        fresh.feet.edges[leg] = 0;
        fresh.feet.flag[leg] = 0.0f;
        fresh.motor_impulses[leg] = 0.0f;
    }
    whole wind_phases[2];
    for (int i = 0; i < 2; i++)
        wind_phases[i] = to_whole(2 * START_PHASES * uniform(stream)) - START_PHASES;
    step_in_wind(state, &fresh, wind_phases);

    store_articulation(&state->articulation, *chosen, &fresh);
    for (int i = 0; i < 2; i++)
        state->wind_phases[i] = *chosen ? wind_phases[i] : state->wind_phases[i];
    state->still_steps = *chosen ? (whole)0 : state->still_steps;
    draw_dispersion(state, *chosen, *stream);
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    reset_landers(state, &chosen, stream);
}
