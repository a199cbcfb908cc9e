// The walker's rules: a step, its reward and ending, the observation, and reset.

#define START_X (0.5f * START_PAD_POINTS * TERRAIN_STEP)
#define START_FORCE 5.0f
#define FINISH_X ((TERRAIN_POINTS - 10) * TERRAIN_STEP)
#define FALL_REWARD -100.0f
#define EFFORT_COST 0.028f  // of a full action, however strong the motors are

// Every lane holds the same one.
INLINE __global const Design *design_of(__global const State *state) {
    return (__global const Design *)state->design[0];
}

// Box2D's step, stage by stage. Sets `crashed` where the hull touches the ground.
OUTLINED void step_physics(Walker *walker, __global const Terrain *terrain,
                           __global const Design *design, const real *actions, mask *crashed) {
    Body *bodies = walker->bodies;
    const mask everyone = EVERY_LANE;
    Contacts contacts;
    contacts.count = 0;
    Limits limits[JOINTS];
    Pose starts[JOINTS];
    for (int joint = 0; joint < JOINTS; joint++) {
        int limb = joint + 1;
        real angle = joint_angle(bodies, joint);
        limits[joint] = (Limits){angle <= lower_limit(joint), angle >= upper_limit(joint)};
        starts[joint] = bodies[limb].pose;
        Patch patch;
        whole edges;
        read_patch(terrain, design->parts[limb], starts[joint].centre.x, &patch);
        find_contacts(&patch, &starts[joint], design, limb, &everyone, &contacts, &edges);
        update_foot(&walker->feet, limb, everyone, edges);
    }
    mask touched, landed;
    hull_within(terrain, &bodies[HULL].pose, SKIN, &touched);

    solve_velocities(design, bodies, actions, limits, &contacts);
    for (int body = 0; body < BODIES; body++) integrate_position(&bodies[body], STEP_SECONDS);
    solve_positions(design->parts, bodies, limits, &contacts);

    for (int joint = 0; joint < JOINTS; joint++)
        solve_impacts(terrain, design, joint + 1, &starts[joint], &bodies[joint + 1],
                      &walker->feet, &contacts);
    hull_within(terrain, &bodies[HULL].pose, IMPACT_GAP, &landed);
    *crashed = touched | landed;
}

INLINE Outcome step_env(__global State *state, const real *actions) {
    Walker walker = state->walker;
    Pose before = walker.bodies[HULL].pose;
    mask crashed;
    step_physics(&walker, &state->terrain, design_of(state), actions, &crashed);
    state->walker = walker;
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
    const Walker walker = state->walker;
    const Body *bodies = walker.bodies;
    *observation++ = bodies[HULL].pose.angle;
    *observation++ = 0.04f * bodies[HULL].spin;
    *observation++ = 0.12f * bodies[HULL].velocity.x;
    *observation++ = 0.08f * bodies[HULL].velocity.y;
    UNROLL for (int joint = 0; joint < JOINTS; joint++) {
        *observation++ = joint_angle(bodies, joint) + (is_knee(joint) ? 1.0f : 0.0f);
        *observation++
            = (bodies[joint + 1].spin - bodies[parent_of(joint)].spin) / top_speed(joint);
        if (is_knee(joint)) *observation++ = walker.feet.flag[joint / 2];
    }
    Vec origin = hull_origin(bodies[HULL].pose);
    cast_lidar(&state->terrain, origin, observation);
#if LASER
    observation[RAYS] = origin.x - state->beam.x;
#endif
}

// Gymnasium makes the stock walker's legs half a metre above their hips, and takes one limp step
// that wrenches them into place. The first observed steps still show it.
OUTLINED void reset_walkers(__global Walker *walker, __global Terrain *terrain,
                            __global const Design *design, const mask *chosen, Stream *stream) {
    generate_terrain(terrain, design, chosen, stream);

    Walker fresh;
    fresh.feet = (Feet){{0, 0}, {0.0f, 0.0f}};
    real limp[JOINTS];
    real level = TERRAIN_LEVEL;
    if (design->start_spread > 0.0f) level += design->start_spread * uniform(stream);
    real hull_y = level + design->start_heights[HULL];
    Pose hull = {vec(START_X + HULL_CENTRE_X, hull_y + HULL_CENTRE_Y), 0.0f};
    real push = START_FORCE * (2.0f * uniform(stream) - 1.0f);
    real speed = push * STEP_SECONDS / design->parts[HULL].mass;
    fresh.bodies[HULL] = (Body){hull, vec(speed, 0.0f), 0.0f};
    for (int joint = 0; joint < JOINTS; joint++) {
        real y = level + design->start_heights[joint + 1];
        Pose limb = {vec(START_X, y), reference_angle(joint < RIGHT_HIP ? LEFT_HIP : RIGHT_HIP)};
        fresh.bodies[joint + 1] = (Body){limb, vec(0.0f, 0.0f), 0.0f};
        limp[joint] = 0.0f;
    }
    mask crashed;
    step_physics(&fresh, terrain, design, limp, &crashed);

    for (int body = 0; body < BODIES; body++)
        walker->bodies[body] = body_where(*chosen, fresh.bodies[body], walker->bodies[body]);
    for (int leg = 0; leg < LEGS; leg++) {
        walker->feet.edges[leg] = *chosen ? fresh.feet.edges[leg] : walker->feet.edges[leg];
        walker->feet.flag[leg] = *chosen ? fresh.feet.flag[leg] : walker->feet.flag[leg];
    }
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    reset_walkers(&state->walker, &state->terrain, design_of(state), &chosen, stream);
#if LASER
    reset_beam(&state->beam, chosen, hull_origin(state->walker.bodies[HULL].pose).x);
#endif
}
