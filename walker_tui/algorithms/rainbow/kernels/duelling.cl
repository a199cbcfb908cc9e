// The network's outputs are ATOMS numbers for each action. With duelling (Wang and others, 2016),
// ATOMS more follow for the state's value, and
//
//   logit[action] = advantage[action] - (the advantages' mean over actions) + value

#define STATE_VALUE ACTIONS

INLINE __global real *logit_at(__global float *output, int action, int atom, int block) {
    return lanes_at(output, action * ATOMS + atom, block);
}

// Turns one block's advantages into logits.
INLINE void duelling_forward(__global float *output, int block) {
    if (!IS_DUELLING) return;
    for (int atom = 0; atom < ATOMS; atom++) {
        real sum = 0.0f;
        for (int a = 0; a < ACTIONS; a++) sum += *logit_at(output, a, atom, block);
        real shift = *logit_at(output, STATE_VALUE, atom, block) - sum * (1.0f / ACTIONS);
        for (int a = 0; a < ACTIONS; a++) *logit_at(output, a, atom, block) += shift;
    }
}

// Writes the gradient at all of one atom's outputs, given that at the taken action's logit.
INLINE void duelling_backward(__global float *output, int atom, int block, whole taken,
                              real gradient) {
    real through_mean = IS_DUELLING ? gradient * (1.0f / ACTIONS) : (real)0.0f;
    for (int a = 0; a < ACTIONS; a++)
        *logit_at(output, a, atom, block) = where(taken == a, gradient, 0.0f) - through_mean;
    if (IS_DUELLING) *logit_at(output, STATE_VALUE, atom, block) = gradient;
}

// Moves the logits of each lane's own action to the first action's place.
INLINE void gather_action(__global float *output, int block, whole action) {
    for (int atom = 0; atom < ATOMS; atom++) {
        real logit = *logit_at(output, 0, atom, block);
        for (int a = 1; a < ACTIONS; a++)
            logit = where(action == a, *logit_at(output, a, atom, block), logit);
        *logit_at(output, 0, atom, block) = logit;
    }
}
