// Connect Four for both seats: a step is one move, and its reward is the mover's.

#define ROWS 6
#define COLUMNS 7

// A bit for each column of each row, from the top left.
typedef struct {
    whole own[ROWS], other[ROWS];  // the mover's pieces, and the other player's
} State;

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    for (int row = 0; row < ROWS; row++) {
        state->own[row] = chosen ? (whole)0 : state->own[row];
        state->other[row] = chosen ? (whole)0 : state->other[row];
    }
}

INLINE mask has_line(const whole *rows) {
    whole starts = 0;
    for (int row = 0; row < ROWS; row++)
        starts |= rows[row] & rows[row] >> 1 & rows[row] >> 2 & rows[row] >> 3;
    for (int row = 0; row + 3 < ROWS; row++) {
        whole a = rows[row], b = rows[row + 1], c = rows[row + 2], d = rows[row + 3];
        starts |= (a & b & c & d) | (a & b >> 1 & c >> 2 & d >> 3) | (a >> 3 & b >> 2 & c >> 1 & d);
    }
    return starts != 0;
}

// A move into a full column loses, and leaves the board as it was.
INLINE Outcome step_env(__global State *state, const real *action) {
    whole falling = (whole)1 << to_whole(action[0]), own[ROWS];
    for (int row = ROWS - 1; row >= 0; row--) {
        whole landed = falling & ~(state->own[row] | state->other[row]);
        own[row] = state->own[row] | landed;
        falling ^= landed;
    }
    mask is_legal = falling == 0, won = has_line(own);
    mask is_full = (own[0] | state->other[0]) == (1 << COLUMNS) - 1;
    for (int row = 0; row < ROWS; row++) {
        state->own[row] = is_legal ? state->other[row] : own[row];
        state->other[row] = is_legal ? own[row] : state->other[row];
    }
    return outcome_of(where(is_legal, where(won, 1.0f, 0.0f), -1.0f), won | is_full | !is_legal);
}

INLINE void observe_env(__global const State *state, real *observation) {
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) {
            *observation++ = to_real(state->own[row] >> column & 1);
            *observation++ = to_real(state->other[row] >> column & 1);
        }
}
