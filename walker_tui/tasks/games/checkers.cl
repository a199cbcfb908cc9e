// OpenSpiel's checkers, for both seats. checkers.py has the same rules, and explains the numbering.
// A move is a few operations on 64-bit sets of squares, so the lanes take turns.

enum { OWN_MEN, OWN_KINGS, OTHER_MEN, OTHER_KINGS, KINDS };
#define OTHER_SIDES(kind) ((kind) ^ 2)

typedef struct {
    bits pieces[KINDS][2];  // the low and the high half of each set
    whole seat, quiet;  // whose turn it is, and the moves since the last capture
    bits forbidden[MASK_WORDS];
} State;

typedef struct {
    ulong pieces[KINDS];
    int seat, quiet;
} Board;

#define LANE(member) ((__global uint *)&(member))[lane]
#define LEFT_EDGE 0x0101010101010101ul
#define DARK_SQUARES 0x55aa55aa55aa55aaul
#define ANY_PIECE (~0ul)

__constant int DIRECTION_STEPS[4] = {-9, -7, 9, 7};

// The squares from which one step in that direction reaches these.
INLINE ulong before(ulong squares, int direction) {
    int step = DIRECTION_STEPS[direction];
    ulong edge = direction == 0 || direction == 3 ? LEFT_EDGE : LEFT_EDGE << 7;
    return (step > 0 ? squares >> step : squares << -step) & ~edge;
}

// Fills [direction][captures] with the `allowed` pieces that can move so. True if one captures.
INLINE bool find_movers(const Board *board, ulong allowed, ulong movers[4][2]) {
    ulong other = board->pieces[OTHER_KINGS] | board->pieces[OTHER_MEN], capturers = 0;
    ulong empty = ~(other | board->pieces[OWN_MEN] | board->pieces[OWN_KINGS]);
    UNROLL for (int direction = 0; direction < 4; direction++) {
        ulong men = board->seat == direction / 2 ? board->pieces[OWN_MEN] : 0;
        ulong pieces = (board->pieces[OWN_KINGS] | men) & allowed;
        ulong has_room = before(empty, direction);
        movers[direction][0] = pieces & has_room;
        capturers |= movers[direction][1] = pieces & before(other & has_room, direction);
    }
    for (int direction = 0; direction < 4; direction++)
        if (capturers) movers[direction][0] = 0;
    return capturers != 0;
}

// Returns whether there is a legal move.
INLINE bool store_board(__global State *state, int lane, const Board *board, ulong movers[4][2]) {
    for (int kind = 0; kind < KINDS; kind++) {
        LANE(state->pieces[kind][0]) = board->pieces[kind];
        LANE(state->pieces[kind][1]) = board->pieces[kind] >> 32;
    }
    LANE(state->seat) = board->seat;
    LANE(state->quiet) = board->quiet;
    for (int word = 0; word < MASK_WORDS; word++) LANE(state->forbidden[word]) = ~0u;
    bool has_move = false;
    for (int way = 0; way < 8; way++)
        for (ulong left = movers[way / 2][way % 2]; left; left &= left - 1) {
            int move = (int)popcount(~left & (left - 1)) * 8 + way;
            LANE(state->forbidden[move / 32]) &= ~(1u << move % 32);
            has_move = true;
        }
    return has_move;
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    int is_chosen[LANES];
    store_lanes(chosen, is_chosen);
    Board board = {{DARK_SQUARES >> 40 << 40, 0, DARK_SQUARES << 40 >> 40, 0}, 0, 0};
    ulong movers[4][2];
    find_movers(&board, ANY_PIECE, movers);
    for (int lane = 0; lane < LANES; lane++)
        if (is_chosen[lane]) store_board(state, lane, &board, movers);
}

typedef struct {
    float reward, is_over, moves_again;
} Played;

// An illegal move loses, and leaves the board as it was.
INLINE Played play_move(__global State *state, int lane, int move) {
    if (move == WAIT) return (Played){0.0f, 0.0f, 1.0f};
    if (LANE(state->forbidden[move / 32]) >> move % 32 & 1) return (Played){-1.0f, 1.0f, 0.0f};
    Board board = {.seat = LANE(state->seat), .quiet = LANE(state->quiet)};
    for (int kind = 0; kind < KINDS; kind++)
        board.pieces[kind] = upsample(LANE(state->pieces[kind][1]), LANE(state->pieces[kind][0]));
    int square = move / 8, step = DIRECTION_STEPS[move / 2 % 4], captures = move % 2;
    int landing = square + step * (1 + captures);
    ulong start = 1ul << square, end = 1ul << landing, taken = (ulong)captures << (square + step);
    bool is_man = (board.pieces[OWN_MEN] & start) != 0;
    bool is_crowned = is_man && landing / 8 == 7 * board.seat;
    for (int kind = 0; kind < KINDS; kind++) board.pieces[kind] &= ~(start | taken);
    board.pieces[is_man && !is_crowned ? OWN_MEN : OWN_KINGS] |= end;
    board.quiet = captures ? 0 : board.quiet + 1;

    ulong movers[4][2];
    bool goes_on = captures && !is_crowned && find_movers(&board, end, movers);
    if (!goes_on) {
        Board moved = board;
        for (int kind = 0; kind < KINDS; kind++)
            board.pieces[kind] = moved.pieces[OTHER_SIDES(kind)];
        board.seat = 1 - board.seat;
        find_movers(&board, ANY_PIECE, movers);
    }
    bool has_move = store_board(state, lane, &board, movers);
    if (board.quiet >= QUIET_LIMIT) return (Played){0.0f, 1.0f, 0.0f};
    return has_move ? (Played){0.0f, 0.0f, goes_on ? 1.0f : 0.0f} : (Played){1.0f, 1.0f, 0.0f};
}

INLINE Outcome step_env(__global State *state, const real *action) {
    float moves[LANES], rewards[LANES], is_over[LANES], moves_again[LANES];
    store_lanes(action[0], moves);
    for (int lane = 0; lane < LANES; lane++) {
        Played played = play_move(state, lane, moves[lane]);
        rewards[lane] = played.reward;
        is_over[lane] = played.is_over;
        moves_again[lane] = played.moves_again;
    }
    Outcome outcome = outcome_of(load_lanes(rewards), load_lanes(is_over) != 0.0f);
    outcome.moves_again = load_lanes(moves_again) != 0.0f;
    return outcome;
}

// Planes of the first player's pieces, the second's and the empty squares. Then the seat, one-hot,
// and a 1 for each quiet move.
INLINE void observe_env(__global const State *state, real *observation) {
    for (int square = 0; square < 64; square++) {
        real empty = 1.0f;
        for (int kind = 0; kind < KINDS; kind++) {
            bits pieces = state->seat == 0 ? state->pieces[kind][square / 32]
                                           : state->pieces[OTHER_SIDES(kind)][square / 32];
            real held = to_real(as_whole(pieces >> square % 32 & 1));
            observation[kind * 64 + square] = held;
            empty -= held;
        }
        observation[KINDS * 64 + square] = empty;
    }
    observation += (KINDS + 1) * 64;
    *observation++ = 1.0f - to_real(state->seat);
    *observation++ = to_real(state->seat);
    for (int move = 0; move < QUIET_LIMIT; move++)
        *observation++ = where(state->quiet > move, 1.0f, 0.0f);
}
