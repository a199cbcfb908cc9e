// The twin of errands.py.

#define AIMER 2

typedef struct {
    real number;
    bits forbidden[AGENTS][1];
} State;

INLINE void set_number(__global State *state, real number) {
    state->number = number;
    for (int picker = 0; picker < AIMER; picker++)
        state->forbidden[picker][0] = as_bits((whole)1 << (to_whole(number) + 2) % 3);
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    set_number(state, where(chosen, floor(3.0f * uniform(stream)), state->number));
}

INLINE void step_agents(__global State *state, __global Agent *agents) {
    for (int agent = 0; agent < AGENTS; agent++) {
        agents[agent].reward = 1.0f - absolute(agents[agent].action[0] - state->number);
        if (agent != AIMER) agents[agent].terminated = agents[agent].reward < 1.0f;
    }
    set_number(state, where(state->number == 2.0f, 0.0f, state->number + 1.0f));
}

// A Discrete observation is one-hot.
INLINE void observe_agent(__global const State *state, int agent, real *observation) {
    if (agent == AIMER) observation[0] = state->number;
    else for (int i = 0; i < 3; i++) observation[i] = where(state->number == i, 1.0f, 0.0f);
}
