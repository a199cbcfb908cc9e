// A training rollout, many steps to a launch. rollout/acting.cl says how the work is shared.

#define CRITIC 1

INLINE real horizon(TimeLimit limit, __global const Envs *envs) {
#if MAY_TRUNCATE
    if (!limit.steps) return 1.0f;
    // Such an env counts its own steps, so its limit is found by watching.
    real left = expm1(limit.log_gamma * to_real(max(envs->time_limit - envs->steps, 0)));
    return where(envs->time_limit > 0, left / expm1(limit.log_gamma * to_real(envs->time_limit)), 1.0f);
#else
    return horizon_after(limit, envs->steps);
#endif
}

// Of the observation that is the networks' input.
INLINE real value_of_input(__global const float *parameters, __global Activations *activations,
                           __local Shared *shared) {
    forward(parameters, CRITIC, activations, shared);
    return *lanes_at(activations->output, 0, LOCAL_ID);
}

GROUP_KERNEL void collect(__global const float *parameters, __global const Normaliser *normaliser,
                          __global Envs *all_envs, __global Activations *workspaces, Launch launch,
                          __global Endings *endings, __global Samples *rollout,
                          __global CentredSums *all_sums, Shaping shaping,
                          __global const float *reward_gain, float reward_clip, TimeLimit limit,
                          int rollout_steps, int rollout_number, int slot) {
    __local Shared shared;
    int block = get_global_id(0), blocks = (launch.env_count + LANES - 1) / LANES;
    bool has_envs = GROUP_SIZE == 1 || block < blocks;
    __global Envs *envs = &all_envs[block];
    __global Activations *activations = &workspaces[GROUP_ID];
    endings += slot * rollout_steps * blocks;
    if (has_envs) start_new_envs(envs, launch.seed, block);
    Stream stream = open_stream(launch.seed, ACTION_STREAM, block, rollout_number);
    skip_draws(&stream, launch.first_step * DRAWS_PER_ACTION);
    real weight = where(env_numbers(block) < launch.env_count, 1.0f, 0.0f);

    real centred[OBSERVATIONS], sum[OBSERVATIONS], squares[OBSERVATIONS];
    for (int i = 0; i < OBSERVATIONS; i++) sum[i] = squares[i] = 0.0f;

    for (int step = launch.first_step; step < launch.end_step; step++) {
        __global Samples *samples = &rollout[step * blocks + block];
        if (has_envs) {
            observe_as_input(envs, normaliser, activations, centred);
            for (int i = 0; i < OBSERVATIONS; i++) {
                samples->observation[i] = *lanes_at(activations->input, i, LOCAL_ID);
                sum[i] += centred[i];
                squares[i] += centred[i] * centred[i];
            }
        }
        real value = value_of_input(parameters, activations, &shared);
        forward_dense(parameters, ACTOR, activations, &shared);

        mask ended = 0, cut_off = 0;
        if (has_envs) {
            real action[ACTION_WIDTH];
            __global float *output = activations->output + LOCAL_ID * LANES;
            apply_mask(envs, output);
#if MASK_WORDS
            for (int i = 0; i < MASK_WORDS; i++) samples->forbidden[i] = envs->state.forbidden[i];
#endif
            samples->log_prob = sample_action(parameters, output, &stream, action);
            for (int a = 0; a < ACTION_WIDTH; a++) samples->action[a] = action[a];
            scale_to_env(action);

            samples->horizon = horizon(limit, envs);
            mask truncated;
            Outcome outcome = take_step(envs, action, launch.step_limit, &truncated);
            mask terminal = is_terminal(shaping, outcome);
            ended = outcome.terminated | truncated;
            cut_off = step == rollout_steps - 1 ? !terminal : ended & !terminal;
            samples->value = value;
            real reward = *reward_gain * shaped_reward(shaping, outcome, envs->steps);
            samples->reward = bounded(reward, -reward_clip, reward_clip);
            samples->continues = where(ended | cut_off, 0.0f, 1.0f);
            samples->weight = weight;
            Endings own = {0.0f};
            note_endings(envs, ended, &own);
            endings[step * blocks + block] = own;
            if (limit.steps) cut_off &= !truncated;
            if (any_lane(cut_off)) observe_as_input(envs, normaliser, activations, centred);
        }
        if (group_any(cut_off, &shared)) value = value_of_input(parameters, activations, &shared);
        if (has_envs) {
            samples->bootstrap_value = where(cut_off, horizon(limit, envs) * value, 0.0f);
            begin_episodes(envs, ended, launch.seed, block);
        }
    }

    if (!has_envs) return;
    __global CentredSums *sums = &all_sums[block];
    bool is_first = launch.first_step == 0;
    for (int i = 0; i < OBSERVATIONS; i++) {
        sums->sum[i] = (is_first ? 0.0f : sums->sum[i]) + sum_lanes(weight * sum[i]);
        sums->squares[i] = (is_first ? 0.0f : sums->squares[i]) + sum_lanes(weight * squares[i]);
    }
}
