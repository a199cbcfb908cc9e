// One step at a time, for a policy that runs on the host.

// Mirrored by `transition_dtype` in walker.py.
typedef struct {
    real observation[OBSERVATIONS];  // after any reset
    real final_observation[OBSERVATIONS];  // before it
    real reward, score;
    whole length;
    mask terminated, truncated;
} Transition;

INLINE void observe_into(const Walker *walker, __global const Terrain *terrain,
                         __global real *out) {
    real observation[OBSERVATIONS];
    observe(walker, terrain, observation);
    for (int i = 0; i < OBSERVATIONS; i++) out[i] = observation[i];
}

KERNEL void look(__global Walker *walkers, __global Terrain *terrains,
                 __global Transition *transitions, uint seed) {
    int block = get_global_id(0);
    Walker walker = walkers[block];
    start_new_walkers(&walker, &terrains[block], seed, block);
    observe_into(&walker, &terrains[block], transitions[block].observation);
    walkers[block] = walker;
}

KERNEL void advance(__global Walker *walkers, __global Terrain *terrains,
                    __global Transition *transitions, uint seed, __global const real *all_actions,
                    int step_limit) {
    int block = get_global_id(0);
    __global Terrain *terrain = &terrains[block];
    __global Transition *transition = &transitions[block];
    Walker walker = walkers[block];
    real actions[JOINTS];
    for (int joint = 0; joint < JOINTS; joint++)
        actions[joint] = all_actions[block * JOINTS + joint];

    Outcome outcome = step_walker(&walker, terrain, actions, step_limit);
    transition->reward = outcome.reward;
    transition->score = walker.score;
    transition->length = walker.steps;
    transition->terminated = outcome.terminated;
    transition->truncated = outcome.truncated;
    observe_into(&walker, terrain, transition->final_observation);

    mask ended = outcome.terminated | outcome.truncated;
    if (any_lane(ended)) reset_walkers(&walker, terrain, &ended, seed, block);
    observe_into(&walker, terrain, transition->observation);
    walkers[block] = walker;
}
