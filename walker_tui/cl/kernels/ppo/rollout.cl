// Envs and networks together, a block of envs to a work-item: a whole training rollout,
// or whole test episodes, in one launch. BATCH is LANES here.

typedef struct {
    float mean[OBSERVATIONS], scale[OBSERVATIONS], clip;
} Normaliser;

// Sums of (observation - the normaliser's mean) and of its square, for the normaliser's update.
typedef struct {
    float sum[OBSERVATIONS], squares[OBSERVATIONS];
} Drift;

// Mirrored by `ending_dtype` in rollout.py. `steps` is 0 where no episode ended.
typedef struct {
    real score;
    whole steps;
} Endings;

// From a policy's action to the env's. A choice is only shifted.
__constant struct {
    float centre, reach, low, high;
} ACTION_SPANS[ACTION_WIDTH] = {SPANS};

INLINE void scale_to_env(real *action) {
    UNROLL for (int a = 0; a < ACTION_WIDTH; a++) {
        action[a] = bounded(ACTION_SPANS[a].centre + ACTION_SPANS[a].reach * action[a],
                            ACTION_SPANS[a].low, ACTION_SPANS[a].high);
        if (ROUNDS_ACTIONS) action[a] = rint(action[a]);
    }
}

// Observes, and leaves the normalised observation as the networks' input.
INLINE void sense(__global const Envs *envs, __global const Normaliser *normaliser,
                  __global Activations *seen, real *centred) {
    observe_env(&envs->state, centred);
    for (int i = 0; i < OBSERVATIONS; i++) {
        centred[i] -= normaliser->mean[i];
        *lanes_at(seen->input, i, 0)
            = bounded(centred[i] * normaliser->scale[i], -normaliser->clip, normaliser->clip);
    }
}

INLINE real sensed_value(__global const float *parameters, __global Activations *seen) {
    forward(parameters, CRITIC, seen);
    return *lanes_at(seen->output, 0, 0);
}

KERNEL void collect(__global const float *parameters, __global const Normaliser *normaliser,
                    __global Envs *all_envs, __global Activations *workspaces, uint seed,
                    int step_limit, int steps, __global Endings *endings,
                    __global Samples *rollout, __global Drift *drifts, int env_count,
                    int rollout_number, __global const Shaping *shaping) {
    int block = get_global_id(0), blocks = get_global_size(0);
    __global Envs *envs = &all_envs[block];
    __global Activations *seen = &workspaces[block];
    start_new_envs(envs, seed, block);
    Stream stream = open_stream(seed, ACTION_STREAM, block, rollout_number);
    real weight = where(env_numbers(block) < env_count, 1.0f, 0.0f);

    real centred[OBSERVATIONS], sum[OBSERVATIONS], squares[OBSERVATIONS];
    for (int i = 0; i < OBSERVATIONS; i++) sum[i] = squares[i] = 0.0f;

    for (int step = 0; step < steps; step++) {
        __global Samples *samples = &rollout[step * blocks + block];
        sense(envs, normaliser, seen, centred);
        for (int i = 0; i < OBSERVATIONS; i++) {
            samples->observation[i] = *lanes_at(seen->input, i, 0);
            sum[i] += centred[i];
            squares[i] += centred[i] * centred[i];
        }
        real action[ACTION_WIDTH];
        samples->value = sensed_value(parameters, seen);
        forward(parameters, ACTOR, seen);
        samples->log_prob = sample_action(parameters, seen->output, &stream, action);
        for (int a = 0; a < ACTION_WIDTH; a++) samples->action[a] = action[a];
        scale_to_env(action);

        mask truncated;
        Outcome outcome = take_step(envs, action, step_limit, &truncated);
        mask ended = outcome.terminated | truncated, no_future = has_no_future(*shaping, outcome);
        mask cut_off = step == steps - 1 ? !no_future : ended & !no_future;
        samples->reward = shaped_reward(*shaping, outcome, envs->steps);
        samples->carries_on = where(ended | cut_off, 0.0f, 1.0f);
        samples->weight = weight;
        samples->tail_value = 0.0f;
        if (any_lane(cut_off)) {
            sense(envs, normaliser, seen, centred);
            samples->tail_value = where(cut_off, sensed_value(parameters, seen), 0.0f);
        }
        endings[step * blocks + block] = (Endings){envs->score, ended ? envs->steps : (whole)0};
        begin_episodes(envs, ended, seed, block);
    }

    for (int i = 0; i < OBSERVATIONS; i++) {
        drifts[block].sum[i] = sum_lanes(weight * sum[i]);
        drifts[block].squares[i] = sum_lanes(weight * squares[i]);
    }
}

// Plays up to `steps` more of each env's first episode, with the likeliest actions.
KERNEL void play(__global const float *parameters, __global const Normaliser *normaliser,
                 __global Envs *all_envs, __global Activations *workspaces, uint seed,
                 int step_limit, int steps, __global Endings *endings) {
    int block = get_global_id(0);
    __global Envs *envs = &all_envs[block];
    __global Activations *seen = &workspaces[block];
    start_new_envs(envs, seed, block);

    Endings first = endings[block];
    for (int step = 0; step < steps && any_lane(first.steps == 0); step++) {
        real centred[OBSERVATIONS], action[ACTION_WIDTH];
        sense(envs, normaliser, seen, centred);
        forward(parameters, ACTOR, seen);
        likeliest_action(seen->output, action);
        scale_to_env(action);

        mask truncated;
        Outcome outcome = take_step(envs, action, step_limit, &truncated);
        mask ended = outcome.terminated | truncated, finishing = ended & (first.steps == 0);
        first = (Endings){where(finishing, envs->score, first.score),
                          finishing ? envs->steps : first.steps};
        begin_episodes(envs, ended, seed, block);
    }
    endings[block] = first;
}
