// Velocity constraints as rows, solved one at a time (projected Gauss-Seidel).
//
// `motion` is in coordinates whose mass matrix is the identity, so one vector says both how
// a row measures speed and how its impulse changes the motion.

#define FREEDOMS (BODIES + 2)  // the centre of mass, and each body's angle

typedef struct {
    real along[FREEDOMS];
    real mass;  // zero in the lanes where the row does not apply
    real impulse;
    real settled, heading;  // the impulse before this sweep, and the way that it has been going
} Row;

typedef struct {
    Row normal, friction;
} ContactRows;

INLINE real row_speed(const Row *row, const real *motion, int freedoms) {
    // Two sums halve the wait on each other's results.
    real sums[2] = {row->along[0] * motion[0], row->along[1] * motion[1]};
    UNROLL for (int i = 2; i < freedoms; i++) sums[i & 1] += row->along[i] * motion[i];
    return sums[0] + sums[1];
}

INLINE void start_row(Row *row, mask applies, int freedoms) {
    row->mass = applies ? 1.0f / row_speed(row, row->along, freedoms) : (real)0.0f;
    row->impulse = row->settled = row->heading = 0.0f;
}

// The total impulse that would bring the row's speed to zero.
INLINE real stopping_impulse(const Row *row, const real *motion, int freedoms) {
    return row->impulse - row->mass * row_speed(row, motion, freedoms);
}

INLINE void set_impulse(Row *row, real impulse, real *motion, int freedoms) {
    real change = impulse - row->impulse;
    row->impulse = impulse;
    UNROLL for (int i = 0; i < freedoms; i++) motion[i] += row->along[i] * change;
}

INLINE void solve_contact(ContactRows *rows, real *motion, int freedoms) {
    real push = larger(stopping_impulse(&rows->normal, motion, freedoms), 0.0f);
    set_impulse(&rows->normal, push, motion, freedoms);
    real grip = FRICTION * push;
    real drag = bounded(stopping_impulse(&rows->friction, motion, freedoms), -grip, grip);
    set_impulse(&rows->friction, drag, motion, freedoms);
}

// Under a straight leg, plain sweeps creep: each pushes a light shin that the next pushes
// back. Carrying on along the last sweeps' way cures that (nonsmooth nonlinear conjugate
// gradients, after Silcowitz-Hansen, Niebe and Erleben).
#define MOST_CARRY 1.5f

INLINE real carry_between(real last_change, real change) {
    return change < MOST_CARRY * last_change ? change / last_change : (real)0.0f;
}

INLINE real squared_change(const Row *row) {
    real change = row->impulse - row->settled;
    return change * change;
}

INLINE void hasten(real *value, real *settled, real *heading, real carry) {
    *value += carry * *heading;
    *heading = *value - *settled;
    *settled = *value;
}

INLINE void hasten_row(Row *row, real carry) {
    hasten(&row->impulse, &row->settled, &row->heading, carry);
}
