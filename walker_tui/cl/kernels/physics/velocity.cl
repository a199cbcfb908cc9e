// One step's velocities under gravity, motors, joint limits and contacts.
//
// Box2D spends 180 iterations mostly on holding the joints together. Here the joints hold
// exactly, because the unknowns are the velocity of the common centre of mass and each body's
// spin, and only motors and contacts are iterated.

typedef struct {
    __global const Model *model;
    Vec rot[BODIES];
    Vec axis[BODIES];  // along the line through its joints and its centre
    real factor[BODIES][BODIES];  // Cholesky factor of the spins' mass matrix, diagonal inverted
} Linkage;

INLINE void prepare_linkage(__global const Model *model, const Body *bodies, Linkage *linkage) {
    linkage->model = model;
    UNROLL for (int link = 0; link < BODIES; link++) {
        Vec rot = linkage->rot[link] = rotation(bodies[link].pose.angle);
        linkage->axis[link] = rotated(rot, vec_at(model->axes[link]));
    }
    UNROLL for (int row = 0; row < BODIES; row++)
        UNROLL for (int column = 0; column < BODIES; column++) {
            if (column > row) continue;
            real entry = model->coupling[row][column]
                         * vec_dot(linkage->axis[row], linkage->axis[column]);
            UNROLL for (int k = 0; k < BODIES; k++)
                if (k < column) entry -= linkage->factor[row][k] * linkage->factor[column][k];
            linkage->factor[row][column] = row == column
                ? 1.0f / native_sqrt(entry + model->parts[row].inertia)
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
    motion[BODIES] = linear.x * linkage->model->inverse_root_mass;
    motion[BODIES + 1] = linear.y * linkage->model->inverse_root_mass;
}

// Keeps the bodies' momentum and drops whatever motion would pull the joints apart.
INLINE void gather_motion(const Linkage *linkage, const Body *bodies, real *motion) {
    __global const Model *model = linkage->model;
    Vec linear = vec(0.0f, model->gravity * STEP_SECONDS * model->mass);
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++) {
        linear = plus(linear, scaled(bodies[link].velocity, model->parts[link].mass));
        Vec momentum = vec(0.0f, 0.0f);
        UNROLL for (int body = 0; body < BODIES; body++)
            momentum = plus(momentum, scaled(bodies[body].velocity, model->parts[body].mass
                                                                    * model->levers[body][link]));
        angular[link] = model->parts[link].inertia * bodies[link].spin
                        + vec_cross(linkage->axis[link], momentum);
    }
    to_motion(linkage, linear, angular, motion);
}

INLINE void scatter_motion(const Linkage *linkage, const real *motion, Body *bodies) {
    __global const Model *model = linkage->model;
    UNROLL for (int link = BODIES - 1; link >= 0; link--) {
        real rest = motion[link];
        UNROLL for (int k = 0; k < BODIES; k++)
            if (k > link) rest -= linkage->factor[k][link] * bodies[k].spin;
        bodies[link].spin = rest * linkage->factor[link][link];
    }
    UNROLL for (int body = 0; body < BODIES; body++) {
        Vec velocity = scaled(vec(motion[BODIES], motion[BODIES + 1]), model->inverse_root_mass);
        UNROLL for (int link = 0; link < BODIES; link++)
            velocity = plus(velocity, scaled(left_of(linkage->axis[link]),
                                             model->levers[body][link] * bodies[link].spin));
        bodies[body].velocity = velocity;
    }
}

INLINE void contact_row(const Linkage *linkage, int limb, Vec arm, Vec direction, real *jacobian) {
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++) {
        float lever = linkage->model->levers[limb][link];
        angular[link] = lever * vec_cross(linkage->axis[link], direction);
        if (link == limb) angular[link] += vec_cross(arm, direction);
    }
    to_motion(linkage, direction, angular, jacobian);
}

// Each lane's contacts take its first rows, whatever their limbs, because rows are costly.
INLINE void add_contact_rows(const Linkage *linkage, const Body *bodies, const Contacts *contacts,
                             Constraints *constraints) {
    whole taken = 0;
    constraints->contacts = 0;
    for (int i = 0; i < contacts->count; i++) {
        const Contact *contact = &contacts->at[i];
        int limb = contacts->limb[i];
        Vec arm = contact_arm(contact, bodies[limb].pose, linkage->rot[limb]);
        real normal[DOFS], friction[DOFS];
        contact_row(linkage, limb, arm, contact->normal, normal);
        contact_row(linkage, limb, arm, left_of(contact->normal), friction);
        for (int place = 0; place < MOST_CONTACTS; place++) {
            mask fits = contact->touching & (taken == place);
            bool is_new = place == constraints->contacts;
            if (is_new && !any_lane(fits)) break;
            real (*rows)[DOFS] = &constraints->jacobian[JOINTS + 2 * place];
            UNROLL for (int d = 0; d < DOFS; d++) {
                rows[0][d] = where(fits, normal[d], is_new ? (real)0.0f : rows[0][d]);
                rows[1][d] = where(fits, friction[d], is_new ? (real)0.0f : rows[1][d]);
            }
            constraints->contacts += is_new;
        }
        taken = contact->touching ? taken + 1 : taken;
    }
}

// An effort's sign picks the target speed, and its size caps the torque.
INLINE void add_motor_row(const Linkage *linkage, int joint, real effort, Limits limits,
                          Constraints *constraints) {
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++)
        angular[link] = link == joint + 1 ? 1.0f : link == JOINT[joint].parent ? -1.0f : 0.0f;
    to_motion(linkage, vec(0.0f, 0.0f), angular, constraints->jacobian[joint]);
    float motor_torque = linkage->model->motor_torques[joint];
    constraints->motors[joint]
        = (Motor){JOINT[joint].top_speed * sign_of(effort),
                  motor_torque * STEP_SECONDS * smaller(absolute(effort), 1.0f),
                  where(limits.at_lower, 0.0f, MAXFLOAT), where(limits.at_upper, 0.0f, MAXFLOAT)};
}

#if SOFT_MOTORS
// Box2D's motor starts from the last step's impulse, and each iteration adds only what would turn
// the two bare bodies. Under a heavy load that does not converge, and the motor acts as a spring.
#define BOX2D_ITERATIONS 180

INLINE void soften_motor(__global const Part *parts, int joint, real last_impulse, Motor *motor) {
    float response = parts[JOINT[joint].parent].inverse_inertia + parts[joint + 1].inverse_inertia;
    motor->gain = BOX2D_ITERATIONS / response;
    motor->last_impulse = last_impulse;
}

// The motor's own part of its row's impulse. The rest is the joint limit's.
INLINE real soft_impulse(const Motor *motor, real speed) {
    real impulse = motor->last_impulse + motor->gain * (motor->drive - speed);
    return bounded(impulse, -motor->cap, motor->cap);
}
#endif

OUTLINED void solve_velocities(__global const Model *model, Articulation *articulation,
                               const real *efforts, const Limits *limits,
                               const Contacts *contacts) {
    Body *bodies = articulation->bodies;
    Linkage linkage;
    prepare_linkage(model, bodies, &linkage);
    Constraints constraints;
    constraints.friction = model->friction;
    UNROLL for (int joint = 0; joint < JOINTS; joint++)
        add_motor_row(&linkage, joint, efforts[joint], limits[joint], &constraints);
    add_contact_rows(&linkage, bodies, contacts, &constraints);
#if SOFT_MOTORS
    real *impulses = articulation->motor_impulses;
    UNROLL for (int joint = 0; joint < JOINTS; joint++)
        soften_motor(model->parts, joint, impulses[joint], &constraints.motors[joint]);
#endif

    real motion[DOFS];
    gather_motion(&linkage, bodies, motion);
    solve_constraints(&constraints, motion);
    scatter_motion(&linkage, motion, bodies);
#if SOFT_MOTORS
    UNROLL for (int joint = 0; joint < JOINTS; joint++)
        impulses[joint] = soft_impulse(&constraints.motors[joint], joint_speed(bodies, joint));
#endif
}
