// The equations of motion of a planar tree of links: M(q) q'' = torque - bias(q, q').
//
// Each joint moves one link, and a link's parent comes before it. Motions, wrenches and inertias
// are spatial: they are all measured at one origin, so those of two links simply add.
// The plane's y is MuJoCo's z, and angles are anticlockwise.

// The loops over links are unrolled, so these tables cost nothing.
__constant Link LINK[DOFS] = {LINK_VALUES};
#define FOR_LINKS(i) UNROLL for (int i = 0; i < DOFS; i++)
#define FOR_LINKS_FROM_TIPS(i) UNROLL for (int i = DOFS - 1; i >= 0; i--)

INLINE bool moves(int joint, int link) { return (LINK[link].joints >> joint) & 1; }

// Whether the matrix has an entry there, for j <= i. Limbs that can meet couple all joints.
INLINE bool are_coupled(int i, int j) { return j <= i && (LIMB_PAIRS > 0 || moves(j, i)); }

typedef struct {
    real angular;
    Vec linear;
} Spatial;

// A symmetric 3x3 matrix.
typedef struct {
    real angular;
    Vec mixed;
    real xx, xy, yy;
} Inertia;

typedef struct {
    Vec turn, anchor;  // the rotation from the rest pose, and where the joint is
    Vec axis;          // the linear part of the motion for a unit speed of the joint
    Spatial velocity;
} Frame;

INLINE Spatial no_motion(void) { return (Spatial){0.0f, {0.0f, 0.0f}}; }

INLINE Vec world_point(const Frame *frame, float x, float y) {
    return plus(frame->anchor, rotated(frame->turn, vec(x, y)));
}

INLINE Vec motion_at(Spatial motion, Vec point) {
    return plus(motion.linear, scaled(left_of(point), motion.angular));
}

INLINE Spatial with_joint_motion(Spatial motion, int i, const Frame *frames, real rate) {
    if (LINK[i].spin) motion.angular += (float)LINK[i].spin * rate;
    motion.linear = plus(motion.linear, scaled(frames[i].axis, rate));
    return motion;
}

// The part of a wrench that joint i feels.
INLINE real along_joint(int i, const Frame *frames, Spatial wrench) {
    real linear = vec_dot(frames[i].axis, wrench.linear);
    return LINK[i].spin ? linear + (float)LINK[i].spin * wrench.angular : linear;
}

INLINE Spatial wrench_of(Vec force, Vec point) { return (Spatial){vec_cross(point, force), force}; }

INLINE void add_wrench(Spatial *sum, Spatial wrench) {
    sum->angular += wrench.angular;
    sum->linear = plus(sum->linear, wrench.linear);
}

INLINE void add_inertia(Inertia *sum, Inertia other) {
    sum->angular += other.angular;
    sum->mixed = plus(sum->mixed, other.mixed);
    sum->xx += other.xx;
    sum->xy += other.xy;
    sum->yy += other.yy;
}

// The origin lies on the floor. It follows a body along it, or floats would lose small motions.
INLINE bool carries_origin(int i) { return i == 0 && !LINK[0].spin && LINK[0].slide_y == 0; }

INLINE Vec origin_of(const real *position) {
    real travel = carries_origin(0) ? position[0] - LINK[0].rest_position : (real)0.0f;
    return vec(LINK[0].slide_x * travel, FLOOR_HEIGHT);
}

// Each link's frame and inertia, and the wrench on it from gravity and from its own motion.
INLINE void move_links(const real *position, const real *velocity, Frame *frames,
                       Inertia *inertias, Spatial *wrenches) {
    real angles[DOFS];
    Vec drifts[DOFS];  // each link's spatial acceleration if no joint accelerates, less gravity
    FOR_LINKS(i) {
        const Link link = LINK[i];
        Frame frame = {vec(1.0f, 0.0f), vec(0.0f, 0.0f), vec(0.0f, 0.0f), no_motion()};
        angles[i] = 0.0f;
        drifts[i] = scaled(vec(GRAVITY_VALUES), -1.0f);
        if (link.parent >= 0) {
            frame = frames[link.parent];
            angles[i] = angles[link.parent];
            drifts[i] = drifts[link.parent];
        }
        frame.anchor = world_point(&frame, link.anchor_x, link.anchor_y);
        real travel = position[i] - link.rest_position;
        if (link.spin) {
            angles[i] += (float)link.spin * travel;
            frame.turn = rotation(angles[i]);
            frame.axis = scaled(left_of(frame.anchor), -link.spin);
        } else {
            frame.axis = rotated(frame.turn, vec(link.slide_x, link.slide_y));
            if (!carries_origin(i)) frame.anchor = plus(frame.anchor, scaled(frame.axis, travel));
        }
        // The parent's motion carries the joint's axis along.
        Vec carried = scaled(frame.axis, frame.velocity.angular);
        if (link.spin) carried = minus(carried, scaled(frame.velocity.linear, link.spin));
        drifts[i] = plus(drifts[i], scaled(left_of(carried), velocity[i]));
        frames[i] = frame;
        Spatial motion = with_joint_motion(frame.velocity, i, frames, velocity[i]);
        frames[i].velocity = motion;

        inertias[i] = (Inertia){0.0f, {0.0f, 0.0f}, 0.0f, 0.0f, 0.0f};
        wrenches[i] = no_motion();
        if (link.mass) {
            Vec centre = world_point(&frame, link.centre_x, link.centre_y);
            real angular = link.inertia + link.mass * vec_dot(centre, centre);
            Vec mixed = scaled(left_of(centre), link.mass);
            inertias[i] = (Inertia){angular, mixed, link.mass, 0.0f, link.mass};
            Vec turning = scaled(left_of(motion_at(motion, centre)), motion.angular);
            wrenches[i] = wrench_of(scaled(plus(drifts[i], turning), -link.mass), centre);
        }
    }
}

// Adds to each joint's torque what it feels of the wrenches beyond it, which it spoils.
INLINE void add_joint_torques(const Frame *frames, Spatial *wrenches, real *torques) {
    FOR_LINKS_FROM_TIPS(i) {
        torques[i] += along_joint(i, frames, wrenches[i]);
        if (LINK[i].parent >= 0) add_wrench(&wrenches[LINK[i].parent], wrenches[i]);
    }
}

// The lower triangle, by the composite rigid body algorithm. It spoils `inertias`.
INLINE void mass_matrix(const Frame *frames, Inertia *inertias, real matrix[DOFS][DOFS]) {
    FOR_LINKS_FROM_TIPS(i) {
        Inertia inertia = inertias[i];
        Vec axis = frames[i].axis;
        Spatial momentum = {vec_dot(inertia.mixed, axis),
                            {inertia.xx * axis.x + inertia.xy * axis.y,
                             inertia.xy * axis.x + inertia.yy * axis.y}};
        if (LINK[i].spin) {
            momentum.angular += (float)LINK[i].spin * inertia.angular;
            momentum.linear = plus(momentum.linear, scaled(inertia.mixed, LINK[i].spin));
        }
        FOR_LINKS(j) {
            if (are_coupled(i, j))
                matrix[i][j] = moves(j, i) ? along_joint(j, frames, momentum) : (real)0.0f;
        }
        matrix[i][i] += LINK[i].armature;
        if (LINK[i].parent >= 0) add_inertia(&inertias[LINK[i].parent], inertia);
    }
}

// Solves matrix * x = b, where `x` starts as b. Eliminating from the tips keeps a tree's zeros.
INLINE void solve_in_place(real matrix[DOFS][DOFS], real *x) {
    FOR_LINKS_FROM_TIPS(k) {
        real inverse = 1.0f / matrix[k][k];
        FOR_LINKS_FROM_TIPS(i) {
            if (i == k || !are_coupled(k, i)) continue;
            real factor = matrix[k][i] * inverse;
            FOR_LINKS(j) {
                if (are_coupled(i, j)) matrix[i][j] -= factor * matrix[k][j];
            }
            x[i] -= factor * x[k];
            matrix[k][i] = factor;
        }
        x[k] *= inverse;
    }
    FOR_LINKS(k) {
        FOR_LINKS(i) {
            if (i != k && are_coupled(k, i)) x[k] -= matrix[k][i] * x[i];
        }
    }
}
