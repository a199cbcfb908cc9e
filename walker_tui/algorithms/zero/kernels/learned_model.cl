// MuZero's model: the dynamics network. It has the same functions as game_model.cl.

#define IS_EXACT 0
#define STEP_NETWORK DYNAMICS

typedef int Games;  // there are none
typedef struct {
    float features[STATE_SIZE * BATCH];
} States;

INLINE void start_state(__global States *states, int tree, __global const Games *games, int game) {}

INLINE void prepare_move(__global States *from, __global States *to, int tree, int action,
                         __global Activations *activations) {
    for (int i = 0; i < STATE_SIZE; i++)
        AT(activations->input, i, tree) = AT(from->features, i, tree);
    set_action_input(activations, tree, action);
}

INLINE void make_moves(__global States *states, __global States *spares, int block,
                       __global Leaf *leaves, __global Node *new_nodes, int tree_stride,
                       __global Activations *activations) {}

INLINE void keep_states(__global States *states, int block, int network,
                        __global Activations *activations) {
    finish_state(activations, network, block);
    for (int i = 0; i < STATE_SIZE; i++)
        *lanes_at(states->features, i, block)
            = *lanes_at(activations->output, STATE_OUTPUT + i, block);
}

INLINE void read_move(__global Node *node, __global States *states, int tree,
                      __global const float *output) {
    add_node(node, output, tree, 0, 0);
    node->reward = decoded(AT(output, REWARD_OUTPUT, tree));
    node->discount = tanh(AT(output, SIGN_OUTPUT, tree));
}
