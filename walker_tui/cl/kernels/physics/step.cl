// What an env's own kernel calls: Box2D's step, and what a reset needs.

// Each effort, from -1 to 1, drives one joint's motor. Sets `crashed` where the hull touches the
// ground. To push a body, change its velocity first.
OUTLINED void step_physics(Articulation *articulation, __global const Terrain *terrain,
                           __global const Model *model, const real *efforts, mask *crashed) {
    Body *bodies = articulation->bodies;
    const mask everyone = EVERY_LANE;
    Contacts contacts;
    contacts.count = 0;
    Limits limits[JOINTS];
    Pose starts[JOINTS];
    for (int joint = 0; joint < JOINTS; joint++) {
        int limb = joint + 1;
        real angle = joint_angle(bodies, joint);
        limits[joint]
            = (Limits){angle <= JOINT[joint].lower_limit, angle >= JOINT[joint].upper_limit};
        starts[joint] = bodies[limb].pose;
        Patch patch;
        whole edges;
        read_patch(terrain, model->parts[limb], starts[joint].centre.x, &patch);
        find_contacts(&patch, &starts[joint], model, limb, &everyone, &contacts, &edges);
        update_foot(&articulation->feet, limb, everyone, edges);
    }
    mask touched, landed;
    hull_within(terrain, &bodies[HULL].pose, SKIN, &touched);

    solve_velocities(model, articulation, efforts, limits, &contacts);
    for (int body = 0; body < BODIES; body++) integrate_position(&bodies[body], STEP_SECONDS);
    solve_positions(model, bodies, limits, &contacts);

    for (int joint = 0; joint < JOINTS; joint++)
        solve_impacts(terrain, model, joint + 1, &starts[joint], &bodies[joint + 1],
                      &articulation->feet, &contacts);
    hull_within(terrain, &bodies[HULL].pose, IMPACT_GAP, &landed);
    *crashed = touched | landed;
}

// `arm` runs from the body's centre of mass to where the impulse acts.
INLINE void apply_impulse(Body *body, Part part, Vec arm, Vec impulse) {
    body->velocity = plus(body->velocity, scaled(impulse, part.inverse_mass));
    body->spin += vec_cross(arm, impulse) * part.inverse_inertia;
}

// Copies the chosen lanes, and leaves the others.
INLINE void store_articulation(__global Articulation *to, mask chosen, const Articulation *from) {
    for (int body = 0; body < BODIES; body++)
        to->bodies[body] = body_where(chosen, from->bodies[body], to->bodies[body]);
    for (int foot = 0; foot < FEET; foot++) {
        to->feet.edges[foot] = chosen ? from->feet.edges[foot] : to->feet.edges[foot];
        to->feet.flag[foot] = where(chosen, from->feet.flag[foot], to->feet.flag[foot]);
    }
#if SOFT_MOTORS
    for (int joint = 0; joint < JOINTS; joint++)
        to->motor_impulses[joint]
            = where(chosen, from->motor_impulses[joint], to->motor_impulses[joint]);
#endif
}
