// The accelerations under soft constraints. They minimise a convex cost, so they are unique.
//
// Once the rows that push are known, the problem is linear:
//
//   (M + sum of D J'J) q'' = torque + sum of D J' reference.
//
// Newton's method solves that, and looks again at which rows push, until they stay the same.

#define MOST_ITERATIONS 12

// MuJoCo's friction pyramid has the four rows normal +- friction * tangent, for two tangents.
// One tangent leaves the plane, so two of the rows are the normal itself.
INLINE mask choose_contact_rows(Contact *contact, float friction, Vec acceleration) {
    real normal = acceleration.x - contact->row.reference;
    real tangent = friction * (acceleration.y - contact->tangent_reference);
    real weight = contact->row.weight;
    real forward = where(normal < -tangent, weight, 0.0f);
    real backward = where(normal < tangent, weight, 0.0f);
    real normal_normal = forward + backward + where(normal < 0.0f, 2.0f * weight, 0.0f);
    real normal_tangent = friction * (forward - backward);
    mask has_changed = (normal_normal != contact->normal_normal)
                       | (normal_tangent != contact->normal_tangent);
    contact->normal_normal = normal_normal;
    contact->normal_tangent = normal_tangent;
    contact->tangent_tangent = friction * friction * (forward + backward);
    return has_changed;
}

// Returns whether any row has begun or ceased to push.
INLINE bool choose_rows(const Frame *frames, const real *acceleration, Constraints *constraints) {
    mask has_changed = 0;
    Spatial motions[DOFS];
    FOR_LINKS(i) {
        Spatial parents = LINK[i].parent >= 0 ? motions[LINK[i].parent] : no_motion();
        motions[i] = with_joint_motion(parents, i, frames, acceleration[i]);
        if (!LINK[i].is_limited) continue;
        Limit *limit = &constraints->limits[i];
        mask pushes = limit->side * acceleration[i] < limit->row.reference;
        real active = where(pushes, limit->row.weight, 0.0f);
        has_changed |= active != limit->active;
        limit->active = active;
    }
    NO_UNROLL for (int c = 0; c < constraints->floor_count; c++) {
        Contact *contact = &constraints->on_floor[c];
        __constant FloorPair *pair = &FLOOR_PAIR[contact->pair];
        Vec motion = normal_first(motion_at(motions[pair->link], contact->point));
        has_changed |= choose_contact_rows(contact, pair->friction, motion);
    }
    NO_UNROLL for (int c = 0; c < constraints->limb_count; c++) {
        Contact *contact = &constraints->between_limbs[c];
        __constant LimbPair *pair = &LIMB_PAIR[contact->pair];
        Vec motion = relative_motion(contact, motions[pair->first.link], motions[pair->second.link]);
        has_changed |= choose_contact_rows(contact, pair->friction, motion);
    }
    return any_lane(has_changed);
}

// Its active rows' force for this shortfall of acceleration. Both have the normal's part first.
INLINE Vec contact_force(const Contact *contact, Vec shortfall) {
    return vec(contact->normal_normal * shortfall.x + contact->normal_tangent * shortfall.y,
               contact->normal_tangent * shortfall.x + contact->tangent_tangent * shortfall.y);
}

INLINE Vec reference_force(const Contact *contact) {
    return contact_force(contact, vec(contact->row.reference, contact->tangent_reference));
}

// A contact with the floor involves one link, so its D J'J is an inertia added to that link's.
INLINE void add_floor_contact(const Contact *contact, Inertia *inertia, Spatial *wrench) {
    Vec lever = left_of(contact->point);
    Vec mixed = normal_first(contact_force(contact, normal_first(lever)));
    add_inertia(inertia, (Inertia){vec_dot(lever, mixed), mixed, contact->tangent_tangent,
                                   contact->normal_tangent, contact->normal_normal});
    add_wrench(wrench, wrench_of(normal_first(reference_force(contact)), contact->point));
}

INLINE void add_limb_contact(const Contact *contact, const Frame *frames, real matrix[DOFS][DOFS],
                             real *torques) {
    __constant LimbPair *pair = &LIMB_PAIR[contact->pair];
    Vec jacobian[DOFS], force = reference_force(contact);
    FOR_LINKS(i) {
        float rate = (int)moves(i, pair->second.link) - (int)moves(i, pair->first.link);
        Spatial motion = with_joint_motion(no_motion(), i, frames, rate);
        jacobian[i] = unrotated(contact->normal, motion_at(motion, contact->point));
        torques[i] += vec_dot(jacobian[i], force);
        Vec response = contact_force(contact, jacobian[i]);
        FOR_LINKS(j) {
            if (j <= i) matrix[i][j] += vec_dot(jacobian[j], response);
        }
    }
}

INLINE void solve_with_rows(const Frame *frames, const Inertia *link_inertias,
                            const Spatial *link_wrenches, const real *torques,
                            const Constraints *constraints, real *acceleration) {
    Inertia inertias[DOFS];
    Spatial wrenches[DOFS];
    FOR_LINKS(i) {
        inertias[i] = link_inertias[i];
        wrenches[i] = link_wrenches[i];
        acceleration[i] = torques[i];
    }
    NO_UNROLL for (int c = 0; c < constraints->floor_count; c++) {
        const Contact *contact = &constraints->on_floor[c];
        int link = FLOOR_PAIR[contact->pair].link;
        add_floor_contact(contact, &inertias[link], &wrenches[link]);
    }
    real matrix[DOFS][DOFS];
    mass_matrix(frames, inertias, matrix);
    add_joint_torques(frames, wrenches, acceleration);
    FOR_LINKS(i) {
        if (!LINK[i].is_limited) continue;
        const Limit *limit = &constraints->limits[i];
        matrix[i][i] += limit->active;
        acceleration[i] += limit->active * limit->side * limit->row.reference;
    }
#if LIMB_PAIRS
    NO_UNROLL for (int c = 0; c < constraints->limb_count; c++)
        add_limb_contact(&constraints->between_limbs[c], frames, matrix, acceleration);
#endif
    solve_in_place(matrix, acceleration);
}

// `acceleration` starts as a guess, which only affects the number of iterations.
INLINE void solve_constraints(const Frame *frames, const Inertia *inertias, const Spatial *wrenches,
                              const real *torques, Constraints *constraints, real *acceleration) {
    NO_UNROLL for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        bool has_changed = choose_rows(frames, acceleration, constraints);
        if (iteration > 0 && !has_changed) return;
        solve_with_rows(frames, inertias, wrenches, torques, constraints, acceleration);
    }
}

INLINE real limit_force(const Constraints *constraints, const real *acceleration, int i) {
    if (!LINK[i].is_limited) return 0.0f;
    const Limit *limit = &constraints->limits[i];
    return limit->active * (limit->side * limit->row.reference - acceleration[i]);
}
