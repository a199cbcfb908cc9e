// Velocity constraints as rows. sweeps.cl solves those of all the bodies, and a landing limb's are
// solved here, one at a time (projected Gauss-Seidel).
//
// `motion` is in coordinates whose mass matrix is the identity, so a row's Jacobian says both how
// it measures speed and how its impulse changes the motion. DOFS are degrees of freedom.

#define DOFS (BODIES + 2)  // the centre of mass, and each body's angle
#define LIMB_DOFS 3

typedef struct {
    real jacobian[LIMB_DOFS];
    real mass;  // zero in the lanes where the row does not apply
    real impulse;
} Row;

typedef struct {
    Row normal, friction;
} ContactRows;

INLINE real dot_product(const real *a, const real *b, int dofs) {
    // Two sums halve the wait on each other's results.
    real sums[2] = {a[0] * b[0], a[1] * b[1]};
    UNROLL for (int i = 2; i < dofs; i++) sums[i & 1] += a[i] * b[i];
    return sums[0] + sums[1];
}

INLINE void start_row(Row *row, mask applies) {
    row->mass = applies ? 1.0f / dot_product(row->jacobian, row->jacobian, LIMB_DOFS) : (real)0.0f;
    row->impulse = 0.0f;
}

// The total impulse that would bring the row's speed to zero.
INLINE real stopping_impulse(const Row *row, const real *motion) {
    return row->impulse - row->mass * dot_product(row->jacobian, motion, LIMB_DOFS);
}

INLINE void set_impulse(Row *row, real impulse, real *motion) {
    real change = impulse - row->impulse;
    row->impulse = impulse;
    UNROLL for (int i = 0; i < LIMB_DOFS; i++) motion[i] += row->jacobian[i] * change;
}

INLINE void solve_contact(ContactRows *rows, float friction, real *motion) {
    real normal = larger(stopping_impulse(&rows->normal, motion), 0.0f);
    set_impulse(&rows->normal, normal, motion);
    real most = friction * normal;
    real tangent = bounded(stopping_impulse(&rows->friction, motion), -most, most);
    set_impulse(&rows->friction, tangent, motion);
}
