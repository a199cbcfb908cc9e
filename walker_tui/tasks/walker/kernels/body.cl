// The walker's parts, in metres, kilograms, seconds and radians.
// kernel_design.py has their masses and sizes. In all these files, a `rot` is an angle's
// (cos, sin).

#define STEP_SECONDS 0.02f

// Joint j turns body j + 1 against its parent, so joints and limbs are numbered alike.
enum { HULL, LEFT_THIGH, LEFT_SHIN, RIGHT_THIGH, RIGHT_SHIN, BODIES };
enum { LEFT_HIP, LEFT_KNEE, RIGHT_HIP, RIGHT_KNEE, JOINTS };
#define LEGS 2

#define HIP_DROP (8.0f / 30.0f)  // from the hull's origin down to the hips
#define HULL_CENTRE_X -0.020036f  // the centre of mass, from the hull's origin
#define HULL_CENTRE_Y -0.005647f

// Box2D 2.3.0's tolerances, which shape the motion as much as the masses do.
#define LINEAR_SLOP 0.005f
#define ANGULAR_SLOP (2.0f * M_PI_F / 180.0f)
#define SKIN 0.02f  // two shapes touch from this distance
#define MAX_SPIN (0.5f * M_PI_F / STEP_SECONDS)

typedef struct {
    Vec centre;  // of mass
    real angle;
} Pose;

typedef struct {
    Pose pose;
    Vec velocity;
    real spin;
} Body;

INLINE bool is_shin(int body) { return body == LEFT_SHIN || body == RIGHT_SHIN; }
INLINE bool is_knee(int joint) { return is_shin(joint + 1); }
INLINE int parent_of(int joint) { return is_knee(joint) ? joint : HULL; }

INLINE float lower_limit(int joint) { return is_knee(joint) ? -1.6f : -0.8f; }
INLINE float upper_limit(int joint) { return is_knee(joint) ? -0.1f : 1.1f; }
INLINE float top_speed(int joint) { return is_knee(joint) ? 6.0f : 4.0f; }

// Box2D measures a joint from the angle at which it was made.
INLINE float reference_angle(int joint) {
    return is_knee(joint) ? 0.0f : joint == LEFT_HIP ? -0.05f : 0.05f;
}

INLINE real joint_angle(const Body *bodies, int joint) {
    return bodies[joint + 1].pose.angle - bodies[parent_of(joint)].pose.angle
           - reference_angle(joint);
}

// Where a joint sits on its parent and on its limb, from their centres of mass.
INLINE Vec parent_anchor(int joint, Part parent) {
    if (is_knee(joint)) return vec(0.0f, -parent.half_length);
    return vec(-HULL_CENTRE_X, -HIP_DROP - HULL_CENTRE_Y);
}
INLINE Vec limb_anchor(Part limb) { return vec(0.0f, limb.half_length); }

INLINE Vec hull_origin(Pose hull) {
    return minus(hull.centre, rotated(rotation(hull.angle), vec(HULL_CENTRE_X, HULL_CENTRE_Y)));
}

INLINE Pose pose_where(mask chosen, Pose yes, Pose no) {
    return (Pose){vec_where(chosen, yes.centre, no.centre), chosen ? yes.angle : no.angle};
}

INLINE Body body_where(mask chosen, Body yes, Body no) {
    return (Body){pose_where(chosen, yes.pose, no.pose),
                  vec_where(chosen, yes.velocity, no.velocity), chosen ? yes.spin : no.spin};
}

INLINE void integrate_position(Body *body, real seconds) {
    body->spin = bounded(body->spin, -MAX_SPIN, MAX_SPIN);
    body->pose.centre = plus(body->pose.centre, scaled(body->velocity, seconds));
    body->pose.angle += body->spin * seconds;
}

// Which limits a joint began the step at. One that reaches a limit later overshoots it.
typedef struct {
    mask at_lower, at_upper;
} Limits;
