// AlphaZero's model: the game's own kernel. Each node has a `State`, in blocks of lanes.

#define IS_EXACT 1
#define STEP_NETWORK ACTOR
#define STATE_WORDS (STATE_BYTES / 4 / LANES)

typedef Envs Games;
typedef struct {
    State blocks[BATCH_BLOCKS];
} States;  // of one node of each tree

// A tree's own words of a block lie LANES apart.
#define LANE_OF(block, tree) ((__global uint *)(block) + (tree) % LANES)

INLINE void copy_state(__global uint *to, __global const uint *from) {
    for (int word = 0; word < STATE_WORDS; word++) to[word * LANES] = from[word * LANES];
}

INLINE void start_state(__global States *states, int tree, __global const Games *games, int game) {
    copy_state(LANE_OF(&states->blocks[tree / LANES], tree),
               LANE_OF(&games[game / LANES].state, game));
}

INLINE void prepare_move(__global States *from, __global States *to, int tree, int action,
                         __global Activations *activations) {
    copy_state(LANE_OF(&to->blocks[tree / LANES], tree),
               LANE_OF(&from->blocks[tree / LANES], tree));
}

// Leaves the network's input, and in each tree's new node the reward and the sign.
INLINE void make_moves(__global States *states, int block, __global const Leaf *leaves,
                       __global Node *new_nodes, int tree_stride,
                       __global Activations *activations) {
    float actions[LANES], rewards[LANES], signs[LANES];
    for (int lane = 0; lane < LANES; lane++) actions[lane] = leaves[block * LANES + lane].action;
    real action = load_lanes(actions), observation[OBSERVATIONS];
    Outcome outcome = step_env(&states->blocks[block], &action);
    observe_env(&states->blocks[block], observation);
    for (int i = 0; i < OBSERVATIONS; i++) *lanes_at(activations->input, i, block) = observation[i];
    store_lanes(outcome.reward, rewards);
    store_lanes(where(outcome.terminated, 0.0f, where(outcome.moves_again, 1.0f, -1.0f)), signs);
    for (int lane = 0; lane < LANES; lane++) {
        __global Node *node = &new_nodes[(block * LANES + lane) * tree_stride];
        node->reward = rewards[lane];
        node->discount = signs[lane];
    }
}

INLINE mask allows(__global const State *state, int action) {
    return (state->forbidden[action / 32] & 1u << action % 32) == 0;
}

OUTLINED Outcome try_move(__global const State *from, __global State *to, int move) {
    real action = move;
    *to = *from;
    return step_env(to, &action);
}

// Forbids the moves to which a reply wins at once, and notes where that decides the game.
INLINE void look_ahead(__global States *states, __global States *spare, int block,
                       __global Leaf *leaves) {
    __global State *state = &states->blocks[block], *moved = &spare[0].blocks[block];
    mask wins = 0, has_safe_move = 0;
    for (int move = 0; move < ACTIONS; move++) {
        mask is_legal = allows(state, move), is_beaten = 0;
        if (!any_lane(is_legal)) continue;
        Outcome outcome = try_move(state, moved, move);
        wins |= is_legal & (outcome.reward > 0.0f);
        mask is_answered = is_legal & !outcome.terminated & !outcome.moves_again;
        for (int reply = 0; reply < ACTIONS; reply++) {
            mask counts = is_answered & allows(moved, reply);
            if (!any_lane(counts)) continue;
            is_beaten |= counts & (try_move(moved, &spare[1].blocks[block], reply).reward > 0.0f);
        }
        has_safe_move |= is_legal & !is_beaten;
        state->forbidden[move / 32] |= is_beaten ? (bits)(1u << move % 32) : (bits)0;
    }
    int proofs[LANES];
    store_lanes(wins ? (whole)1 : has_safe_move ? (whole)0 : (whole)-1, proofs);
    for (int lane = 0; lane < LANES; lane++) leaves[block * LANES + lane].proof = proofs[lane];
}

INLINE void keep_states(__global States *states, int block, int network,
                        __global Activations *activations) {}

INLINE void read_move(__global Node *node, __global States *states, int tree,
                      __global const float *output) {
    add_node(node, output, tree, LANE_OF(states->blocks[tree / LANES].forbidden, tree), LANES);
}
