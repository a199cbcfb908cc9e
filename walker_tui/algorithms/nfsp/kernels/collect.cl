// Self-play, many moves to a launch. rollout/acting.cl says how the work is shared.

enum { AVERAGE, RESPONSE };

INLINE void pack_position(__global const Envs *envs, const real *observation, __global bits *words) {
    for (int word = 0; word < INPUT_WORDS; word++) {
        bits packed = IS_BYTES ? (bits)0 : as_bits(observation[word]);
        for (int i = 4 * word; IS_BYTES && i < min(4 * word + 4, OBSERVATIONS); i++)
            packed |= as_bits(to_whole(observation[i])) << 8 * (i % 4);
        words[word] = packed;
    }
    for (int i = 0; i < MASK_WORDS; i++) words[INPUT_WORDS + i] = envs->state.forbidden[i];
}

// `all_responding` is [block][the mover, the other]: 1 if that player plays the best response.
GROUP_KERNEL void collect(__global const float *parameters, __global const Normaliser *normaliser,
                          __global Envs *all_envs, __global Activations *workspaces, Launch launch,
                          __global Move *moves, __global real *all_responding, Mixture mixture,
                          int rollout_number) {
    __local Shared shared;
    int block = get_global_id(0), blocks = (launch.env_count + LANES - 1) / LANES;
    bool has_envs = GROUP_SIZE == 1 || block < blocks;
    __global Envs *envs = &all_envs[block];
    __global Activations *activations = &workspaces[GROUP_ID];
    __global float *output = activations->output + LOCAL_ID * LANES;
    __global real *responding = all_responding + 2 * block;
    if (has_envs) start_new_envs(envs, launch.seed, block);
    Stream stream = open_stream(launch.seed, ACTION_STREAM, block, rollout_number);
    skip_draws(&stream, launch.first_step * (DRAWS_PER_ACTION + 3));

    for (int step = launch.first_step; step < launch.end_step; step++) {
        __global Move *move = &moves[step * blocks + block];
        real observation[OBSERVATIONS], best, action;
        mask responds = 0;
        if (has_envs) {
            observe_as_input(envs, normaliser, activations, observation);
            pack_position(envs, observation, move->position);
            responds = responding[0] != 0.0f;
        }
        for (int network = RESPONSE; network >= AVERAGE; network--) {
            forward(parameters, network, activations, &shared);
            if (!has_envs) continue;
            // A best response that explores takes any legal move.
            for (int a = 0; network == AVERAGE && a < ACTIONS; a++)
                *lanes_at(output, a, 0) = where(responds, 0.0f, *lanes_at(output, a, 0));
            apply_mask(envs, output);
            if (network == RESPONSE) mode_action(output, &best);
            else sample_action(parameters, output, &stream, &action);
        }
        if (!has_envs) continue;
        action = where(responds & (uniform(&stream) >= mixture.epsilon), best, action);

        mask truncated;
        Outcome outcome = take_step(envs, &action, launch.step_limit, &truncated);
        mask ended = outcome.terminated | truncated;
        move->action = to_whole(action);
        move->best_action = responds ? to_whole(best) : (whole)NO_MOVE;
        move->reward = outcome.reward;
        move->sign = ended ? (whole)0 : outcome.moves_again ? (whole)1 : (whole)-1;

        real next[2] = {where(outcome.moves_again, responding[0], responding[1]),
                        where(outcome.moves_again, responding[1], responding[0])};
        for (int player = 0; player < 2; player++) {
            real drawn = where(uniform(&stream) < mixture.anticipation, 1.0f, 0.0f);
            responding[player] = where(ended, drawn, next[player]);
        }
        begin_episodes(envs, ended, launch.seed, block);
    }
}
