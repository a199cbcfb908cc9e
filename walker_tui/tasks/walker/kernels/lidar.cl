// The walker's lidar, which meets the ground's edges and Hardcore's boxes.

#define RAYS 10
#define LIDAR_RANGE (160.0f / 30.0f)
#define LIDAR_POINTS 14  // from the point behind the hull to past the flattest ray's end
#define LIDAR_BOXES 4  // the most within its range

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
