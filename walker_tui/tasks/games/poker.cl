// Kuhn and Leduc poker, as OpenSpiel has them, for both seats. A step is one move, and its reward
// is the mover's, as a share of the most that can be won. Python defines IS_LEDUC and WAIT.

#if IS_LEDUC
enum { FOLD, CALL, RAISE };
#define CARDS 6  // two suits of each rank
#define ROUNDS 2
#define ROUND_MOVES 4
#define MOST_RAISES 2
#define MOST_WON 13.0f
#else
enum { PASS, BET };
#define CARDS 3
#define ROUNDS 1
#define ROUND_MOVES 3
#define MOST_RAISES 1
#define MOST_WON 2.0f
#endif

INLINE void set_forbidden(__global State *state) {
#if IS_LEDUC
    whole folding = state->stake[0] == state->stake[1] ? (whole)(1 << FOLD) : (whole)0;
    whole raising = state->raises >= MOST_RAISES ? (whole)(1 << RAISE) : (whole)0;
    state->forbidden[0] = as_bits(folding | raising);
#endif
}

// The table's card is drawn now too, and stays hidden until the second round.
INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    whole first = to_whole(CARDS * uniform(stream)), second = to_whole((CARDS - 1) * uniform(stream));
    whole third = to_whole((CARDS - 2) * uniform(stream));
    second = second >= first ? second + 1 : second;
    third = third >= min(first, second) ? third + 1 : third;
    third = third >= max(first, second) ? third + 1 : third;
    whole cards[3] = {first, second, third};
    for (int i = 0; i < 3; i++) state->card[i] = chosen ? cards[i] : state->card[i];
    for (int i = 0; i < 2; i++) state->stake[i] = chosen ? (whole)1 : state->stake[i];
    state->seat = chosen ? (whole)0 : state->seat;
    state->slot = chosen ? (whole)0 : state->slot;
    state->raises = chosen ? (whole)0 : state->raises;
    state->history = chosen ? (whole)0 : state->history;
    set_forbidden(state);
}

INLINE whole of_seat(__global const whole *pair, whole seat) { return seat == 0 ? pair[0] : pair[1]; }

// A pair with the table's card beats any rank.
INLINE whole strength(__global const State *state, whole seat) {
    whole card = of_seat(state->card, seat);
    if (!IS_LEDUC) return card;
    return card >> 1 == state->card[2] >> 1 ? (whole)CARDS : card >> 1;
}

INLINE Outcome step_env(__global State *state, const real *action) {
    whole move = to_whole(action[0]), seat = state->seat, slot = state->slot;
    whole own = of_seat(state->stake, seat), other = of_seat(state->stake, 1 - seat);
    mask plays = move != WAIT, is_last_round = slot >= (ROUNDS - 1) * ROUND_MOVES;
    mask is_illegal = plays & ((as_whole(state->forbidden[0]) >> (move & 3) & 1) != 0);
#if IS_LEDUC
    mask folds = move == FOLD, raises = move == RAISE;
    whole raise = is_last_round ? (whole)4 : (whole)2, code = move;
#else
    mask folds = (move == PASS) & (own < other), raises = (move == BET) & (own == other);
    whole raise = 1, code = move + 1;
#endif
    mask calls = plays & !folds & !raises, ends_round = calls & (slot % ROUND_MOVES > 0);

    whole stake = raises ? other + raise : calls ? other : own;
    state->stake[0] = seat == 0 ? stake : other;
    state->stake[1] = seat == 0 ? other : stake;
    state->history |= plays ? code << 2 * slot : (whole)0;  // two bits for each move
    state->raises = ends_round ? (whole)0 : raises ? state->raises + 1 : state->raises;
    state->slot = ends_round ? (whole)ROUND_MOVES : plays ? slot + 1 : slot;
    state->seat = ends_round ? (whole)0 : plays ? 1 - seat : seat;
    set_forbidden(state);

    mask shows_down = ends_round & is_last_round;
    whole verdict = clamp(strength(state, seat) - strength(state, 1 - seat), -1, 1);
    whole won = folds ? -own : shows_down ? verdict * stake : (whole)0;
    Outcome outcome = outcome_of(where(is_illegal, -1.0f, to_real(won) / MOST_WON),
                                 folds | shows_down | is_illegal);
    outcome.moves_again = (state->seat == seat) & !outcome.terminated;
    return outcome;
}

INLINE real one_if(mask is_so) { return where(is_so, 1.0f, 0.0f); }

// OpenSpiel's information state: the seat, the own card, the table's card, and the moves.
INLINE void observe_env(__global const State *state, real *observation) {
    for (int seat = 0; seat < 2; seat++) *observation++ = one_if(state->seat == seat);
    for (int card = 0; card < CARDS; card++)
        *observation++ = one_if(of_seat(state->card, state->seat) == card);
    for (int card = 0; IS_LEDUC && card < CARDS; card++)
        *observation++ = one_if((state->card[2] == card) & (state->slot >= ROUND_MOVES));
    for (int bit = 0; bit < 2 * ROUNDS * ROUND_MOVES; bit++)
        *observation++ = to_real(state->history >> bit & 1);
}
