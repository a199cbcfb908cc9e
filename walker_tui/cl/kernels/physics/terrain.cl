// The ground is a line of edges. Each env has a row of heights, TERRAIN_STEP apart from x = 0.

// Reads `count` heights from the point at or before `x`, and returns that point's number.
INLINE whole read_heights(__global const Terrain *terrain, real x, int count, real *heights) {
    real place = smaller(x * (1.0f / TERRAIN_STEP), TERRAIN_STORED - count);
    whole first = to_whole(where(place > 0.0f, place, 0.0f));  // NaN too must stay in the table
    int firsts[LANES];
    store_lanes(first, firsts);
    // A vector from each lane's row, and then a transposition, beats copying number by number.
    // It may read past the last row, into the members that follow the state.
    UNROLL for (int start = 0; start < count; start += LANES) {
        real rows[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++)
            rows[lane] = load_lanes(terrain->height[lane] + firsts[lane] + start);
        transpose_lanes(rows);
        UNROLL for (int i = 0; i < LANES; i++)
            if (start + i < count) heights[start + i] = rows[i];
    }
    return first;
}
