// What every device env shares: counting steps and scores, the time limit, and starting afresh.

INLINE void begin_episodes(__global Envs *envs, mask chosen, uint seed, int block) {
    if (!any_lane(chosen)) return;
    Stream stream = open_stream(seed, RESET_STREAM, block, envs->episodes);
    reset_env(&envs->state, chosen, &stream);
    envs->episodes = chosen ? envs->episodes + 1 : envs->episodes;
    envs->steps = chosen ? (whole)0 : envs->steps;
    envs->score = where(chosen, 0.0f, envs->score);
}

// Envs start as zeros, and begin their first episode in whichever kernel runs first.
INLINE void start_new_envs(__global Envs *envs, uint seed, int block) {
    begin_episodes(envs, envs->episodes == 0, seed, block);
}

INLINE Outcome take_step(__global Envs *envs, const real *action, int step_limit,
                         mask *truncated) {
    Outcome outcome = step_env(&envs->state, action);
    envs->steps += 1;
    envs->score += outcome.reward;
    *truncated = (envs->steps >= step_limit) & !outcome.terminated;
#if MAY_TRUNCATE
    *truncated |= envs->state.truncated & !outcome.terminated;
    envs->time_limit = *truncated | (envs->time_limit > 0) ? max(envs->time_limit, envs->steps) : (whole)0;
#endif
    return outcome;
}
