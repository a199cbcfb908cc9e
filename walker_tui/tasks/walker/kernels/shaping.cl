// The device's twin of `WalkerShaping` in shaping.py.

INLINE real shaped_reward(Shaping shaping, Outcome outcome, whole steps) {
    mask is_chased = (to_real(steps) > shaping.chase_after) & !outcome.fell;
    real bonus = shaping.step_bonus + shaping.metre_bonus * larger(outcome.metres, 0.0f)
                 + where(is_chased, shaping.chase_bonus, 0.0f);
    bonus = bounded(bonus, -shaping.bonus_cap, shaping.bonus_cap);
    return shaping.scale * where(outcome.fell, shaping.fall + shaping.fall_bonus_scale * bonus,
                                 outcome.reward - shaping.metre_cost * outcome.metres + bonus);
}

INLINE mask is_terminal(Shaping shaping, Outcome outcome) {
    return shaping.bootstrap_finish != 0.0f ? outcome.fell : outcome.terminated;
}
