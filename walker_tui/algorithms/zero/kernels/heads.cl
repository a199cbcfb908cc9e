// What the networks' outputs mean. networks.py is the twin of this.

#define DYNAMICS 1  // the second network

// The prediction network's outputs start with a logit for each action.
#define VALUE_OUTPUT ACTIONS
#define REWARD_OUTPUT (VALUE_OUTPUT + 1)  // only MuZero has these two
#define SIGN_OUTPUT (VALUE_OUTPUT + 2)

// The dynamics network's. Its first two are added to the prediction network's at the next state.
#define REWARD_TERM 0
#define SIGN_TERM 1
#define STATE_CHANGE 2

// One sample's number, in the [feature][sample] order of a network's input and output.
#define AT(features, feature, sample) (features)[(feature) * BATCH + (sample)]

// A value or a reward.
INLINE float decoded(float output) {
    output = clamp(output, -LARGEST_OUTPUT, LARGEST_OUTPUT);
    return IS_GAME ? tanh(output) : sinh(output);
}

// The dynamics network's input is a state, and then this.
INLINE void set_action_input(__global Activations *activations, int sample, int action) {
    for (int a = 0; a < ACTIONS; a++)
        AT(activations->input, INPUTS + a, sample) = a == action ? 1.0f : 0.0f;
}

// One feature of the next state, after the dynamics network's forward pass.
INLINE real next_state(__global Activations *dynamics, int feature, int block) {
    return *lanes_at(dynamics->input, feature, block)
           + *lanes_at(dynamics->output, STATE_CHANGE + feature, block);
}
