// Corrects drift after a step as Box2D does: body by body, in its order, to its tolerances.
// What it leaves uncorrected shows in the observed angles, so an exact solution would be wrong.

#define POSITION_SWEEPS 60
#define BAUMGARTE 0.2f  // the share of an overlap that one sweep removes
#define MAX_LINEAR_CORRECTION 0.2f
#define MAX_ANGULAR_CORRECTION (8.0f * M_PI_F / 180.0f)
// Box2D can spend all its sweeps on a last trace of error, and one such lane would hold up
// the rest. After these sweeps, only a gross error keeps a lane going, unless its joints
// began torn apart, as after a reset: there the last sweeps decide how far the limbs swing.
#define STRICT_SWEEPS 4
#define GROSS_ERROR 0.03f
#define TORN_APART 0.18f

// A pose with its (cos, sin), which is cheaper to keep up to date than to work out again.
typedef struct {
    Pose pose;
    Vec rot;
} Frame;

INLINE Frame frame_of(Pose pose) { return (Frame){pose, rotation(pose.angle)}; }

INLINE void rotate_by(Frame *frame, real angle) {
    real square = angle * angle;
    frame->pose.angle += angle;
    frame->rot
        = rotated(frame->rot, vec(1.0f - 0.5f * square, angle - angle * square * (1.0f / 6.0f)));
}

INLINE void displace(Frame *frame, Part part, Vec arm, Vec impulse) {
    frame->pose.centre = plus(frame->pose.centre, scaled(impulse, part.inverse_mass));
    rotate_by(frame, vec_cross(arm, impulse) * part.inverse_inertia);
}

// Moves a limb out of the ground, and returns how deep in the skin it was.
INLINE real correct_contact(const Contact *contact, Part limb, float share, mask chosen,
                            Frame *frame) {
    Vec arm = rotated(frame->rot, contact->anchor);
    real depth = SKIN + contact->level - vec_dot(contact->normal, plus(frame->pose.centre, arm));
    depth = chosen & contact->touching ? depth : (real)0.0f;
    real leverage = vec_cross(arm, contact->normal);
    real inverse_mass = limb.inverse_mass + leverage * leverage * limb.inverse_inertia;
    real shift = bounded(share * (depth - LINEAR_SLOP), 0.0f, MAX_LINEAR_CORRECTION);
    displace(frame, limb, arm, scaled(contact->normal, shift / inverse_mass));
    return depth;
}

// Turns a joint back towards its limit, and returns by how much.
INLINE real correct_limit(__global const Part *parts, Frame *frames, int joint, Limits limits,
                          mask chosen) {
    int parent = JOINT[joint].parent, limb = joint + 1;
    float lower = JOINT[joint].lower_limit, upper = JOINT[joint].upper_limit;
    real angle = frames[limb].pose.angle - frames[parent].pose.angle - JOINT[joint].reference_angle;
    real under = bounded(lower - ANGULAR_SLOP - angle, 0.0f, MAX_ANGULAR_CORRECTION);
    real over = bounded(angle - upper - ANGULAR_SLOP, 0.0f, MAX_ANGULAR_CORRECTION);
    real back = chosen & limits.at_lower ? under : chosen & limits.at_upper ? -over : (real)0.0f;
    float limb_share = parts[parent].inertia / (parts[parent].inertia + parts[limb].inertia);
    rotate_by(&frames[limb], back * limb_share);
    rotate_by(&frames[parent], back * (limb_share - 1.0f));
    return absolute(back);
}

// Pulls a joint's two anchors together, and returns the square of their distance before.
INLINE real correct_anchors(__global const Model *model, Frame *frames, int joint, mask chosen) {
    __global const Part *parts = model->parts;
    int parent = JOINT[joint].parent, limb = joint + 1;
    Frame *upper = &frames[parent], *lower = &frames[limb];
    Vec upper_arm = rotated(upper->rot, vec_at(model->parent_anchors[joint]));
    Vec lower_arm = rotated(lower->rot, vec_at(model->limb_anchors[joint]));
    Vec gap = plus(minus(lower->pose.centre, upper->pose.centre), minus(lower_arm, upper_arm));

    float linear = parts[parent].inverse_mass + parts[limb].inverse_mass;
    Vec upper_response = scaled(upper_arm, parts[parent].inverse_inertia);
    Vec lower_response = scaled(lower_arm, parts[limb].inverse_inertia);
    real xx = linear + upper_response.y * upper_arm.y + lower_response.y * lower_arm.y;
    real yy = linear + upper_response.x * upper_arm.x + lower_response.x * lower_arm.x;
    real xy = upper_response.x * upper_arm.y + lower_response.x * lower_arm.y;
    real inverse = chosen ? 1.0f / (xx * yy - xy * xy) : (real)0.0f;
    Vec impulse = scaled(vec(yy * gap.x + xy * gap.y, xx * gap.y + xy * gap.x), inverse);

    displace(upper, parts[parent], upper_arm, impulse);
    displace(lower, parts[limb], lower_arm, scaled(impulse, -1.0f));
    return vec_dot(gap, gap);
}

OUTLINED void solve_positions(__global const Model *model, Body *bodies, const Limits *limits,
                              const Contacts *contacts) {
    __global const Part *parts = model->parts;
    const int order[JOINTS] = {JOINT_ORDER};
    mask unsettled = EVERY_LANE, torn = 0;
    for (int sweep = 0; sweep < POSITION_SWEEPS && any_lane(unsettled); sweep++) {
        Frame frames[BODIES];
        UNROLL for (int body = 0; body < BODIES; body++) frames[body] = frame_of(bodies[body].pose);

        real depth = 0.0f, overshoot = 0.0f, gap_squared = 0.0f;
        for (int i = 0; i < contacts->count; i++) {
            int limb = contacts->limb[i];
            depth = larger(depth, correct_contact(&contacts->at[i], parts[limb], BAUMGARTE,
                                                  unsettled, &frames[limb]));
        }
        UNROLL for (int i = 0; i < JOINTS; i++) {
            int joint = order[i];
            real turned = correct_limit(parts, frames, joint, limits[joint], unsettled);
            overshoot = larger(overshoot, turned);
            gap_squared = larger(gap_squared, correct_anchors(model, frames, joint, unsettled));
        }
        UNROLL for (int body = 0; body < BODIES; body++) bodies[body].pose = frames[body].pose;

        torn |= gap_squared > TORN_APART * TORN_APART;
        real slack = torn ? (real)0.0f : (real)(sweep < STRICT_SWEEPS ? 0.0f : GROSS_ERROR);
        unsettled &= (depth > 3.0f * LINEAR_SLOP + slack) | (overshoot > 1e-3f + slack)
                     | (gap_squared > (LINEAR_SLOP + slack) * (LINEAR_SLOP + slack));
    }
}
