// Finds the impulses of the motors and the contacts, one row at a time (projected Gauss-Seidel).
//
// The rows' effects on each other are worked out once, as a matrix (Delassus's). A row then waits
// only for one multiply-add and its bounds, and not for the whole motion to be brought up to date.

#define MOST_ROWS (JOINTS + 2 * MOST_CONTACTS)

typedef struct {
    real drive;  // the speed that it aims for
    real cap;
    real below, above;  // how far its impulse may be from the one that stops the joint
#if SOFT_MOTORS
    real last_impulse;
    float gain;  // the impulse that it adds in a step, for each rad/s that it lacks
#endif
} Motor;

// The motors' rows come first, and then each contact's normal and its friction. A row that does
// not apply in a lane is zero there. The coordinates are those of rows.cl.
typedef struct {
    real jacobian[MOST_ROWS][DOFS];
    Motor motors[JOINTS];
    float friction;
    int contacts;  // in the busiest lane
} Constraints;

// Under a straight leg, plain sweeps creep: each pushes a light limb that the next pushes
// back. Momentum from the last sweeps cures that (nonsmooth nonlinear conjugate gradients,
// after Silcowitz-Hansen, Niebe and Erleben).
#define MAX_BETA 1.5f

INLINE real momentum_factor(real last_change, real change) {
    return change < MAX_BETA * last_change ? change / last_change : (real)0.0f;
}

// `stopping` would bring the joint to rest, and `mass` is the inertia that the joint turns.
INLINE real motor_impulse(const Motor *motor, real stopping, real mass) {
    real drive = mass * motor->drive;
    real wanted = stopping + drive;
#if SOFT_MOTORS
    real share = motor->gain / (motor->gain + mass);
    wanted = motor->last_impulse + share * (wanted - motor->last_impulse);
#endif
    real impulse = bounded(wanted, -motor->cap, motor->cap);
    return bounded(impulse, stopping - motor->below, stopping + motor->above);
}

#define FOR_ROWS(row) UNROLL for (int row = 0; row < MOST_ROWS; row++) if (row < rows)

// `rows` must be a constant, so that the impulses stay in registers.
INLINE void sweep_rows(const Constraints *constraints, int rows, real *motion) {
    // A row's stopping impulse is `alone`, plus `coupling` times each other row's impulse.
    real alone[MOST_ROWS], coupling[MOST_ROWS][MOST_ROWS], mass[MOST_ROWS];
    for (int row = 0; row < rows; row++) {
        const real *own = constraints->jacobian[row];
        real square = dot_product(own, own, DOFS);
        mass[row] = square > 0.0f ? 1.0f / square : (real)0.0f;
        alone[row] = -mass[row] * dot_product(own, motion, DOFS);
        for (int other = 0; other < row; other++) {
            real shared = -dot_product(own, constraints->jacobian[other], DOFS);
            coupling[row][other] = mass[row] * shared;
            coupling[other][row] = mass[other] * shared;
        }
    }

    real impulse[MOST_ROWS], previous[MOST_ROWS], direction[MOST_ROWS], last_change = 0.0f;
    FOR_ROWS(row) impulse[row] = previous[row] = direction[row] = 0.0f;
    for (int sweep = 1;; sweep++) {
        real changes[2] = {0.0f, 0.0f};
        FOR_ROWS(row) {
            // The newest impulse comes last, so that the rest of the sum need not wait for it.
            real stopping = alone[row];
            FOR_ROWS(other) if (other > row) stopping += coupling[row][other] * impulse[other];
            FOR_ROWS(other) if (other < row) stopping += coupling[row][other] * impulse[other];
            if (row < JOINTS) {
                impulse[row] = motor_impulse(&constraints->motors[row], stopping, mass[row]);
            } else if ((row - JOINTS) % 2 == 0) {
                impulse[row] = larger(stopping, 0.0f);
            } else {
                real most = constraints->friction * impulse[row - 1];
                impulse[row] = bounded(stopping, -most, most);
            }
            changes[row & 1] += (impulse[row] - previous[row]) * (impulse[row] - previous[row]);
        }
        if (sweep == VELOCITY_SWEEPS) break;

        real change = changes[0] + changes[1], beta = momentum_factor(last_change, change);
        last_change = change;
        FOR_ROWS(row) {
            impulse[row] += beta * direction[row];
            direction[row] = impulse[row] - previous[row];
            previous[row] = impulse[row];
        }
    }
    FOR_ROWS(row) UNROLL for (int i = 0; i < DOFS; i++)
        motion[i] += constraints->jacobian[row][i] * impulse[row];
}

// Adds to `motion` what the constraints do to it.
INLINE void solve_constraints(Constraints *constraints, real *motion) {
    int contacts = constraints->contacts;
    int padded = contacts <= 2 ? 2 : contacts <= 4 ? 4 : MOST_CONTACTS;
    for (int row = JOINTS + 2 * contacts; row < JOINTS + 2 * padded; row++)
        UNROLL for (int i = 0; i < DOFS; i++) constraints->jacobian[row][i] = 0.0f;
    if (padded == 2) sweep_rows(constraints, JOINTS + 4, motion);
    else if (padded == 4) sweep_rows(constraints, JOINTS + 8, motion);
    else sweep_rows(constraints, MOST_ROWS, motion);
}
