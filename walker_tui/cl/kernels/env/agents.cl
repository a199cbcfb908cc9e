// What every device env with many agents shares. Its own file comes before this one, and defines:
//
//   State                                    its members hold one value a lane
//   void reset_env(__global State *, mask chosen, Stream *)
//   void step_agents(__global State *, __global Agent *agents)
//   void observe_agent(__global const State *, int agent, real *observation)
//
// `step_agents` reads each agent's `action` and `is_present`, and may set its `reward` and
// `terminated`. All are present at first, and an episode lasts until none is.

INLINE void begin_with_agents(__global Envs *envs, __global Agent *agents, mask chosen, uint seed,
                              int block) {
    if (!any_lane(chosen)) return;
    begin_episodes(envs, chosen, seed, block);
    for (int agent = 0; agent < AGENTS; agent++) {
        agents[agent].is_present |= chosen;
        agents[agent].score = where(chosen, 0.0f, agents[agent].score);
    }
}

INLINE void observe_into(__global const Envs *envs, int agent, mask chosen, __global real *out) {
    real observation[OBSERVATIONS];
    for (int i = 0; i < OBSERVATIONS; i++) observation[i] = 0.0f;
    if (any_lane(chosen)) observe_agent(&envs->state, agent, observation);
    for (int i = 0; i < OBSERVATIONS; i++) out[i] = where(chosen, observation[i], 0.0f);
}

KERNEL void start_envs(__global Envs *all_envs, __global Agent *all_agents, uint seed) {
    int block = get_global_id(0);
    __global Envs *envs = &all_envs[block];
    __global Agent *agents = all_agents + (size_t)block * AGENTS;
    // Saved at another lane width, a true mask may be 1 or -1.
    for (int agent = 0; agent < AGENTS; agent++)
        agents[agent].is_present = agents[agent].is_present != 0;
    begin_with_agents(envs, agents, envs->episodes == 0, seed, block);
}

// Agents observe side by side, since a few envs may hold many of them.
GROUP_KERNEL void observe_agents(__global const Envs *all_envs, __global Agent *all_agents,
                                 int blocks) {
    FOR_ALL_GROUPS(place, blocks * AGENTS) {
        __global const Envs *envs = &all_envs[place / AGENTS];
        __global Agent *own = &all_agents[place];
        own->steps = envs->steps;
        observe_into(envs, place % AGENTS, own->is_present, own->observation);
#if MASK_WORDS
        for (int i = 0; i < MASK_WORDS; i++)
            own->forbidden[i] = own->is_present ? envs->state.forbidden[place % AGENTS][i] : (bits)0;
#endif
    }
}

// `returns` is [block][agent], and keeps those of the last whole episode.
KERNEL void step_envs(__global Envs *all_envs, __global Agent *all_agents, __global real *returns,
                      __global Endings *endings, int step, uint seed, int step_limit,
                      int observes_final) {
    int block = get_global_id(0), blocks = get_global_size(0);
    __global Envs *envs = &all_envs[block];
    __global Agent *agents = all_agents + (size_t)block * AGENTS;
    for (int agent = 0; agent < AGENTS; agent++) {
        agents[agent].reward = 0.0f;
        agents[agent].terminated = 0;
    }
    step_agents(&envs->state, agents);
    envs->steps += 1;

    mask timed_out = envs->steps >= step_limit, goes_on = 0;
    for (int agent = 0; agent < AGENTS; agent++) {
        __global Agent *own = &agents[agent];
        own->score += own->reward = where(own->is_present, own->reward, 0.0f);
        envs->score += own->reward / AGENTS;
        own->terminated = own->is_present & (own->terminated != 0);
        mask stays = own->is_present & !own->terminated;
        own->truncated = stays & timed_out;
        goes_on |= own->is_present = stays & !timed_out;
    }

    mask ended = !goes_on;
    endings[step * blocks + block] = (Endings){envs->score, ended ? envs->steps : (whole)0};
    if (!any_lane(ended)) return;
    for (int agent = 0; agent < AGENTS; agent++) {
        __global Agent *own = &agents[agent];
        __global real *last = &returns[(size_t)block * AGENTS + agent];
        *last = where(ended, own->score, *last);
        if (observes_final) observe_into(envs, agent, own->truncated, own->final_observation);
    }
    begin_with_agents(envs, agents, ended, seed, block);
}
