// The device's twin of `Shaping` in envs/shaping.py. A task may supply these functions instead.

INLINE real shaped_reward(Shaping shaping, Outcome outcome, whole episode_steps) {
    real bonus = bounded(shaping.step_bonus, -shaping.bonus_cap, shaping.bonus_cap);
    return shaping.scale * (outcome.reward + bonus);
}

INLINE mask is_terminal(Shaping shaping, Outcome outcome) { return outcome.terminated; }
