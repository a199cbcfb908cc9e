// All the simulations of one move. A work-group takes BATCH trees at a time, so that their leaves
// go through the network together. Simulation n makes node n of every tree.

INLINE void grow(__global Node *nodes, int new, Leaf leaf, Search search) {
    __global Edge *edge = &nodes[leaf.node].edges[leaf.place];
    if (edge->child == ROOT) {  // else the move is proven, and its new node is not needed
        edge->child = new;
        nodes[new].parent = leaf.node;
        nodes[new].place = leaf.place;
        nodes[new].is_solved = IS_EXACT && (nodes[new].discount == 0.0f || leaf.proof);
        if (leaf.proof) nodes[new].value = leaf.proof > 0 ? 1.0f : -search.gamma;
        nodes[new].discount *= search.gamma;
    }
    back_up(nodes, leaf);
}

INLINE void copy_root(__global const Node *root, __global Node *result) {
    result->prediction = root->prediction;
    for (int i = 0; i < CHILDREN; i++)
        if (i < root->children) result->edges[i] = root->edges[i];
        else result->edges[i] = (Edge){.action = NO_MOVE, .logit = -INFINITY};
}

// `schedule` is [legal moves][simulation], of the visits that a move at the root needs.
GROUP_KERNEL void search(__global const float *parameters, __global const Root *roots,
                         __global const Games *games, __global const int *schedule, Search search,
                         __global Node *all_nodes, __global States *all_states,
                         __global Activations *workspaces, __global Leaf *all_leaves,
                         __global Node *results) {
    __local Shared shared;
    int size = search.simulations + 1;
    __global Node *trees = all_nodes + (size_t)GROUP_ID * BATCH * size;
    __global States *states = all_states + (size_t)GROUP_ID * (size + SPARE_STATES);
    __global Activations *activations = &workspaces[GROUP_ID];
    __global Leaf *leaves = all_leaves + GROUP_ID * BATCH;

    for (int first = GROUP_ID * BATCH; first < search.trees; first += GROUP_COUNT * BATCH) {
        for (int new = ROOT; new < size; new++) {
            FOR_GROUP(tree, BATCH) {
                int game = min(first + tree, search.trees - 1);  // a short batch repeats its last
                __global Node *nodes = trees + tree * size;
                if (new == ROOT) {
                    start_state(&states[ROOT], tree, &roots[game], games, game);
                    for (int i = 0; i < INPUTS; i++)
                        AT(activations->input, i, tree) = roots[game].input[i];
                    continue;
                }
                int needed = schedule[nodes[ROOT].children * search.simulations + new - 1];
                int place = choose_at_root(&nodes[ROOT], search, needed, roots[game].noise);
                Leaf leaf = leaves[tree] = descend(nodes, search, place);
                prepare_move(&states[leaf.node], &states[new], tree, leaf.action, activations);
            }
            group_barrier();
            if (new != ROOT)
                make_moves(parameters, &states[new], &states[size], leaves, trees + new, size,
                           activations, &shared);
            forward(parameters, ACTOR, activations, &shared);
            FOR_GROUP(tree, BATCH) {
                int game = min(first + tree, search.trees - 1);
                __global Node *nodes = trees + tree * size;
                if (new == ROOT) {
                    add_node(&nodes[ROOT], activations->output, tree, roots[game].forbidden, 1);
                } else {
                    read_move(&nodes[new], &states[new], tree, activations->output);
                    grow(nodes, new, leaves[tree], search);
                }
            }
        }
        FOR_GROUP(tree, min(BATCH, search.trees - first))
            copy_root(trees + tree * size, &results[first + tree]);
    }
}
