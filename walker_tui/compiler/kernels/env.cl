// A device env made of `compiled_reset` and `compiled_step`, which come before this file.

#pragma OPENCL FP_CONTRACT ON

#define FAULT (INFO_NUMBERS - 1)  // its place in `info`

// For each number of an observation: the first of its categories, and how many. A Box's has none.
__constant struct {
    int first, count;
} CATEGORIES[SEEN] = {SEEN_CATEGORIES};

OUTLINED void load_slots(__global const State *state, Slots *slots) {
#if FLOAT_SLOTS
    for (int i = 0; i < FLOAT_SLOTS; i++)
        slots->floats[i] = joined_float(state->floats[i][0], state->floats[i][1], state->floats[i][2]);
#endif
#if INTEGER_SLOTS
    for (int i = 0; i < INTEGER_SLOTS; i++)
        slots->integers[i] = joined_integer(state->integers[i][0], state->integers[i][1]);
#endif
}

// Stores what `reset` and `step` both give, in the chosen lanes.
OUTLINED void store_slots(__global State *state, const Slots *slots, const Results *results,
                          const mask *lanes) {
    mask chosen = *lanes;
#if FLOAT_SLOTS
    for (int i = 0; i < FLOAT_SLOTS; i++) {
        real pieces[3];
        split_float(slots->floats[i], pieces);
        UNROLL for (int piece = 0; piece < 3; piece++)
            state->floats[i][piece] = where(chosen, pieces[piece], state->floats[i][piece]);
    }
#endif
#if INTEGER_SLOTS
    for (int i = 0; i < INTEGER_SLOTS; i++) {
        __global bits *words = state->integers[i];
        words[0] = chosen ? as_bits(to_whole(slots->integers[i])) : words[0];
        words[1] = chosen ? high_word(slots->integers[i]) : words[1];
    }
#endif
    // What follows a fault is garbage, which must not reach the networks before the host has looked.
    mask has_failed = to_whole(results->fault) != 0;
    for (int i = 0; i < SEEN; i++)
        state->seen[i] = where(chosen & !has_failed, to_real(results->seen[i]), state->seen[i]);
#if OPTIONS
    for (int word = 0; word < MASK_WORDS; word++) {
        bits forbidden = 0;
        for (int a = 32 * word; a < min(OPTIONS, 32 * word + 32); a++)
            forbidden |= has_failed | to_whole(results->legal[a]) ? (bits)0 : (bits)(1u << a % 32);
        state->forbidden[word] = chosen ? forbidden : state->forbidden[word];
    }
#endif
    state->info[FAULT] = where(chosen & (state->info[FAULT] == 0.0f), to_real(results->fault), state->info[FAULT]);
}

OUTLINED void reset_lanes(__global State *state, const mask *chosen, const Stream *stream) {
    state->key = *chosen ? stream->position ^ stream->key : state->key;
    Inputs inputs = {.key = to_integer(state->key), .started = to_integer(state->started) != 0};
    state->started |= *chosen;
    Slots now, next;
    Results results;
    load_slots(state, &now);
    compiled_reset(&now, &inputs, TABLES_OF(state), &next, &results);
    store_slots(state, &next, &results, chosen);
}

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    reset_lanes(state, &chosen, stream);
}

OUTLINED void step_lanes(__global State *state, const real *action, Outcome *outcome) {
    Inputs inputs = {.key = to_integer(state->key)};
    for (int a = 0; a < ACTION_WIDTH; a++) inputs.action[a] = to_precise(action[a]);
    Slots now, next;
    Results results;
    const mask everyone = EVERY_LANE;
    load_slots(state, &now);
    compiled_step(&now, &inputs, TABLES_OF(state), &next, &results);
    store_slots(state, &next, &results, &everyone);
    for (int i = 0; i < FAULT; i++) state->info[i] = to_real(results.info[i]);
    mask has_failed = state->info[FAULT] != 0.0f;
    state->truncated = to_whole(results.truncated);
    *outcome = outcome_of(where(has_failed, 0.0f, to_real(results.reward)),
                          has_failed | to_whole(results.terminated));
}

INLINE Outcome step_env(__global State *state, const real *action) {
    Outcome outcome;
    step_lanes(state, action, &outcome);
    return outcome;
}

INLINE void observe_env(__global const State *state, real *observation) {
    for (int i = 0; i < SEEN; i++) {
        real seen = state->seen[i];
        if (!CATEGORIES[i].count) *observation++ = seen;
        for (int category = 0; category < CATEGORIES[i].count; category++)
            *observation++ = where(seen == (float)(CATEGORIES[i].first + category), 1.0f, 0.0f);
    }
}
