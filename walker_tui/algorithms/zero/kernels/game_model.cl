// AlphaZero's model: the game's own kernel. Each node has a `State`, in blocks of lanes.

#define IS_EXACT 1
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

INLINE void start_state(__global States *states, int tree, __global const Root *root,
                        __global const Games *games, int game) {
    copy_state(LANE_OF(&states->blocks[tree / LANES], tree),
               LANE_OF(&games[game / LANES].state, game));
}

INLINE void prepare_move(__global States *from, __global States *to, int tree, int action,
                         __global Activations *activations) {
    copy_state(LANE_OF(&to->blocks[tree / LANES], tree),
               LANE_OF(&from->blocks[tree / LANES], tree));
}

// As in `Moved`.
INLINE real sign_after(Outcome outcome) {
    return where(outcome.terminated, 0.0f, where(outcome.moves_again, 1.0f, -1.0f));
}

INLINE mask allows(__global const State *state, int action) {
    return (state->forbidden[action / 32] & 1u << action % 32) == 0;
}

// The only legal move, or NO_MOVE.
INLINE whole forced_move(__global const State *state) {
    whole count = 0, move = 0;
    for (int word = 0; word < MASK_WORDS; word++) {
        bits legal = ~state->forbidden[word] & ~0u >> max(0, 32 * word + 32 - ACTIONS);
        count += as_whole(popcount(legal));
        move = legal != 0 ? 32 * word + as_whole(popcount(legal - 1)) : move;
    }
    return count == 1 ? move : (whole)NO_MOVE;
}

OUTLINED Outcome try_move(__global const State *from, __global State *to, whole move) {
    real action = to_real(move);
    *to = *from;
    return step_env(to, &action);
}

// Forbids the moves to which a reply wins at once. Returns the proof, as in search/models.py.
INLINE whole look_ahead(__global State *state, __global State *moved, __global State *answered) {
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
            is_beaten |= counts & (try_move(moved, answered, reply).reward > 0.0f);
        }
        has_safe_move |= is_legal & !is_beaten;
        state->forbidden[move / 32] |= is_beaten ? (bits)(1u << move % 32) : (bits)0;
    }
    return wins ? (whole)1 : has_safe_move ? (whole)0 : (whole)-1;
}

// Plays each leaf's move, and the forced ones after it. Leaves the network's input, each leaf's
// proof, and in each tree's new node the reward and the sign.
INLINE void move_block(__global States *states, __global States *spares, int block,
                       __global Leaf *leaves, __global Node *new_nodes, int tree_stride,
                       __global Activations *activations) {
    __global State *state = &states->blocks[block], *moved = &spares[0].blocks[block];
    int actions[LANES], proofs[LANES];
    for (int lane = 0; lane < LANES; lane++) actions[lane] = leaves[block * LANES + lane].action;
    whole move = load_lanes(actions), proof = 0;
    real reward = 0.0f, sign = 1.0f;
    for (int played = 0; played <= MOST_FORCED_MOVES && any_lane(move != NO_MOVE); played++) {
        mask moves = move != NO_MOVE;
        Outcome outcome = try_move(state, moved, max(move, 0));
        __global bits *words = (__global bits *)state, *new_words = (__global bits *)moved;
        for (int i = 0; i < STATE_WORDS; i++) words[i] = moves ? new_words[i] : words[i];
        reward += where(moves, sign * outcome.reward, 0.0f);
        sign *= where(moves, sign_after(outcome), 1.0f);
        if (LOOKS_AHEAD) proof = look_ahead(state, moved, &spares[1].blocks[block]);
        move = (sign != 0.0f) & (proof == 0) ? forced_move(state) : (whole)NO_MOVE;
    }

    real observation[OBSERVATIONS];
    observe_env(state, observation);
    for (int i = 0; i < OBSERVATIONS; i++) *lanes_at(activations->input, i, block) = observation[i];
#if INPUTS > OBSERVATIONS
    *lanes_at(activations->input, OBSERVATIONS, block) = turn_feature(state);
#endif
    float rewards[LANES], signs[LANES];
    store_lanes(reward, rewards);
    store_lanes(sign, signs);
    store_lanes(proof, proofs);
    for (int lane = 0; lane < LANES; lane++) {
        int tree = block * LANES + lane;
        new_nodes[tree * tree_stride].reward = rewards[lane];
        new_nodes[tree * tree_stride].discount = signs[lane];
        leaves[tree].proof = proofs[lane];
    }
}

INLINE void make_moves(__global const float *parameters, __global States *states,
                       __global States *spares, __global Leaf *leaves, __global Node *new_nodes,
                       int tree_stride, __global Activations *activations, __local Shared *shared) {
    FOR_GROUP(block, BATCH_BLOCKS)
        move_block(states, spares, block, leaves, new_nodes, tree_stride, activations);
}

INLINE void read_move(__global Node *node, __global States *states, int tree,
                      __global const float *output) {
    add_node(node, output, tree, LANE_OF(states->blocks[tree / LANES].forbidden, tree), LANES);
}
