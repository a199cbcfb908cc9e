// Tag on a grid, as in grid.py. The last agent is the runner.

#define RUNNER (AGENTS - 1)

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    for (int agent = 0; agent < AGENTS; agent++) {
        state->x[agent] = where(chosen, to_real(to_whole(SIDE * uniform(stream))), state->x[agent]);
        state->y[agent] = where(chosen, to_real(to_whole(SIDE * uniform(stream))), state->y[agent]);
    }
}

INLINE real moved(real place, real action, float back, float forth) {
    return bounded(place + where(action == forth, 1.0f, where(action == back, -1.0f, 0.0f)), 0.0f,
                   SIDE - 1.0f);
}

INLINE void step_agents(__global State *state, __global Agent *agents) {
    for (int agent = 0; agent < AGENTS; agent++) {
        state->x[agent] = moved(state->x[agent], agents[agent].action[0], 1.0f, 2.0f);
        state->y[agent] = moved(state->y[agent], agents[agent].action[0], 3.0f, 4.0f);
    }
    mask is_tagged = 0;
    for (int tagger = 0; tagger < RUNNER; tagger++)
        is_tagged |= absolute(state->x[tagger] - state->x[RUNNER])
                     + absolute(state->y[tagger] - state->y[RUNNER]) <= 1.0f;
    for (int agent = 0; agent < AGENTS; agent++) {
        agents[agent].terminated = is_tagged;
        agents[agent].reward = agent == RUNNER ? where(is_tagged, -GRID_TAG_PENALTY, GRID_STEP_REWARD)
                                               : where(is_tagged, GRID_TAG_REWARD, -GRID_STEP_REWARD);
    }
}

INLINE real softened(real offset) { return offset / (absolute(offset) + GRID_SOFTENING); }

INLINE void observe_agent(__global const State *state, int agent, real *observation) {
    observation[0] = state->x[agent] * (2.0f / (SIDE - 1.0f)) - 1.0f;
    observation[1] = state->y[agent] * (2.0f / (SIDE - 1.0f)) - 1.0f;
    for (int place = 0; place < RUNNER; place++) {
        int other = agent != RUNNER && place == 0 ? RUNNER : (agent + place) % RUNNER;
        observation[2 + 2 * place] = softened(state->x[other] - state->x[agent]);
        observation[3 + 2 * place] = softened(state->y[other] - state->y[agent]);
    }
}
