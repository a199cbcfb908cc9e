// Applies a task's shaping kernel to given outcomes, for shaping.py.

KERNEL void try_shaping(__global ShapingTrial *trials, Shaping shaping) {
    __global ShapingTrial *trial = &trials[get_global_id(0)];
    trial->shaped = shaped_reward(shaping, trial->outcome, trial->steps);
    trial->terminal = is_terminal(shaping, trial->outcome);
}
