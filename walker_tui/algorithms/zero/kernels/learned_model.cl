// MuZero's model: the dynamics network. search.cl calls the same functions as in game_model.cl.

#define IS_EXACT 0

typedef int Games;  // there are none
typedef struct {
    float features[INPUTS * BATCH];
} States;

INLINE void start_state(__global States *states, int tree, __global const Root *root,
                        __global const Games *games, int game) {
    for (int i = 0; i < INPUTS; i++) AT(states->features, i, tree) = root->input[i];
}

INLINE void prepare_move(__global States *from, __global States *to, int tree, int action,
                         __global Activations *activations) {
    for (int i = 0; i < INPUTS; i++) AT(activations->input, i, tree) = AT(from->features, i, tree);
    set_action_input(activations, tree, action);
}

INLINE void make_moves(__global const float *parameters, __global States *states,
                       __global States *spares, __global Leaf *leaves, __global Node *new_nodes,
                       int tree_stride, __global Activations *activations, __local Shared *shared) {
    forward(parameters, DYNAMICS, activations, shared);
    FOR_GROUP(block, BATCH_BLOCKS)
        for (int i = 0; i < INPUTS; i++)
            *lanes_at(activations->input, i, block) = *lanes_at(states->features, i, block)
                = clamp(next_state(activations, i, block), -LARGEST_STATE, LARGEST_STATE);
    FOR_GROUP(tree, BATCH) {  // `read_move` adds the other terms
        new_nodes[tree * tree_stride].reward = AT(activations->output, REWARD_TERM, tree);
        new_nodes[tree * tree_stride].discount = AT(activations->output, SIGN_TERM, tree);
    }
}

INLINE void read_move(__global Node *node, __global States *states, int tree,
                      __global const float *output) {
    add_node(node, output, tree, 0, 0);
    node->reward = decoded(node->reward + AT(output, REWARD_OUTPUT, tree));
    node->discount = tanh(node->discount + AT(output, SIGN_OUTPUT, tree));
}
