// What every device env shares: starting afresh.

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
