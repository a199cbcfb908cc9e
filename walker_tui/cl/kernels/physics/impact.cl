// Landings. Box2D rewinds a limb to the moment that it reached the ground, stops that limb
// alone as if it had no joints, and lets it coast on. The next step pulls the joints back
// together. This happens at every footfall, so a gait depends on it.

#define MAX_IMPACTS 2  // a limb, a step
#define IMPACT_GAP LINEAR_SLOP
#define IMPACT_TOLERANCE (0.25f * LINEAR_SLOP)
#define IMPACT_REFINEMENTS 1
#define IMPACT_BAUMGARTE 0.75f
#define IMPACT_POSITION_SWEEPS 20
#define IMPACT_VELOCITY_SWEEPS 6

INLINE Pose pose_between(Pose from, Pose to, real share) {
    return (Pose){plus(from.centre, scaled(minus(to.centre, from.centre), share)),
                  from.angle + (to.angle - from.angle) * share};
}

INLINE real least(const real *gaps) {
    real gap = gaps[0];
    UNROLL for (int i = 1; i < FEATURES; i++) gap = smaller(gap, gaps[i]);
    return gap;
}

// The share of the way at which the first gap closes, if each changes at a steady rate.
INLINE real first_closing(const real *before, const real *after) {
    real share = 1.0f;
    for (int i = 0; i < FEATURES; i++) {
        real closing = (before[i] - IMPACT_GAP) / (before[i] - after[i]);
        share = after[i] < IMPACT_GAP ? smaller(share, larger(closing, 0.0f)) : share;
    }
    return share;
}

// Narrows `hit` to the lanes whose limb lands between two poses, and returns how far along.
INLINE real time_of_impact(const Patch *patch, Pose from, Pose to, Part limb, mask *hit) {
    real before[FEATURES], after[FEATURES], between[FEATURES];
    measure_gaps(patch, &from, limb, before);
    measure_gaps(patch, &to, limb, after);
    mask already = least(before) < IMPACT_GAP + IMPACT_TOLERANCE;
    *hit &= (least(before) > 0.0f) & (already | (least(after) < IMPACT_GAP - IMPACT_TOLERANCE));
    if (!any_lane(*hit)) return 0.0f;

    real early = 0.0f, late = 1.0f, time = first_closing(before, after);
    for (int round = 0; round < IMPACT_REFINEMENTS; round++) {
        Pose pose = pose_between(from, to, time);
        measure_gaps(patch, &pose, limb, between);
        mask clear = least(between) >= IMPACT_GAP;
        early = clear ? time : early;
        late = clear ? late : time;
        for (int i = 0; i < FEATURES; i++) {
            before[i] = clear ? between[i] : before[i];
            after[i] = clear ? after[i] : between[i];
        }
        time = early + (late - early) * first_closing(before, after);
    }
    return already ? (real)0.0f : time;
}

INLINE void lift_limb(const Contacts *contacts, Part limb, mask sunk, Pose *pose) {
    for (int sweep = 0; sweep < IMPACT_POSITION_SWEEPS && any_lane(sunk); sweep++) {
        Frame frame = frame_of(*pose);
        real depth = 0.0f;
        for (int i = 0; i < contacts->count; i++)
            depth = larger(depth, correct_contact(&contacts->at[i], limb, IMPACT_BAUMGARTE, sunk,
                                                  &frame));
        *pose = frame.pose;
        sunk = depth > 1.5f * LINEAR_SLOP;
    }
}

INLINE void prepare_impact_row(Part limb, Vec arm, Vec direction, mask touching, Row *row) {
    row->jacobian[0] = direction.x * (1.0f / native_sqrt(limb.mass));
    row->jacobian[1] = direction.y * (1.0f / native_sqrt(limb.mass));
    row->jacobian[2] = vec_cross(arm, direction) * (1.0f / native_sqrt(limb.inertia));
    start_row(row, touching);
}

INLINE void stop_limb(const Contacts *contacts, Part limb, float friction, Body *body) {
    ContactRows rows[LIMB_CONTACTS];
    Vec rot = rotation(body->pose.angle);
    for (int i = 0; i < contacts->count; i++) {
        const Contact *contact = &contacts->at[i];
        Vec arm = contact_arm(contact, body->pose, rot);
        prepare_impact_row(limb, arm, contact->normal, contact->touching, &rows[i].normal);
        prepare_impact_row(limb, arm, left_of(contact->normal), contact->touching,
                           &rows[i].friction);
    }
    float linear = native_sqrt(limb.mass), angular = native_sqrt(limb.inertia);
    real motion[LIMB_DOFS] = {body->velocity.x * linear, body->velocity.y * linear,
                              body->spin * angular};
    for (int sweep = 0; sweep < IMPACT_VELOCITY_SWEEPS; sweep++)
        for (int i = 0; i < contacts->count; i++) solve_contact(&rows[i], friction, motion);
    body->velocity = scaled(vec(motion[0], motion[1]), 1.0f / linear);
    body->spin = motion[2] * (1.0f / angular);
}

// `contacts` is scratch space.
OUTLINED void solve_impacts(__global const Terrain *terrain, __global const Model *model,
                            int number, const Pose *start, Body *body, Feet *feet,
                            Contacts *contacts) {
    Part limb = model->parts[number];
    Patch patch;
    read_patch(terrain, limb, body->pose.centre.x, &patch);
    mask hit = may_touch(&patch, *start, rotation(start->angle), limb)
               | may_touch(&patch, body->pose, rotation(body->pose.angle), limb);
    Pose from = *start;
    real seconds_left = STEP_SECONDS;
    for (int impact = 0; impact < MAX_IMPACTS && any_lane(hit); impact++) {
        real time = time_of_impact(&patch, from, body->pose, limb, &hit);
        if (!any_lane(hit)) return;

        Body landed = {pose_between(from, body->pose, time), body->velocity, body->spin};
        whole edges;
        contacts->count = 0;
        find_contacts(&patch, &landed.pose, model, number, &hit, contacts, &edges);
        hit &= edges != 0;
        update_foot(feet, number, hit, edges);
        lift_limb(contacts, limb, hit, &landed.pose);
        stop_limb(contacts, limb, model->friction, &landed);

        from = landed.pose;
        seconds_left *= 1.0f - time;
        integrate_position(&landed, seconds_left);
        *body = body_where(hit, landed, *body);
    }
}
