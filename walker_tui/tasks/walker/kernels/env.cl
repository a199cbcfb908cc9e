// The walker's rules: a step, its reward and ending, the observation, and reset.

#define START_X (0.5f * START_PAD_POINTS * TERRAIN_STEP)
#define START_FORCE 5.0f
#define FINISH_X ((TERRAIN_POINTS - 10) * TERRAIN_STEP)
#define FALL_REWARD -100.0f
#define EFFORT_COST 0.028f  // of a full action, however strong the motors are

enum { LEFT_HIP, LEFT_KNEE, RIGHT_HIP, RIGHT_KNEE };

// Every lane holds the same one.
INLINE __global const Design *design_of(__global const State *state) {
    return (__global const Design *)state->design[0];
}

INLINE void step_in_wind(Articulation *walker, __global const Terrain *terrain,
                         __global const Design *design, const real *actions, mask *crashed) {
    __global const Model *model = &design->model;
    Body *hull = &walker->bodies[HULL];
    hull->velocity.x += design->wind * STEP_SECONDS * model->parts[HULL].inverse_mass;
    step_physics(walker, terrain, model, actions, crashed);
}

INLINE Outcome step_env(__global State *state, const real *actions) {
    Articulation walker = state->articulation;
    Pose before = walker.bodies[HULL].pose;
    mask crashed;
    step_in_wind(&walker, &state->terrain, design_of(state), actions, &crashed);
    state->articulation = walker;
    Pose after = walker.bodies[HULL].pose;

    real x = hull_origin(after).x, metres = x - hull_origin(before).x;
    real reward = (130.0f / 30.0f) * metres
                  - 5.0f * (absolute(after.angle) - absolute(before.angle));
    for (int joint = 0; joint < JOINTS; joint++)
        reward -= EFFORT_COST * smaller(absolute(actions[joint]), 1.0f);

    mask fell = crashed | (x < 0.0f);
#if LASER
    fell |= chase(&state->beam, x);
#endif
    return (Outcome){.reward = where(fell, FALL_REWARD, reward),
                     .terminated = fell | (x > FINISH_X),
                     .fell = fell,
                     .metres = metres};
}

OUTLINED void observe_env(__global const State *state, real *observation) {
    const Articulation walker = state->articulation;
    const Body *bodies = walker.bodies;
    *observation++ = bodies[HULL].pose.angle;
    *observation++ = 0.04f * bodies[HULL].spin;
    *observation++ = 0.12f * bodies[HULL].velocity.x;
    *observation++ = 0.08f * bodies[HULL].velocity.y;
    UNROLL for (int joint = 0; joint < JOINTS; joint++) {
        bool is_knee = joint == LEFT_KNEE || joint == RIGHT_KNEE;
        *observation++ = joint_angle(bodies, joint) + (is_knee ? 1.0f : 0.0f);
        *observation++ = joint_speed(bodies, joint) / JOINT[joint].top_speed;
        if (is_knee) *observation++ = walker.feet.flag[JOINT[joint].foot];
    }
    Vec origin = hull_origin(bodies[HULL].pose);
    cast_lidar(&state->terrain, origin, observation);
#if LASER
    observation[RAYS] = origin.x - state->beam.x;
#endif
}

// Gymnasium makes the stock walker's legs half a metre above their hips, and takes one limp step
// that wrenches them into place. The first observed steps still show it.
OUTLINED void reset_walkers(__global Articulation *walker, __global Terrain *terrain,
                            __global const Design *design, const mask *chosen, Stream *stream) {
    generate_terrain(terrain, design, chosen, stream);

    Articulation fresh;
    fresh.feet = (Feet){{0, 0}, {0.0f, 0.0f}};
    real limp[JOINTS];
    real level = TERRAIN_LEVEL;
    if (design->start_spread > 0.0f) level += design->start_spread * uniform(stream);
    real hull_y = level + design->start_heights[HULL];
    Pose hull = {vec(START_X + HULL_CENTRE_X, hull_y + HULL_CENTRE_Y), 0.0f};
    real push = START_FORCE * (2.0f * uniform(stream) - 1.0f);
    real speed = push * STEP_SECONDS / design->model.parts[HULL].mass;
    fresh.bodies[HULL] = (Body){hull, vec(speed, 0.0f), 0.0f};
    for (int joint = 0; joint < JOINTS; joint++) {
        real y = level + design->start_heights[joint + 1];
        int hip = joint < RIGHT_HIP ? LEFT_HIP : RIGHT_HIP;
        Pose limb = {vec(START_X, y), JOINT[hip].reference_angle};
        fresh.bodies[joint + 1] = (Body){limb, vec(0.0f, 0.0f), 0.0f};
        limp[joint] = 0.0f;
    }
    mask crashed;
    step_in_wind(&fresh, terrain, design, limp, &crashed);
    store_articulation(walker, *chosen, &fresh);
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    reset_walkers(&state->articulation, &state->terrain, design_of(state), &chosen, stream);
#if LASER
    reset_beam(&state->beam, chosen, hull_origin(state->articulation.bodies[HULL].pose).x);
#endif
}
