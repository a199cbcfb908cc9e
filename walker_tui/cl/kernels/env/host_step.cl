// One step at a time, for a policy that runs on the host.

INLINE void observe_into(__global const Envs *envs, __global real *out) {
    real observation[OBSERVATIONS];
    observe_env(&envs->state, observation);
    for (int i = 0; i < OBSERVATIONS; i++) out[i] = observation[i];
}

INLINE void copy_mask(__global const Envs *envs, __global Transition *transition) {
#if MASK_WORDS
    for (int i = 0; i < MASK_WORDS; i++) transition->forbidden[i] = envs->state.forbidden[i];
#endif
}

KERNEL void observe_envs(__global Envs *all_envs, __global Transition *transitions, uint seed) {
    int block = get_global_id(0);
    start_new_envs(&all_envs[block], seed, block);
    observe_into(&all_envs[block], transitions[block].observation);
    copy_mask(&all_envs[block], &transitions[block]);
}

// With `resets_next_step`, an env that ends is reset by the next call, in place of its step.
KERNEL void step_envs(__global Envs *all_envs, __global Transition *transitions, uint seed,
                      __global const real *all_actions, int step_limit, int resets_next_step) {
    int block = get_global_id(0);
    __global Envs *envs = &all_envs[block];
    __global Transition *transition = &transitions[block];
    real action[ACTION_WIDTH];
    for (int a = 0; a < ACTION_WIDTH; a++) action[a] = all_actions[block * ACTION_WIDTH + a];

    mask ended_before = transition->outcome.terminated | transition->truncated;
    mask overdue = resets_next_step ? ended_before : (mask)0;
    mask truncated;
    Outcome outcome = take_step(envs, action, step_limit, &truncated);
    transition->outcome = outcome;
    transition->outcome.reward = where(overdue, 0.0f, outcome.reward);
    transition->outcome.terminated = outcome.terminated & !overdue;
    transition->truncated = truncated & !overdue;
    transition->score = envs->score;
    transition->length = envs->steps;
    observe_into(envs, transition->final_observation);
#if MASK_WORDS
    for (int i = 0; i < MASK_WORDS; i++) transition->final_forbidden[i] = envs->state.forbidden[i];
#endif
#if INFO_NUMBERS
    for (int i = 0; i < INFO_NUMBERS; i++) transition->last_info[i] = envs->state.info[i];
#endif

    mask renewed = resets_next_step ? overdue : outcome.terminated | truncated;
    if (any_lane(renewed)) {
        begin_episodes(envs, renewed, seed, block);
        observe_into(envs, transition->observation);
    } else {
        for (int i = 0; i < OBSERVATIONS; i++)
            transition->observation[i] = transition->final_observation[i];
    }
    copy_mask(envs, transition);
}
