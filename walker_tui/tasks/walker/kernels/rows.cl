// Velocity constraints as rows, solved one at a time (projected Gauss-Seidel).
//
// `motion` is in coordinates whose mass matrix is the identity, so a row's Jacobian says both how
// it measures speed and how its impulse changes the motion. DOFS are degrees of freedom.

#define DOFS (BODIES + 2)  // the centre of mass, and each body's angle

typedef struct {
    real jacobian[DOFS];
    real mass;  // zero in the lanes where the row does not apply
    real impulse;
    real previous, direction;  // the impulse before this sweep, and its update direction
} Row;

typedef struct {
    Row normal, friction;
} ContactRows;

INLINE real row_speed(const Row *row, const real *motion, int dofs) {
    // Two sums halve the wait on each other's results.
    real sums[2] = {row->jacobian[0] * motion[0], row->jacobian[1] * motion[1]};
    UNROLL for (int i = 2; i < dofs; i++) sums[i & 1] += row->jacobian[i] * motion[i];
    return sums[0] + sums[1];
}

INLINE void start_row(Row *row, mask applies, int dofs) {
    row->mass = applies ? 1.0f / row_speed(row, row->jacobian, dofs) : (real)0.0f;
    row->impulse = row->previous = row->direction = 0.0f;
}

// The total impulse that would bring the row's speed to zero.
INLINE real stopping_impulse(const Row *row, const real *motion, int dofs) {
    return row->impulse - row->mass * row_speed(row, motion, dofs);
}

INLINE void set_impulse(Row *row, real impulse, real *motion, int dofs) {
    real change = impulse - row->impulse;
    row->impulse = impulse;
    UNROLL for (int i = 0; i < dofs; i++) motion[i] += row->jacobian[i] * change;
}

INLINE void solve_contact(ContactRows *rows, real *motion, int dofs) {
    real normal = larger(stopping_impulse(&rows->normal, motion, dofs), 0.0f);
    set_impulse(&rows->normal, normal, motion, dofs);
    real most = FRICTION * normal;
    real friction = bounded(stopping_impulse(&rows->friction, motion, dofs), -most, most);
    set_impulse(&rows->friction, friction, motion, dofs);
}

// Under a straight leg, plain sweeps creep: each pushes a light shin that the next pushes
// back. Momentum from the last sweeps cures that (nonsmooth nonlinear conjugate gradients,
// after Silcowitz-Hansen, Niebe and Erleben).
#define MAX_BETA 1.5f

INLINE real momentum_factor(real last_change, real change) {
    return change < MAX_BETA * last_change ? change / last_change : (real)0.0f;
}

INLINE real squared_change(const Row *row) {
    real change = row->impulse - row->previous;
    return change * change;
}

INLINE void add_momentum(real *value, real *previous, real *direction, real beta) {
    *value += beta * *direction;
    *direction = *value - *previous;
    *previous = *value;
}

INLINE void add_row_momentum(Row *row, real beta) {
    add_momentum(&row->impulse, &row->previous, &row->direction, beta);
}
