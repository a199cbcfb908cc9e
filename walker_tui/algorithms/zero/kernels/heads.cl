// What the networks' outputs mean. networks.py is the twin of this.

#define DYNAMICS 1  // the second network

// The outputs start with a logit for each action.
#define VALUE_OUTPUT ACTIONS
#define STATE_OUTPUT (VALUE_OUTPUT + 1)
#define REWARD_OUTPUT (STATE_OUTPUT + STATE_SIZE)
#define SIGN_OUTPUT (REWARD_OUTPUT + 1)

// One sample's number, in the [feature][sample] order of a network's input and output.
#define AT(features, feature, sample) (features)[(feature) * BATCH + (sample)]

// A value or a reward.
INLINE float decoded(float output) {
    output = clamp(output, -LARGEST_OUTPUT, LARGEST_OUTPUT);
    return IS_GAME ? tanh(output) : sinh(output);
}

// A state head's outputs are a change to the first inputs. This puts the state in their place, and
// returns what normalised it.
INLINE real finish_state(__global Activations *activations, int network, int block) {
    real squares = 0.0f;
    for (int i = 0; i < STATE_SIZE; i++) {
        __global real *state = lanes_at(activations->output, STATE_OUTPUT + i, block);
        if (network == DYNAMICS || i < INPUTS) *state += *lanes_at(activations->input, i, block);
        squares += *state * *state;
    }
    real scale = rsqrt(squares / max(STATE_SIZE, 1) + STATE_EPSILON);
    for (int i = 0; i < STATE_SIZE; i++)
        *lanes_at(activations->output, STATE_OUTPUT + i, block) *= scale;
    return scale;
}

// The dynamics network's input is a state, and then this.
INLINE void set_action_input(__global Activations *activations, int sample, int action) {
    for (int a = 0; a < ACTIONS; a++)
        AT(activations->input, STATE_SIZE + a, sample) = a == action ? 1.0f : 0.0f;
}
