// Velocity constraints as rows, solved one at a time (projected Gauss-Seidel).
//
// `motion` is in coordinates whose mass matrix is the identity, so one vector says both how
// a row measures speed and how its impulse changes the motion.

#define FREEDOMS (BODIES + 2)  // the centre of mass, and each body's angle

typedef struct {
    real along[FREEDOMS];
    real mass;  // zero in the lanes where the row does not apply
    real impulse;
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
    row->impulse = 0.0f;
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
