// Envs and networks together: many steps of a training rollout, or of test episodes, in one
// launch. Each work-item steps one block of envs, and its crew runs the networks for all of them.
// The last crew may have members with no envs, which help with the networks alone.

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
        *lanes_at(seen->input, i, MEMBER)
            = bounded(centred[i] * normaliser->scale[i], -normaliser->clip, normaliser->clip);
    }
}

INLINE real sensed_value(__global const float *parameters, __global Activations *seen,
                         __local Shared *shared) {
    forward(parameters, CRITIC, seen, shared);
    return *lanes_at(seen->output, 0, MEMBER);
}

// Steps `first_step` to `end_step` of a rollout of `steps`.
CREW_KERNEL void collect(__global const float *parameters, __global const Normaliser *normaliser,
                         __global Envs *all_envs, __global Activations *workspaces, uint seed,
                         int step_limit, int env_count, __global Endings *endings, int first_step,
                         int end_step, int steps, __global Samples *rollout, __global Drift *drifts,
                         int rollout_number, __global const Shaping *shaping) {
    __local Shared shared;
    int block = get_global_id(0), blocks = (env_count + LANES - 1) / LANES;
    bool has_envs = CREW == 1 || block < blocks;
    __global Envs *envs = &all_envs[block];
    __global Activations *seen = &workspaces[CREW_NUMBER];
    if (has_envs) start_new_envs(envs, seed, block);
    Stream stream = open_stream(seed, ACTION_STREAM, block, rollout_number);
    skip_draws(&stream, first_step * DRAWS_AN_ACTION);
    real weight = where(env_numbers(block) < env_count, 1.0f, 0.0f);

    real centred[OBSERVATIONS], sum[OBSERVATIONS], squares[OBSERVATIONS];
    for (int i = 0; i < OBSERVATIONS; i++) sum[i] = squares[i] = 0.0f;

    for (int step = first_step; step < end_step; step++) {
        __global Samples *samples = &rollout[step * blocks + block];
        if (has_envs) {
            sense(envs, normaliser, seen, centred);
            for (int i = 0; i < OBSERVATIONS; i++) {
                samples->observation[i] = *lanes_at(seen->input, i, MEMBER);
                sum[i] += centred[i];
                squares[i] += centred[i] * centred[i];
            }
        }
        real value = sensed_value(parameters, seen, &shared);
        forward(parameters, ACTOR, seen, &shared);

        mask ended = 0, cut_off = 0;
        if (has_envs) {
            real action[ACTION_WIDTH];
            samples->log_prob
                = sample_action(parameters, seen->output + MEMBER * LANES, &stream, action);
            for (int a = 0; a < ACTION_WIDTH; a++) samples->action[a] = action[a];
            scale_to_env(action);

            mask truncated;
            Outcome outcome = take_step(envs, action, step_limit, &truncated);
            mask no_future = has_no_future(*shaping, outcome);
            ended = outcome.terminated | truncated;
            cut_off = step == steps - 1 ? !no_future : ended & !no_future;
            samples->value = value;
            samples->reward = shaped_reward(*shaping, outcome, envs->steps);
            samples->carries_on = where(ended | cut_off, 0.0f, 1.0f);
            samples->weight = weight;
            endings[step * blocks + block] = (Endings){envs->score, ended ? envs->steps : (whole)0};
            if (any_lane(cut_off)) sense(envs, normaliser, seen, centred);
        }
        if (crew_any(cut_off, &shared)) value = sensed_value(parameters, seen, &shared);
        if (has_envs) {
            samples->tail_value = where(cut_off, value, 0.0f);
            begin_episodes(envs, ended, seed, block);
        }
    }

    if (!has_envs) return;
    __global Drift *drift = &drifts[block];
    for (int i = 0; i < OBSERVATIONS; i++) {
        drift->sum[i] = (first_step ? drift->sum[i] : 0.0f) + sum_lanes(weight * sum[i]);
        drift->squares[i] = (first_step ? drift->squares[i] : 0.0f) + sum_lanes(weight * squares[i]);
    }
}

// Plays up to `steps` more of each env's first episode, with the likeliest actions.
CREW_KERNEL void play(__global const float *parameters, __global const Normaliser *normaliser,
                      __global Envs *all_envs, __global Activations *workspaces, uint seed,
                      int step_limit, int env_count, __global Endings *endings, int steps) {
    __local Shared shared;
    int block = get_global_id(0);
    bool has_envs = CREW == 1 || block * LANES < env_count;
    __global Envs *envs = &all_envs[block];
    __global Activations *seen = &workspaces[CREW_NUMBER];
    Endings first = {0.0f, 1};
    if (has_envs) {
        start_new_envs(envs, seed, block);
        first = endings[block];
    }

    for (int step = 0; step < steps && crew_any(first.steps == 0, &shared); step++) {
        real centred[OBSERVATIONS], action[ACTION_WIDTH];
        if (has_envs) sense(envs, normaliser, seen, centred);
        forward(parameters, ACTOR, seen, &shared);
        if (!has_envs) continue;
        likeliest_action(seen->output + MEMBER * LANES, action);
        scale_to_env(action);

        mask truncated;
        Outcome outcome = take_step(envs, action, step_limit, &truncated);
        mask ended = outcome.terminated | truncated, finishing = ended & (first.steps == 0);
        first = (Endings){where(finishing, envs->score, first.score),
                          finishing ? envs->steps : first.steps};
        begin_episodes(envs, ended, seed, block);
    }
    if (has_envs) endings[block] = first;
}
