// One step's velocities under gravity, motors, joint limits and contacts.
//
// Box2D spends 180 iterations mostly on holding the joints together. Here the joints hold
// exactly, because the unknowns are the whole walker's velocity and the five spins, and only
// motors and contacts are iterated.

#define VELOCITY_SWEEPS 20
#define MOTOR_TORQUE 80.0f
#define TOTAL_MASS (mass_of(HULL) + LEGS * (mass_of(LEFT_THIGH) + mass_of(LEFT_SHIN)))

// A body's centre lies at the hull's plus, for each link, `lever` times that link's axis.
INLINE float lever(int body, int link) {
    if (body == HULL) return 0.0f;
    if (link == HULL) return 1.0f;
    if (link == body) return LIMB_HALF;
    return is_shin(body) && link == body - 1 ? LIMB_LENGTH : 0.0f;
}

// The same, measured from the whole walker's centre of mass.
INLINE float central_lever(int body, int link) {
    float moment = 0.0f;
    UNROLL for (int other = 0; other < BODIES; other++)
        moment += mass_of(other) * lever(other, link);
    return lever(body, link) - moment / TOTAL_MASS;
}

typedef struct {
    Vec rot[BODIES];
    Vec axis[BODIES];  // the hull's runs to the hips, a limb's down its length
    real factor[BODIES][BODIES];  // Cholesky factor of the spins' mass matrix, diagonal inverted
} Linkage;

INLINE void prepare_linkage(const Body *bodies, Linkage *linkage) {
    UNROLL for (int link = 0; link < BODIES; link++) {
        Vec rot = linkage->rot[link] = rotation(bodies[link].pose.angle);
        linkage->axis[link]
            = link == HULL ? rotated(rot, parent_anchor(LEFT_HIP)) : vec(rot.y, -rot.x);
    }
    UNROLL for (int row = 0; row < BODIES; row++)
        UNROLL for (int column = 0; column < BODIES; column++) {
            if (column > row) continue;
            float coupling = 0.0f;
            UNROLL for (int body = 0; body < BODIES; body++)
                coupling += mass_of(body) * central_lever(body, row) * central_lever(body, column);
            real entry = coupling * vec_dot(linkage->axis[row], linkage->axis[column]);
            UNROLL for (int k = 0; k < BODIES; k++)
                if (k < column) entry -= linkage->factor[row][k] * linkage->factor[column][k];
            linkage->factor[row][column] = row == column
                ? 1.0f / native_sqrt(entry + inertia_of(row))
                : entry * linkage->factor[column][column];
        }
}

// Turns a linear impulse and the angular impulse on each link into a change of `motion`.
INLINE void to_motion(const Linkage *linkage, Vec linear, const real *angular, real *motion) {
    UNROLL for (int link = 0; link < BODIES; link++) {
        real rest = angular[link];
        UNROLL for (int k = 0; k < BODIES; k++)
            if (k < link) rest -= linkage->factor[link][k] * motion[k];
        motion[link] = rest * linkage->factor[link][link];
    }
    motion[BODIES] = linear.x / native_sqrt(TOTAL_MASS);
    motion[BODIES + 1] = linear.y / native_sqrt(TOTAL_MASS);
}

// Keeps the bodies' momentum and drops whatever motion would pull the joints apart.
INLINE void gather_motion(const Linkage *linkage, const Body *bodies, real *motion) {
    Vec linear = vec(0.0f, -GRAVITY * STEP_SECONDS * TOTAL_MASS);
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++) {
        linear = plus(linear, scaled(bodies[link].velocity, mass_of(link)));
        Vec momentum = vec(0.0f, 0.0f);
        UNROLL for (int body = 0; body < BODIES; body++)
            momentum = plus(momentum, scaled(bodies[body].velocity,
                                             mass_of(body) * central_lever(body, link)));
        angular[link]
            = inertia_of(link) * bodies[link].spin + vec_cross(linkage->axis[link], momentum);
    }
    to_motion(linkage, linear, angular, motion);
}

INLINE void scatter_motion(const Linkage *linkage, const real *motion, Body *bodies) {
    UNROLL for (int link = BODIES - 1; link >= 0; link--) {
        real rest = motion[link];
        UNROLL for (int k = 0; k < BODIES; k++)
            if (k > link) rest -= linkage->factor[k][link] * bodies[k].spin;
        bodies[link].spin = rest * linkage->factor[link][link];
    }
    UNROLL for (int body = 0; body < BODIES; body++) {
        Vec velocity
            = scaled(vec(motion[BODIES], motion[BODIES + 1]), 1.0f / native_sqrt(TOTAL_MASS));
        UNROLL for (int link = 0; link < BODIES; link++)
            velocity = plus(velocity, scaled(left_of(linkage->axis[link]),
                                             central_lever(body, link) * bodies[link].spin));
        bodies[body].velocity = velocity;
    }
}

INLINE void prepare_contact_row(const Linkage *linkage, int limb, Vec arm, Vec direction,
                                mask touching, Row *row) {
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++) {
        angular[link] = central_lever(limb, link) * vec_cross(linkage->axis[link], direction);
        if (link == limb) angular[link] += vec_cross(arm, direction);
    }
    to_motion(linkage, direction, angular, row->jacobian);
    start_row(row, touching, DOFS);
}

typedef struct {
    Row row;
    real drive;  // the impulse that takes the joint from rest to its target speed
    real cap;
    Limits limits;
} Motor;

// An action's sign picks the target speed, and its size caps the torque.
INLINE void prepare_motor(const Linkage *linkage, int joint, real action, Limits limits,
                          Motor *motor) {
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++)
        angular[link] = link == joint + 1 ? 1.0f : link == parent_of(joint) ? -1.0f : 0.0f;
    to_motion(linkage, vec(0.0f, 0.0f), angular, motor->row.jacobian);
    start_row(&motor->row, EVERY_LANE, BODIES);
    motor->drive = motor->row.mass * top_speed(joint) * sign_of(action);
    motor->cap = MOTOR_TORQUE * STEP_SECONDS * smaller(absolute(action), 1.0f);
    motor->limits = limits;
}

INLINE void solve_motor(Motor *motor, real *motion) {
    real stopping = stopping_impulse(&motor->row, motion, BODIES);
    real impulse = bounded(stopping + motor->drive, -motor->cap, motor->cap);
    impulse = motor->limits.at_lower ? larger(impulse, stopping) : impulse;
    impulse = motor->limits.at_upper ? smaller(impulse, stopping) : impulse;
    set_impulse(&motor->row, impulse, motion, BODIES);
}

OUTLINED void solve_velocities(Body *bodies, const real *actions, const Limits *limits,
                               const Contacts *contacts) {
    Linkage linkage;
    prepare_linkage(bodies, &linkage);

    Motor motors[JOINTS];
    for (int joint = 0; joint < JOINTS; joint++)
        prepare_motor(&linkage, joint, actions[joint], limits[joint], &motors[joint]);

    ContactRows rows[JOINTS * LIMB_CONTACTS];
    for (int i = 0; i < contacts->count; i++) {
        const Contact *contact = &contacts->at[i];
        int limb = contacts->limb[i];
        Vec arm = contact_arm(contact, bodies[limb].pose, linkage.rot[limb]);
        prepare_contact_row(&linkage, limb, arm, contact->normal, contact->touching,
                            &rows[i].normal);
        prepare_contact_row(&linkage, limb, arm, left_of(contact->normal), contact->touching,
                            &rows[i].friction);
    }

    real motion[DOFS];
    gather_motion(&linkage, bodies, motion);
    real previous[DOFS], direction[DOFS], last_change = 0.0f;
    UNROLL for (int i = 0; i < DOFS; i++) previous[i] = motion[i], direction[i] = 0.0f;
    for (int sweep = 1;; sweep++) {
        for (int joint = 0; joint < JOINTS; joint++) solve_motor(&motors[joint], motion);
        for (int i = 0; i < contacts->count; i++) solve_contact(&rows[i], motion, DOFS);
        if (sweep == VELOCITY_SWEEPS) break;

        real change = 0.0f;
        for (int joint = 0; joint < JOINTS; joint++) change += squared_change(&motors[joint].row);
        for (int i = 0; i < contacts->count; i++)
            change += squared_change(&rows[i].normal) + squared_change(&rows[i].friction);
        real beta = momentum_factor(last_change, change);
        last_change = change;
        for (int joint = 0; joint < JOINTS; joint++) add_row_momentum(&motors[joint].row, beta);
        for (int i = 0; i < contacts->count; i++) {
            add_row_momentum(&rows[i].normal, beta);
            add_row_momentum(&rows[i].friction, beta);
        }
        UNROLL for (int i = 0; i < DOFS; i++)
            add_momentum(&motion[i], &previous[i], &direction[i], beta);
    }
    scatter_motion(&linkage, motion, bodies);
}
