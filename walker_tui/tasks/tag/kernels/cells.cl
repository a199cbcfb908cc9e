// Finds an agent's neighbours in a time that does not grow with the crowd. The free agents are
// sorted by the cell of a square grid, row by row, so that a run of cells is a run of agents.
// Every env has an order of its own, so these functions work on one lane.

#define LANE(vector) ((__global float *)&(vector))[lane]
#define NOWHERE 1e9f  // the place of an agent that was tagged after the sorting
#define OUT_OF_SIGHT 1e12f  // a squared distance

INLINE int cell_along(float place, int cells) {
    return clamp((int)(place * (cells / SIDE)), 0, cells - 1);
}

INLINE int cell_of(__global const State *state, int lane, int agent, int cells) {
    return cell_along(LANE(state->y[agent]), cells) * cells + cell_along(LANE(state->x[agent]), cells);
}

// A counting sort. The grid gets coarser as agents leave.
OUTLINED void sort_into_cells(__global State *state, int lane) {
    float count = 0.0f;
    for (int agent = 0; agent < AGENTS; agent++) count += LANE(state->is_free[agent]);
    int cells = state->cells_a_side[lane] = clamp((int)sqrt(count / AGENTS_PER_CELL), 1, MOST_CELLS);

    __global int *start = state->cell_start[lane];
    for (int cell = 0; cell <= cells * cells; cell++) start[cell] = 0;
    for (int agent = 0; agent < AGENTS; agent++)
        if (LANE(state->is_free[agent]) != 0.0f) start[cell_of(state, lane, agent, cells)] += 1;
    for (int cell = 1; cell <= cells * cells; cell++) start[cell] += start[cell - 1];
    for (int agent = 0; agent < AGENTS; agent++) {
        if (LANE(state->is_free[agent]) == 0.0f) continue;
        int slot = --start[cell_of(state, lane, agent, cells)];
        state->sorted_agent[lane][slot] = agent;
        float4 motion = (float4)(LANE(state->x[agent]), LANE(state->y[agent]),
                                 LANE(state->vx[agent]), LANE(state->vy[agent]));
        vstore4(motion, 0, state->sorted_motion[lane][slot]);
    }
}

typedef struct {
    int left, right, top, bottom;  // all included
} Cells;

#define FOR_SLOTS_IN(slot, square, state, lane) \
    for (int row = square.top, cells = state->cells_a_side[lane]; row <= square.bottom; row++) \
        for (int slot = state->cell_start[lane][row * cells + square.left], \
                 end = state->cell_start[lane][row * cells + square.right + 1]; slot < end; slot++)

INLINE float squared_distance(__global const State *state, int lane, int slot, float x, float y) {
    float dx = state->sorted_motion[lane][slot][0] - x, dy = state->sorted_motion[lane][slot][1] - y;
    return dx * dx + dy * dy;
}

#define SHIFTED(type, first, vector) (type)(first, vector.s01234567, vector.s89ab, vector.scde)

// The slots of the 16 nearest in `square`, nearest first, and -1 past the last. The agent itself is
// among them. A sorted list is kept in a vector, since an insertion's branches cannot be predicted.
INLINE float nearest_in(__global const State *state, int lane, Cells square, float x, float y,
                        int *slots) {
    float16 squares = OUT_OF_SIGHT;
    int16 found = -1;
    FOR_SLOTS_IN(slot, square, state, lane) {
        float own = squared_distance(state, lane, slot, x, y);
        float16 before = SHIFTED(float16, -1.0f, squares);
        int16 moves_up = before > own, changes = squares > own;
        found = changes ? (moves_up ? SHIFTED(int16, -1, found) : (int16)slot) : found;
        squares = changes ? (moves_up ? before : (float16)own) : squares;
    }
    float in_order[16];
    vstore16(found, 0, slots);
    vstore16(squares, 0, in_order);
    return in_order[NEIGHBOURS];
}

// It widens the square until nothing outside it can be nearer than the last neighbour.
INLINE void find_nearest(__global const State *state, int lane, float x, float y, int *slots) {
    int cells = state->cells_a_side[lane], last = cells - 1;
    int column = cell_along(x, cells), row = cell_along(y, cells);
    float width = SIDE / cells;
    for (int reach = 1;; reach *= 2) {
        Cells square = {max(column - reach, 0), min(column + reach, last), max(row - reach, 0),
                        min(row + reach, last)};
        float room = fmin(fmin(square.left > 0 ? x - square.left * width : NOWHERE,
                               square.right < last ? (square.right + 1) * width - x : NOWHERE),
                          fmin(square.top > 0 ? y - square.top * width : NOWHERE,
                               square.bottom < last ? (square.bottom + 1) * width - y : NOWHERE));
        if (nearest_in(state, lane, square, x, y, slots) <= room * room || reach >= last) return;
    }
}
