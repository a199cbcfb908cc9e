// A game of lines on a grid, for both seats: a step is one move, and its reward is the mover's.
// Python defines ROWS, COLUMNS, LINE_LENGTH, PIECES_DROP and TURN_INPUT.

// A bit for each column of each row, from the top left.
typedef struct {
    whole own[ROWS], other[ROWS];  // the mover's pieces, and the other player's
    bits forbidden[1];
} State;

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    for (int row = 0; row < ROWS; row++) {
        state->own[row] = chosen ? (whole)0 : state->own[row];
        state->other[row] = chosen ? (whole)0 : state->other[row];
    }
    state->forbidden[0] = chosen ? (bits)0 : state->forbidden[0];
}

INLINE mask has_line(const whole *rows) {
    whole starts = 0;
    for (int row = 0; row < ROWS; row++) {
        whole across = -1, down = -1, falling = -1, rising = -1;
        for (int along = 0; along < LINE_LENGTH; along++) {
            whole below = row + along < ROWS ? rows[row + along] : (whole)0;
            across &= rows[row] >> along;
            down &= below;
            falling &= below >> along;
            rising &= below >> (LINE_LENGTH - 1 - along);
        }
        starts |= across | down | falling | rising;
    }
    return starts != 0;
}

// A move with no room loses, and leaves the board as it was.
INLINE Outcome step_env(__global State *state, const real *action) {
    whole move = to_whole(action[0]), unplaced = (whole)1 << move % COLUMNS;
    whole own[ROWS], full_columns = -1, taken = 0;
    for (int row = ROWS - 1; row >= 0; row--) {
        whole landed = unplaced & ~(state->own[row] | state->other[row]);
        if (!PIECES_DROP)
            landed = move / COLUMNS == row ? landed : (whole)0;
        own[row] = state->own[row] | landed;
        unplaced ^= landed;
        full_columns &= own[row] | state->other[row];
        if (!PIECES_DROP) taken |= (own[row] | state->other[row]) << row * COLUMNS;
    }
    state->forbidden[0] = as_bits(PIECES_DROP ? full_columns : taken);
    mask is_legal = unplaced == 0, won = has_line(own);
    mask is_full = full_columns == (1 << COLUMNS) - 1;
    for (int row = 0; row < ROWS; row++) {
        state->own[row] = is_legal ? state->other[row] : own[row];
        state->other[row] = is_legal ? own[row] : state->other[row];
    }
    return outcome_of(where(is_legal, where(won, 1.0f, 0.0f), -1.0f), won | is_full | !is_legal);
}

// As in turn.py.
INLINE real turn_feature(__global const State *state) {
    whole pieces = 0;
    for (int row = 0; row < ROWS; row++) pieces += popcount(state->own[row] | state->other[row]);
    return where((pieces & 1) != 0, TURN_INPUT, -TURN_INPUT);
}

INLINE void observe_env(__global const State *state, real *observation) {
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) {
            *observation++ = to_real(state->own[row] >> column & 1);
            *observation++ = to_real(state->other[row] >> column & 1);
        }
}
