// An env's `episode` is the number of the one to begin, or -1 for its next, or 0 to play on.
KERNEL void reset_some(__global Envs *all_envs, __global Transition *transitions,
                       __global const whole *episodes) {
    int block = get_global_id(0);
    __global Envs *envs = &all_envs[block];
    __global Transition *transition = &transitions[block];
    whole episode = episodes[block];
    mask chosen = (episode != 0) | (envs->episodes == 0);  // a block's spare lanes begin too
    envs->episodes = episode > 0 ? episode : envs->episodes;
    begin_episodes(envs, chosen, 0, block);
    transition->outcome.terminated &= !chosen;
    transition->truncated &= !chosen;
    observe_into(envs, transition->observation);
}
