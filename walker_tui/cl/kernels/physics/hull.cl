// The hull's distance from the ground. It needs no contacts: any touch ends the episode.

#define HULL_BOXES 3

__constant float HULL_OUTLINE[HULL_CORNERS][2] = {HULL_CORNER_TABLE};  // clockwise

INLINE Vec hull_corner(int corner) {
    return vec(HULL_OUTLINE[corner % HULL_CORNERS][0], HULL_OUTLINE[corner % HULL_CORNERS][1]);
}

// Out of the side that starts at a corner.
INLINE Vec hull_normal(int corner) {
    Vec side = minus(hull_corner(corner + 1), hull_corner(corner));
    return scaled(left_of(side), 1.0f / native_sqrt(vec_dot(side, side)));
}

#if OBSTACLES
// The widest gap across any side of either shape.
INLINE real hull_gap(Box box, Vec origin, Vec rot) {
    Rectangle shape = rectangle_of(box);
    Box around = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    real gap = -INFINITY;
    UNROLL for (int corner = 0; corner < HULL_CORNERS; corner++) {
        Vec point = plus(origin, rotated(rot, hull_corner(corner)));
        Vec normal = rotated(rot, hull_normal(corner));
        gap = larger(gap, vec_dot(normal, minus(shape.centre, point)) - reach_along(shape, normal));
        around = (Box){smaller(around.left, point.x), smaller(around.bottom, point.y),
                       larger(around.right, point.x), larger(around.top, point.y)};
    }
    return larger(gap, separation(shape, rectangle_of(around)));
}
#endif

OUTLINED void hull_within(__global const Terrain *terrain, const Pose *hull, float distance,
                          mask *within) {
    Vec origin = hull_origin(*hull), rot = rotation(hull->angle);
    real heights[HULL_POINTS];
    whole first = read_heights(terrain, origin.x - HULL_REACH, HULL_POINTS, heights);
    real reach = HULL_REACH * absolute(rot.y) + HULL_HALF_HEIGHT + distance;
    *within = 0;
#if OBSTACLES
    Box boxes[HULL_BOXES];
    read_boxes(terrain->boxes, origin.x - HULL_REACH, HULL_BOXES, boxes);
    for (int box = 0; box < HULL_BOXES; box++)
        *within |= hull_gap(boxes[box], origin, rot) <= distance;
#endif
    if (!any_lane(origin.y - reach < highest(heights, HULL_POINTS))) return;

    for (int corner = 0; corner < HULL_CORNERS; corner++) {
        Vec point = plus(origin, rotated(rot, hull_corner(corner)));
        Patch patch;
        read_edges(terrain, point.x, &patch);
        *within |= ground_below(&patch, point).gap <= distance;
    }
    for (int point = 0; point < HULL_POINTS; point++) {
        Vec ground = vec(to_real(first + point) * TERRAIN_STEP, heights[point]);
        Vec own = unrotated(rot, minus(ground, origin));
        real outside = -INFINITY;
        UNROLL for (int corner = 0; corner < HULL_CORNERS; corner++)
            outside
                = larger(outside, vec_dot(hull_normal(corner), minus(own, hull_corner(corner))));
        *within |= outside <= distance;
    }
}
