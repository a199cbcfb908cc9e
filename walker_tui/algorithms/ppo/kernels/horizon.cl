// The share of an episode's discounted steps that are still to come: see horizon.py.

INLINE real horizon(TimeLimit limit, __global const Envs *envs) {
    if (!limit.steps) return 1.0f;
#if MAY_TRUNCATE
    // Such an env counts its own steps, so its limit is found by watching.
    real left = expm1(limit.log_gamma * to_real(max(envs->time_limit - envs->steps, 0)));
    return where(envs->time_limit > 0, left / expm1(limit.log_gamma * to_real(envs->time_limit)), 1.0f);
#else
    return expm1(limit.log_gamma * to_real(max(limit.steps - envs->steps, 0)))
           / expm1(limit.log_gamma * limit.steps);
#endif
}
