// A step of an env with one agent: counting steps and scores, and the time limit.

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
