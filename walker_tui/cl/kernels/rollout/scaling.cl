// Between an env's numbers and a network's.

// From a policy's action to the env's. A discrete action is only shifted.
__constant struct {
    float centre, half_range, low, high, is_whole;
} ACTION_RANGE[ACTION_WIDTH] = {ACTION_RANGES};

INLINE void scale_to_env(real *action) {
    UNROLL for (int a = 0; a < ACTION_WIDTH; a++) {
        action[a] = bounded(ACTION_RANGE[a].centre + ACTION_RANGE[a].half_range * action[a],
                            ACTION_RANGE[a].low, ACTION_RANGE[a].high);
        // A run that has diverged goes on until the host looks, and an env may index by its action.
        action[a] = where(action[a] == action[a], action[a], 0.0f);
        if (ACTION_RANGE[a].is_whole != 0.0f) action[a] = rint(action[a]);
    }
}

INLINE float input_scale(__global const Normaliser *normaliser, int i) {
    return 1.0f / native_sqrt(normaliser->variance[i] + normaliser->variance_floor);
}
