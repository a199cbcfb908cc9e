// Envs and a network in one kernel. Each work-item steps one block of envs, and its work-group
// runs the network for all of them. The last work-group may have work-items with no envs, which
// help with the network alone.

// Leaves the normalised observation as the network's input, and in `centred` the observation less
// the normaliser's mean.
INLINE void observe_as_input(__global const Envs *envs, __global const Normaliser *normaliser,
                             __global Activations *activations, real *centred) {
    observe_env(&envs->state, centred);
    for (int i = 0; i < OBSERVATIONS; i++) {
        centred[i] -= normaliser->mean[i];
        *lanes_at(activations->input, i, LOCAL_ID)
            = bounded(centred[i] * input_scale(normaliser, i), -normaliser->clip, normaliser->clip);
    }
}

INLINE void apply_mask(__global const Envs *envs, __global float *output) {
#if MASK_WORDS
    for (int a = 0; a < LOGITS; a++) {
        mask forbidden = (envs->state.forbidden[a / 32] & (1u << a % 32)) != 0;
        *lanes_at(output, a, 0) = where(forbidden, FORBIDDEN_LOGIT, *lanes_at(output, a, 0));
    }
#endif
}

// In the chosen lanes, notes the episodes that have just ended.
INLINE void note_endings(__global const Envs *envs, mask chosen, Endings *endings) {
    endings->score = where(chosen, envs->score, endings->score);
    endings->steps = chosen ? envs->steps : endings->steps;
#if INFO_NUMBERS
    for (int i = 0; i < INFO_NUMBERS; i++)
        endings->info[i] = where(chosen, envs->state.info[i], endings->info[i]);
#endif
}

// Plays more of each env's first episode, with deterministic actions.
GROUP_KERNEL void play(__global const float *parameters, __global const Normaliser *normaliser,
                       __global Envs *all_envs, __global Activations *workspaces, Launch launch,
                       __global Endings *endings) {
    __local Shared shared;
    int block = get_global_id(0);
    bool has_envs = GROUP_SIZE == 1 || block * LANES < launch.env_count;
    __global Envs *envs = &all_envs[block];
    __global Activations *activations = &workspaces[GROUP_ID];
    Endings first = {0.0f, 1};
    if (has_envs) {
        start_new_envs(envs, launch.seed, block);
        first = endings[block];
    }

    for (int step = launch.first_step;
         step < launch.end_step && group_any(first.steps == 0, &shared); step++) {
        real centred[OBSERVATIONS], action[ACTION_WIDTH];
        if (has_envs) observe_as_input(envs, normaliser, activations, centred);
        forward(parameters, ACTOR, activations, &shared);
        if (!has_envs) continue;
        __global float *output = activations->output + LOCAL_ID * LANES;
        apply_mask(envs, output);
        mode_action(output, action);
        scale_to_env(action);

        mask truncated;
        Outcome outcome = take_step(envs, action, launch.step_limit, &truncated);
        mask ended = outcome.terminated | truncated;
        note_endings(envs, ended & (first.steps == 0), &first);
        begin_episodes(envs, ended, launch.seed, block);
    }
    if (has_envs) endings[block] = first;
}
