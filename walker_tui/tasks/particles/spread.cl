// simple_spread: the agents should cover as many landmarks, and not collide.

#define STEP_SECONDS 0.1f
#define DAMPING 0.25f
#define PUSH 5.0f
#define DIAMETER 0.3f
#define STIFFNESS 100.0f
#define CONTACT_MARGIN 1e-3f

INLINE real anywhere(Stream *stream) { return 2.0f * uniform(stream) - 1.0f; }

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    for (int i = 0; i < AGENTS; i++) {
        state->x[i] = where(chosen, anywhere(stream), state->x[i]);
        state->y[i] = where(chosen, anywhere(stream), state->y[i]);
        state->vx[i] = where(chosen, 0.0f, state->vx[i]);
        state->vy[i] = where(chosen, 0.0f, state->vy[i]);
        state->landmark_x[i] = where(chosen, anywhere(stream), state->landmark_x[i]);
        state->landmark_y[i] = where(chosen, anywhere(stream), state->landmark_y[i]);
    }
}

INLINE Vec place_of(__global const State *state, int agent) {
    return vec(state->x[agent], state->y[agent]);
}

INLINE Vec landmark(__global const State *state, int number) {
    return vec(state->landmark_x[number], state->landmark_y[number]);
}

INLINE real length_of(Vec a) { return sqrt(vec_dot(a, a)); }

// The actions are none, left, right, down and up. A continuous one gives each its strength.
INLINE real strength(__global const Agent *agent, int way) {
#if ACTION_WIDTH == 1
    return where(agent->action[0] == way, PUSH, 0.0f);
#else
    return PUSH * agent->action[way];
#endif
}

// The overlap is smoothed by a softplus.
INLINE Vec contact_force(Vec apart) {
    real distance = larger(length_of(apart), 1e-12f), overlap = DIAMETER - distance;
    real softness = log(1.0f + exp(larger(-absolute(overlap) / CONTACT_MARGIN, -30.0f)));
    return scaled(apart, STIFFNESS * (larger(overlap, 0.0f) + CONTACT_MARGIN * softness) / distance);
}

INLINE void step_agents(__global State *state, __global Agent *agents) {
    Vec forces[AGENTS];
    for (int i = 0; i < AGENTS; i++) {
        forces[i] = vec(strength(&agents[i], 2) - strength(&agents[i], 1),
                        strength(&agents[i], 4) - strength(&agents[i], 3));
        for (int other = 0; other < i; other++) {
            Vec force = contact_force(minus(place_of(state, i), place_of(state, other)));
            forces[i] = plus(forces[i], force);
            forces[other] = minus(forces[other], force);
        }
    }
    for (int i = 0; i < AGENTS; i++) {
        state->x[i] += STEP_SECONDS * state->vx[i];
        state->y[i] += STEP_SECONDS * state->vy[i];
        state->vx[i] = (1.0f - DAMPING) * state->vx[i] + STEP_SECONDS * forces[i].x;
        state->vy[i] = (1.0f - DAMPING) * state->vy[i] + STEP_SECONDS * forces[i].y;
    }

    real gaps = 0.0f;
    for (int number = 0; number < AGENTS; number++) {
        real nearest = INFINITY;
        for (int i = 0; i < AGENTS; i++)
            nearest = smaller(nearest, length_of(minus(place_of(state, i), landmark(state, number))));
        gaps += nearest;
    }
    for (int i = 0; i < AGENTS; i++) {
        real collisions = -1.0f;  // it meets itself below
        for (int other = 0; other < AGENTS; other++) {
            real distance = length_of(minus(place_of(state, i), place_of(state, other)));
            collisions += where(distance < DIAMETER, 1.0f, 0.0f);
        }
        agents[i].reward = -(1.0f - LOCAL_RATIO) * gaps - LOCAL_RATIO * collisions;
    }
}

INLINE void observe_vec(real *observation, int place, Vec a) {
    observation[2 * place] = a.x;
    observation[2 * place + 1] = a.y;
}

// The others' messages come last. They stay zero, because these agents are silent.
INLINE void observe_agent(__global const State *state, int agent, real *observation) {
    Vec own = place_of(state, agent);
    observe_vec(observation, 0, vec(state->vx[agent], state->vy[agent]));
    observe_vec(observation, 1, own);
    for (int i = 0; i < AGENTS; i++) observe_vec(observation, 2 + i, minus(landmark(state, i), own));
    for (int i = 0; i < AGENTS - 1; i++)
        observe_vec(observation, 2 + AGENTS + i, minus(place_of(state, i < agent ? i : i + 1), own));
}
