// Repairs drift after a step as Box2D does: body by body, in its order, to its tolerances.
// What it leaves unrepaired shows in the observed angles, so an exact repair would be wrong.

#ifndef POSITION_SWEEPS
#define POSITION_SWEEPS 60
#endif
#define CONTACT_REPAIR 0.2f  // the share of an overlap that one sweep removes
#define MAX_SHIFT 0.2f
#define MAX_TWIST (8.0f * M_PI_F / 180.0f)
// Box2D nears a stop's slop from outside and can spend all its sweeps on the last hair.
#ifndef STOP_TOLERANCE
#define STOP_TOLERANCE 0.002f
#endif

INLINE void displace(Pose *pose, int body, Vec arm, Vec impulse) {
    pose->centre = plus(pose->centre, scaled(impulse, 1.0f / mass_of(body)));
    pose->angle += wedge(arm, impulse) * (1.0f / inertia_of(body));
}

// Moves a limb out of the ground, and returns how deep in the skin it was.
INLINE real repair_contact(const Contact *contact, int limb, float share, mask chosen, Pose *pose) {
    Vec arm = rotated(rotation(pose->angle), contact->anchor);
    real depth = SKIN + contact->level - inner(contact->normal, plus(pose->centre, arm));
    depth = chosen & contact->touching ? depth : (real)0.0f;
    real leverage = wedge(arm, contact->normal);
    real give = 1.0f / mass_of(limb) + leverage * leverage * (1.0f / inertia_of(limb));
    real shift = bounded(share * (depth - LINEAR_SLOP), 0.0f, MAX_SHIFT);
    displace(pose, limb, arm, scaled(contact->normal, shift / give));
    return depth;
}

// Turns a joint back towards its stop, and returns whether it was too far past.
INLINE mask repair_stop(Body *bodies, int joint, Stops stops, mask chosen) {
    int parent = parent_of(joint), limb = joint + 1;
    real angle = joint_angle(bodies, joint);
    real under = bounded(lower_limit(joint) - ANGULAR_SLOP - angle, 0.0f, MAX_TWIST);
    real over = bounded(angle - upper_limit(joint) - ANGULAR_SLOP, 0.0f, MAX_TWIST);
    real twist = chosen & stops.at_lower ? under : chosen & stops.at_upper ? -over : (real)0.0f;
    float limb_share = inertia_of(parent) / (inertia_of(parent) + inertia_of(limb));
    bodies[limb].pose.angle += twist * limb_share;
    bodies[parent].pose.angle -= twist * (1.0f - limb_share);
    return absolute(twist) > STOP_TOLERANCE;
}

// Pulls a joint's two anchors together, and returns whether they were too far apart.
INLINE mask repair_pin(Body *bodies, int joint, mask chosen) {
    int parent = parent_of(joint), limb = joint + 1;
    Pose *upper = &bodies[parent].pose, *lower = &bodies[limb].pose;
    Vec upper_arm = rotated(rotation(upper->angle), parent_anchor(joint));
    Vec lower_arm = rotated(rotation(lower->angle), limb_anchor());
    Vec gap = plus(minus(lower->centre, upper->centre), minus(lower_arm, upper_arm));

    float linear = 1.0f / mass_of(parent) + 1.0f / mass_of(limb);
    Vec upper_give = scaled(upper_arm, 1.0f / inertia_of(parent));
    Vec lower_give = scaled(lower_arm, 1.0f / inertia_of(limb));
    real xx = linear + upper_give.y * upper_arm.y + lower_give.y * lower_arm.y;
    real yy = linear + upper_give.x * upper_arm.x + lower_give.x * lower_arm.x;
    real xy = upper_give.x * upper_arm.y + lower_give.x * lower_arm.y;
    real inverse = chosen ? 1.0f / (xx * yy - xy * xy) : (real)0.0f;
    Vec impulse = scaled(vec(yy * gap.x + xy * gap.y, xx * gap.y + xy * gap.x), inverse);

    displace(upper, parent, upper_arm, impulse);
    displace(lower, limb, lower_arm, scaled(impulse, -1.0f));
    return inner(gap, gap) > LINEAR_SLOP * LINEAR_SLOP;
}

OUTLINED void solve_positions(Body *bodies, const Stops *stops, const Contacts *contacts) {
    const int order[JOINTS] = {RIGHT_KNEE, RIGHT_HIP, LEFT_HIP, LEFT_KNEE};
    mask unsettled = EVERY_LANE;
    for (int sweep = 0; sweep < POSITION_SWEEPS && any_lane(unsettled); sweep++) {
        mask loose = 0;
        for (int i = 0; i < contacts->count; i++) {
            int limb = contacts->limb[i];
            loose |= repair_contact(&contacts->at[i], limb, CONTACT_REPAIR, unsettled,
                                    &bodies[limb].pose) > 3.0f * LINEAR_SLOP;
        }
        UNROLL for (int i = 0; i < JOINTS; i++) {
            loose |= repair_stop(bodies, order[i], stops[order[i]], unsettled);
            loose |= repair_pin(bodies, order[i], unsettled);
        }
        unsettled &= loose;
    }
}
