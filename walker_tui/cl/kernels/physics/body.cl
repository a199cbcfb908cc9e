// Bodies and joints, in metres, kilograms, seconds and radians. cl/physics/ describes them.
// In all these files, a `rot` is an angle's (cos, sin).

#define STEP_SECONDS 0.02f

// Joint j turns body j + 1 against its parent, so joints and limbs are numbered alike.
#define HULL 0
#define JOINTS (BODIES - 1)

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

// What is compiled in of a joint, so that the solvers' loops unroll. The rest is in the `Model`.
typedef struct {
    int parent;
    int foot;  // its limb's place among the feet, or -1
    float reference_angle;  // Box2D measures a joint from the angle at which it was made
    float lower_limit, upper_limit;
    float top_speed;
} Joint;

__constant Joint JOINT[JOINTS] = {JOINT_TABLE};

INLINE real joint_angle(const Body *bodies, int joint) {
    return bodies[joint + 1].pose.angle - bodies[JOINT[joint].parent].pose.angle
           - JOINT[joint].reference_angle;
}

INLINE real joint_speed(const Body *bodies, int joint) {
    return bodies[joint + 1].spin - bodies[JOINT[joint].parent].spin;
}

INLINE Vec vec_at(__global const float *pair) { return vec(pair[0], pair[1]); }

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
