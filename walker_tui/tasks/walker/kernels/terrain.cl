// The ground: a row of heights for each walker, Hardcore's boxes, and the lidar that reads both.

#define TERRAIN_STEP (14.0f / 30.0f)
#define TERRAIN_POINTS 200
#define TERRAIN_LEVEL (10.0f / 3.0f)
#define START_PAD_POINTS 20

#define RAYS 10
#define LIDAR_RANGE (160.0f / 30.0f)
#define LIDAR_POINTS 14  // from the point behind the hull to past the flattest ray's end
#define LIDAR_BOXES 4  // the most within its range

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

// Each ray's distance to the ground as a fraction of its range, or 1 if it meets none.
INLINE void cast_lidar(__global const Terrain *terrain, Vec origin, real *fractions) {
    real heights[LIDAR_POINTS];
    real first_x = to_real(read_heights(terrain, origin.x, LIDAR_POINTS, heights)) * TERRAIN_STEP;
#if OBSTACLES
    Box boxes[LIDAR_BOXES];
    read_boxes(terrain->boxes, origin.x, LIDAR_BOXES, boxes);
#endif
    for (int ray = 0; ray < RAYS; ray++) {
        Vec rot = rotation(0.15f * ray);
        Vec direction = vec(rot.y, -rot.x);
        // The ray meets the first edge whose far end lies on its upper side.
        real far_side = -1.0f, near_height = ABYSS, far_height = ABYSS, far_x = 0.0f;
        for (int point = min(LIDAR_POINTS - 1, 2 + 2 * ray); point > 0; point--) {
            real x = first_x + point * TERRAIN_STEP - origin.x;
            real side = vec_cross(direction, vec(x, heights[point] - origin.y));
            mask crossed = side >= 0.0f;
            far_side = crossed ? side : far_side;
            near_height = crossed ? heights[point - 1] : near_height;
            far_height = crossed ? heights[point] : far_height;
            far_x = crossed ? x : far_x;
        }
        Vec edge = vec(TERRAIN_STEP, far_height - near_height);
        real distance
            = vec_cross(vec(far_x, far_height - origin.y), edge) / vec_cross(direction, edge);
        distance = where((far_side >= 0.0f) & (distance >= 0.0f), distance, INFINITY);
#if OBSTACLES
        UNROLL for (int box = 0; box < LIDAR_BOXES; box++)
            distance = smaller(distance, distance_to_box(boxes[box], origin, direction));
#endif
        fractions[ray] = smaller(distance * (1.0f / LIDAR_RANGE), 1.0f);
    }
}
