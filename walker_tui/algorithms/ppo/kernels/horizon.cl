// The share of an episode's discounted steps that are still to come: see horizon.py.

INLINE real horizon_after(TimeLimit limit, whole steps) {
    if (!limit.steps) return 1.0f;
    return expm1(limit.log_gamma * to_real(max(limit.steps - steps, 0)))
           / expm1(limit.log_gamma * limit.steps);
}
