// MuJoCo's steps in time: fourth-order Runge-Kutta, or Euler's method with implicit damping.

#define LARGEST_SPEED 1e10f

__constant Motor MOTOR[ACTION_WIDTH] = {MOTOR_VALUES};

// Like MuJoCo's `MjData` after a step, it tells of the last state whose forces were computed.
typedef struct {
    real acceleration[DOFS];
    real first_limit_force;
    Frame frames[DOFS];
    Vec origin;  // of the frames, in MuJoCo's world
} Forward;

// With damping taken at the step's end, (M + step * damping) a' = M a.
INLINE void damp_implicitly(const Frame *frames, Inertia *inertias, const real *acceleration,
                            real *damped) {
    real matrix[DOFS][DOFS], loss[DOFS];
    mass_matrix(frames, inertias, matrix);
    FOR_LINKS(i) {
        matrix[i][i] += TIME_STEP * LINK[i].damping;
        loss[i] = TIME_STEP * LINK[i].damping * acceleration[i];
    }
    solve_in_place(matrix, loss);
    FOR_LINKS(i) damped[i] = acceleration[i] - loss[i];
}

// `rates` are what the integrator takes for the velocities' rates of change.
OUTLINED void forward_dynamics(const real *restrict position, const real *restrict velocity,
                               const real *restrict motor_torques, Forward *restrict forward,
                               real *restrict rates) {
    Inertia inertias[DOFS];
    Spatial wrenches[DOFS];
    Constraints constraints;
    real torques[DOFS];
    Frame *frames = forward->frames;
    move_links(position, velocity, frames, inertias, wrenches);
    FOR_LINKS(i) {
        real spring = LINK[i].stiffness * (LINK[i].spring_position - position[i]);
        torques[i] = motor_torques[i] + spring - LINK[i].damping * velocity[i];
    }
    find_limits(position, velocity, constraints.limits);
    find_floor_contacts(frames, &constraints);
    find_limb_contacts(frames, &constraints);
    solve_constraints(frames, inertias, wrenches, torques, &constraints, forward->acceleration);
    forward->first_limit_force = limit_force(&constraints, forward->acceleration, 0);
    forward->origin = origin_of(position);
#if IS_RUNGE_KUTTA
    FOR_LINKS(i) rates[i] = forward->acceleration[i];
#else
    damp_implicitly(frames, inertias, forward->acceleration, rates);
#endif
}

INLINE void euler_step(real *position, real *velocity, const real *torques, Forward *forward) {
    real rates[DOFS];
    forward_dynamics(position, velocity, torques, forward, rates);
    FOR_LINKS(i) {
        velocity[i] += TIME_STEP * rates[i];
        position[i] += TIME_STEP * velocity[i];
    }
}

INLINE void runge_kutta_step(real *position, real *velocity, const real *torques,
                             Forward *forward) {
    real stage_position[DOFS], stage_velocity[DOFS], rates[DOFS];
    real travel[DOFS], speeding[DOFS];
    FOR_LINKS(i) {
        stage_position[i] = position[i];
        stage_velocity[i] = velocity[i];
        travel[i] = speeding[i] = 0.0f;
    }
    NO_UNROLL for (int stage = 0; stage < 4; stage++) {
        forward_dynamics(stage_position, stage_velocity, torques, forward, rates);
        float share = TIME_STEP / (stage == 0 || stage == 3 ? 6.0f : 3.0f);
        float ahead = stage < 2 ? 0.5f * TIME_STEP : TIME_STEP;
        FOR_LINKS(i) {
            travel[i] += share * stage_velocity[i];
            speeding[i] += share * rates[i];
            stage_position[i] = position[i] + ahead * stage_velocity[i];
            stage_velocity[i] = velocity[i] + ahead * rates[i];
        }
    }
    FOR_LINKS(i) {
        position[i] += travel[i];
        velocity[i] += speeding[i];
    }
}

// All of MuJoCo's steps in one step of the env.
INLINE void simulate(__global State *state, const real *action, Forward *forward) {
    real position[DOFS], velocity[DOFS], torques[DOFS];
    FOR_LINKS(i) {
        position[i] = state->position[i];
        velocity[i] = state->velocity[i];
        torques[i] = forward->acceleration[i] = 0.0f;
    }
    UNROLL for (int m = 0; m < ACTION_WIDTH; m++) {
        const Motor motor = MOTOR[m];
        real force = motor.gain * bounded(action[m], motor.least_control, motor.most_control);
        torques[motor.joint] += motor.gear * bounded(force, motor.least_force, motor.most_force);
    }
    NO_UNROLL for (int step = 0; step < FRAME_SKIP; step++) {
        if (IS_RUNGE_KUTTA) runge_kutta_step(position, velocity, torques, forward);
        else euler_step(position, velocity, torques, forward);
    }
    // MuJoCo puts a model that has blown up back in its rest pose.
    mask is_sound = EVERY_LANE;
    FOR_LINKS(i) is_sound &= absolute(velocity[i]) < LARGEST_SPEED;
    FOR_LINKS(i) {
        state->position[i] = where(is_sound, position[i], LINK[i].rest_position);
        state->velocity[i] = where(is_sound, velocity[i], 0.0f);
    }
}

// Gymnasium's envs all start near the rest pose.
INLINE void reset_joints(__global State *state, mask chosen, Stream *stream, bool is_speed_normal) {
    NO_UNROLL for (int i = 0; i < DOFS; i++) {
        real offset = 2.0f * uniform(stream) - 1.0f;
        real speed = is_speed_normal ? normal_pair(stream).x : 2.0f * uniform(stream) - 1.0f;
        real position = LINK[i].rest_position + RESET_NOISE_SCALE * offset;
        state->position[i] = where(chosen, position, state->position[i]);
        state->velocity[i] = where(chosen, RESET_NOISE_SCALE * speed, state->velocity[i]);
    }
}
