// One step's velocities under gravity, wind, motors, joint limits and contacts.
//
// Box2D spends 180 iterations mostly on holding the joints together. Here the joints hold
// exactly, because the unknowns are the whole walker's velocity and the five spins, and only
// motors and contacts are iterated.

typedef struct {
    __global const Design *design;
    Vec rot[BODIES];
    Vec axis[BODIES];  // the hull's runs to the hips, a limb's down its length
    real factor[BODIES][BODIES];  // Cholesky factor of the spins' mass matrix, diagonal inverted
} Linkage;

INLINE void prepare_linkage(__global const Design *design, const Body *bodies, Linkage *linkage) {
    linkage->design = design;
    Vec hips = parent_anchor(LEFT_HIP, design->parts[HULL]);
    UNROLL for (int link = 0; link < BODIES; link++) {
        Vec rot = linkage->rot[link] = rotation(bodies[link].pose.angle);
        linkage->axis[link] = link == HULL ? rotated(rot, hips) : vec(rot.y, -rot.x);
    }
    UNROLL for (int row = 0; row < BODIES; row++)
        UNROLL for (int column = 0; column < BODIES; column++) {
            if (column > row) continue;
            real entry = design->coupling[row][column]
                         * vec_dot(linkage->axis[row], linkage->axis[column]);
            UNROLL for (int k = 0; k < BODIES; k++)
                if (k < column) entry -= linkage->factor[row][k] * linkage->factor[column][k];
            linkage->factor[row][column] = row == column
                ? 1.0f / native_sqrt(entry + design->parts[row].inertia)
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
    motion[BODIES] = linear.x * linkage->design->inverse_root_mass;
    motion[BODIES + 1] = linear.y * linkage->design->inverse_root_mass;
}

// Keeps the bodies' momentum and drops whatever motion would pull the joints apart.
INLINE void gather_motion(const Linkage *linkage, const Body *bodies, real *motion) {
    __global const Design *design = linkage->design;
    Vec linear = vec(0.0f, design->gravity * STEP_SECONDS * design->mass);
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++) {
        linear = plus(linear, scaled(bodies[link].velocity, design->parts[link].mass));
        Vec momentum = vec(0.0f, 0.0f);
        UNROLL for (int body = 0; body < BODIES; body++)
            momentum = plus(momentum, scaled(bodies[body].velocity, design->parts[body].mass
                                                                    * design->levers[body][link]));
        angular[link] = design->parts[link].inertia * bodies[link].spin
                        + vec_cross(linkage->axis[link], momentum);
    }
    to_motion(linkage, linear, angular, motion);
}

INLINE void scatter_motion(const Linkage *linkage, const real *motion, Body *bodies) {
    __global const Design *design = linkage->design;
    UNROLL for (int link = BODIES - 1; link >= 0; link--) {
        real rest = motion[link];
        UNROLL for (int k = 0; k < BODIES; k++)
            if (k > link) rest -= linkage->factor[k][link] * bodies[k].spin;
        bodies[link].spin = rest * linkage->factor[link][link];
    }
    UNROLL for (int body = 0; body < BODIES; body++) {
        Vec velocity = scaled(vec(motion[BODIES], motion[BODIES + 1]), design->inverse_root_mass);
        UNROLL for (int link = 0; link < BODIES; link++)
            velocity = plus(velocity, scaled(left_of(linkage->axis[link]),
                                             design->levers[body][link] * bodies[link].spin));
        bodies[body].velocity = velocity;
    }
}

INLINE void contact_row(const Linkage *linkage, int limb, Vec arm, Vec direction, real *jacobian) {
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++) {
        float lever = linkage->design->levers[limb][link];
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

// An action's sign picks the target speed, and its size caps the torque.
INLINE void add_motor_row(const Linkage *linkage, int joint, real action, Limits limits,
                          Constraints *constraints) {
    real angular[BODIES];
    UNROLL for (int link = 0; link < BODIES; link++)
        angular[link] = link == joint + 1 ? 1.0f : link == parent_of(joint) ? -1.0f : 0.0f;
    to_motion(linkage, vec(0.0f, 0.0f), angular, constraints->jacobian[joint]);
    constraints->motors[joint]
        = (Motor){top_speed(joint) * sign_of(action),
                  linkage->design->motor_torque * STEP_SECONDS * smaller(absolute(action), 1.0f),
                  where(limits.at_lower, 0.0f, MAXFLOAT), where(limits.at_upper, 0.0f, MAXFLOAT)};
}

OUTLINED void solve_velocities(__global const Design *design, Body *bodies, const real *actions,
                               const Limits *limits, const Contacts *contacts) {
    Linkage linkage;
    prepare_linkage(design, bodies, &linkage);
    Constraints constraints;
    constraints.friction = design->friction;
    UNROLL for (int joint = 0; joint < JOINTS; joint++)
        add_motor_row(&linkage, joint, actions[joint], limits[joint], &constraints);
    add_contact_rows(&linkage, bodies, contacts, &constraints);

    real motion[DOFS];
    bodies[HULL].velocity.x += design->wind * STEP_SECONDS * design->parts[HULL].inverse_mass;
    gather_motion(&linkage, bodies, motion);
    solve_constraints(&constraints, motion);
    scatter_motion(&linkage, motion, bodies);
}
