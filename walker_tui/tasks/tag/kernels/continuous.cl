// Tag in the plane, as in continuous.py. The taggers are numbered first.

INLINE void reset_env(__global State *state, mask chosen, Stream *stream) {
    for (int agent = 0; agent < AGENTS; agent++) {
        state->x[agent] = where(chosen, SIDE * uniform(stream), state->x[agent]);
        state->y[agent] = where(chosen, SIDE * uniform(stream), state->y[agent]);
        state->vx[agent] = where(chosen, 0.0f, state->vx[agent]);
        state->vy[agent] = where(chosen, 0.0f, state->vy[agent]);
        state->is_free[agent] = where(chosen, 1.0f, state->is_free[agent]);
    }
    for (int lane = 0; lane < LANES; lane++)
        if (((int *)&chosen)[lane]) sort_into_cells(state, lane);
}

// Along one axis. An agent bounces off a wall.
INLINE void move(__global real *place, __global real *velocity, real wanted) {
    real next = *velocity + AGILITY * (wanted - *velocity), free = *place + next;
    *place = where(free > SIDE, 2.0f * SIDE - free, absolute(free));
    *velocity = where((free < 0.0f) | (free > SIDE), -next, next);
}

// Where two taggers touch one runner, the first has the tag.
OUTLINED void tag_runners(__global State *state, __global Agent *agents, int lane) {
    int cells = state->cells_a_side[lane];
    for (int tagger = 0; tagger < TAGGERS; tagger++) {
        float x = LANE(state->x[tagger]), y = LANE(state->y[tagger]);
        Cells square = {cell_along(x - TAG_DISTANCE, cells), cell_along(x + TAG_DISTANCE, cells),
                        cell_along(y - TAG_DISTANCE, cells), cell_along(y + TAG_DISTANCE, cells)};
        FOR_SLOTS_IN(slot, square, state, lane) {
            int other = state->sorted_agent[lane][slot];
            bool touches = squared_distance(state, lane, slot, x, y) < TAG_DISTANCE * TAG_DISTANCE;
            if (!(touches & (other >= TAGGERS))) continue;
            LANE(agents[tagger].reward) += 1.0f;
            LANE(agents[other].reward) = -1.0f;
            LANE(state->is_free[other]) = 0.0f;
            state->sorted_motion[lane][slot][0] = NOWHERE;
        }
    }
}

INLINE void step_agents(__global State *state, __global Agent *agents) {
    for (int agent = 0; agent < AGENTS; agent++) {
        Vec action = vec(agents[agent].action[0], agents[agent].action[1]);
        Vec wanted = scaled(action, SPEED / sqrt(larger(vec_dot(action, action), 1.0f)));
        move(&state->x[agent], &state->vx[agent], wanted.x);
        move(&state->y[agent], &state->vy[agent], wanted.y);
    }
    for (int lane = 0; lane < LANES; lane++) {
        sort_into_cells(state, lane);
        tag_runners(state, agents, lane);
    }
    mask is_over = EVERY_LANE;
    for (int runner = TAGGERS; runner < AGENTS; runner++)
        is_over &= agents[runner].terminated = state->is_free[runner] == 0.0f;
    for (int tagger = 0; tagger < TAGGERS; tagger++) agents[tagger].terminated = is_over;
}

// Into [neighbour][number][lane], with offsets that are not yet softened.
INLINE void list_neighbours(__global const State *state, int lane, int agent, float *out) {
    int found[16], slots[16], count = 0, rivals = 0;
    float x = LANE(state->x[agent]), y = LANE(state->y[agent]);
    find_nearest(state, lane, x, y, found);
    __global const int *agents = state->sorted_agent[lane];
    for (int i = 0; i <= NEIGHBOURS && found[i] >= 0 && count < NEIGHBOURS; i++) {
        slots[count] = found[i];
        count += agents[found[i]] == agent ? 0 : 1;
        rivals += (agents[found[i]] < TAGGERS) == (agent < TAGGERS) ? 0 : 1;
    }
    for (int i = 0, next_rival = 0, next_friend = rivals; i < count; i++) {
        int is_rival = (agents[slots[i]] < TAGGERS) != (agent < TAGGERS);
        float *own = out + (is_rival ? next_rival : next_friend) * NEIGHBOUR_NUMBERS * LANES + lane;
        next_rival += is_rival;
        next_friend += 1 - is_rival;
        __global const float *motion = state->sorted_motion[lane][slots[i]];
        own[0] = motion[0] - x;
        own[LANES] = motion[1] - y;
        own[2 * LANES] = motion[2];
        own[3 * LANES] = motion[3];
        own[4 * LANES] = is_rival ? 1.0f : -1.0f;
    }
}

// `observation` starts as zeros, which stand for the neighbours that it lacks.
INLINE void observe_agent(__global const State *state, int agent, real *observation) {
    observation[0] = state->x[agent] * (2.0f / SIDE) - 1.0f;
    observation[1] = state->y[agent] * (2.0f / SIDE) - 1.0f;
    observation[2] = state->vx[agent] * (1.0f / SPEED);
    observation[3] = state->vy[agent] * (1.0f / SPEED);
    real *others = observation + OWN_NUMBERS;
    for (int lane = 0; lane < LANES; lane++)
        if (LANE(state->is_free[agent]) != 0.0f) list_neighbours(state, lane, agent, (float *)others);
    for (real *own = others; own < others + NEIGHBOURS * NEIGHBOUR_NUMBERS; own += NEIGHBOUR_NUMBERS) {
        real softening = 1.0f / (1.0f + sqrt(own[0] * own[0] + own[1] * own[1]));
        own[0] *= softening;
        own[1] *= softening;
        own[2] *= 1.0f / SPEED;
        own[3] *= 1.0f / SPEED;
    }
}
