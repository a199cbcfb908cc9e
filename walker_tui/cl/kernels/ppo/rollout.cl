// Walkers and networks together, a block of envs to a work-item: a whole training rollout,
// or whole test episodes, in one launch. BATCH is LANES here.

typedef struct {
    float mean[OBSERVATIONS], scale[OBSERVATIONS];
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

// Observes, and leaves the normalised observation as the networks' input.
INLINE void sense(const Walker *walker, __global const Terrain *terrain,
                  __global const Normaliser *normaliser, __global Activations *seen,
                  real *centred) {
    observe(walker, terrain, centred);
    for (int i = 0; i < OBSERVATIONS; i++) {
        centred[i] -= normaliser->mean[i];
        *lanes_at(seen->input, i, 0)
            = bounded(centred[i] * normaliser->scale[i], -OBSERVATION_CLIP, OBSERVATION_CLIP);
    }
}

INLINE real sensed_value(__global const float *parameters, __global Activations *seen) {
    forward(parameters, CRITIC, seen);
    return *lanes_at(seen->output, 0, 0);
}

INLINE void sample_actions(__global const float *parameters, __global Activations *seen,
                           Stream *stream, __global Samples *samples, real *actions) {
    forward(parameters, ACTOR, seen);
    real log_prob = -ACTIONS * HALF_LOG_TWO_PI;
    Vec pair;
    for (int a = 0; a < ACTIONS; a++) {
        if (a % 2 == 0) pair = normal_pair(stream);
        real noise = a % 2 ? pair.y : pair.x;
        float log_std = parameters[LOG_STD_AT + a];
        samples->action[a] = actions[a] = *lanes_at(seen->output, a, 0) + exp(log_std) * noise;
        log_prob -= 0.5f * noise * noise + log_std;
    }
    samples->log_prob = log_prob;
}

KERNEL void collect(__global const float *parameters, __global const Normaliser *normaliser,
                    __global Walker *walkers, __global Terrain *terrains,
                    __global Activations *workspaces, uint seed, int step_limit, int steps,
                    __global Endings *endings, __global Samples *rollout, __global Drift *drifts,
                    int envs, int rollout_number, float reward_scale, float fall_reward,
                    int bootstrap_finish) {
    int block = get_global_id(0), blocks = get_global_size(0);
    __global Terrain *terrain = &terrains[block];
    __global Activations *seen = &workspaces[block];
    Walker walker = walkers[block];
    start_new_walkers(&walker, terrain, seed, block);
    Stream stream = open_stream(seed, ACTION_STREAM, block, rollout_number);
    real weight = env_numbers(block) < envs ? (real)1.0f : (real)0.0f;

    real centred[OBSERVATIONS], sum[OBSERVATIONS], squares[OBSERVATIONS];
    for (int i = 0; i < OBSERVATIONS; i++) sum[i] = squares[i] = 0.0f;

    for (int step = 0; step < steps; step++) {
        __global Samples *samples = &rollout[step * blocks + block];
        sense(&walker, terrain, normaliser, seen, centred);
        for (int i = 0; i < OBSERVATIONS; i++) {
            samples->observation[i] = *lanes_at(seen->input, i, 0);
            sum[i] += centred[i];
            squares[i] += centred[i] * centred[i];
        }
        real actions[ACTIONS];
        samples->value = sensed_value(parameters, seen);
        sample_actions(parameters, seen, &stream, samples, actions);

        Outcome outcome = step_walker(&walker, terrain, actions, step_limit);
        mask ended = outcome.terminated | outcome.truncated;
        mask no_future = bootstrap_finish ? outcome.fell : outcome.terminated;
        mask cut_off = step == steps - 1 ? !no_future : ended & !no_future;
        samples->reward = reward_scale * (outcome.fell ? (real)fall_reward : outcome.reward);
        samples->carries_on = ended | cut_off ? (real)0.0f : (real)1.0f;
        samples->weight = weight;
        samples->tail_value = 0.0f;
        if (any_lane(cut_off)) {
            sense(&walker, terrain, normaliser, seen, centred);
            real value = sensed_value(parameters, seen);
            samples->tail_value = cut_off ? value : (real)0.0f;
        }
        endings[step * blocks + block] = (Endings){walker.score, ended ? walker.steps : (whole)0};
        if (any_lane(ended)) reset_walkers(&walker, terrain, &ended, seed, block);
    }

    walkers[block] = walker;
    for (int i = 0; i < OBSERVATIONS; i++) {
        drifts[block].sum[i] = sum_lanes(weight * sum[i]);
        drifts[block].squares[i] = sum_lanes(weight * squares[i]);
    }
}

// Plays up to `steps` more of each env's first episode, with the actor's mean actions.
KERNEL void play(__global const float *parameters, __global const Normaliser *normaliser,
                 __global Walker *walkers, __global Terrain *terrains,
                 __global Activations *workspaces, uint seed, int step_limit, int steps,
                 __global Endings *endings) {
    int block = get_global_id(0);
    __global Terrain *terrain = &terrains[block];
    __global Activations *seen = &workspaces[block];
    Walker walker = walkers[block];
    start_new_walkers(&walker, terrain, seed, block);

    Endings first = endings[block];
    for (int step = 0; step < steps && any_lane(first.steps == 0); step++) {
        real centred[OBSERVATIONS], actions[ACTIONS];
        sense(&walker, terrain, normaliser, seen, centred);
        forward(parameters, ACTOR, seen);
        for (int a = 0; a < ACTIONS; a++) actions[a] = *lanes_at(seen->output, a, 0);

        Outcome outcome = step_walker(&walker, terrain, actions, step_limit);
        mask ended = outcome.terminated | outcome.truncated, finishing = ended & (first.steps == 0);
        first = (Endings){finishing ? walker.score : first.score,
                          finishing ? walker.steps : first.steps};
        if (any_lane(ended)) reset_walkers(&walker, terrain, &ended, seed, block);
    }
    walkers[block] = walker;
    endings[block] = first;
}
