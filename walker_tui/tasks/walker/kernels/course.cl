// Lays out an episode's ground. Sizes are in cells, of TERRAIN_STEP each way.

#define TERRAIN_POINTS 200
#define TERRAIN_LEVEL (10.0f / 3.0f)
#define START_PAD_POINTS 20

// Grass is a damped random walk, pulled towards its starting level.
#define CLIMB_DAMPING 0.8f
#define CLIMB_PULL 0.01f
#define CLIMB_NOISE_DIVISOR 30.0f
#define SHORTEST_GRASS 5
#define GRASS_LENGTHS 5.0f

#if !OBSTACLES
// All grass, with a flat edge at the start of each stretch.
OUTLINED void generate_terrain(__global Terrain *terrain, __global const Design *design,
                               const mask *chosen, Stream *stream) {
    int wanted[LANES];
    store_lanes(*chosen, wanted);
    real height = TERRAIN_LEVEL, climb = 0.0f;
    whole until_flat = START_PAD_POINTS;
    for (int point = 0; point < TERRAIN_STORED; point++) {
        mask flat = until_flat == 0;
        real pull = height < TERRAIN_LEVEL ? (real)CLIMB_PULL : (real)-CLIMB_PULL;
        real next_climb = CLIMB_DAMPING * climb + (height == TERRAIN_LEVEL ? (real)0.0f : pull);
        if (point > START_PAD_POINTS)
            next_climb += design->roughness * (2.0f * uniform(stream) - 1.0f) / CLIMB_NOISE_DIVISOR;
        climb = flat ? climb : next_climb;
        height = flat ? height : height + climb;
        whole stretch = SHORTEST_GRASS + to_whole(GRASS_LENGTHS * uniform(stream));
        until_flat = (flat ? stretch : until_flat) - 1;

        float heights[LANES];
        store_lanes(point < TERRAIN_POINTS ? height : (real)ABYSS, heights);
        for (int lane = 0; lane < LANES; lane++)
            if (wanted[lane]) terrain->height[lane][point] = heights[lane];
    }
}

#else
#define PIT_DEPTH 4
#define STAIR_WIDTH 4

// One lane's course, as far as it is laid. Lanes differ too much to be laid together.
typedef struct {
    __global Terrain *terrain;
    __global const Design *design;
    int lane, points, boxes;
    float height, climb;
} Course;

INLINE void add_point(Course *course, float height) {
    if (course->points < TERRAIN_POINTS)
        course->terrain->height[course->lane][course->points++] = course->height = height;
}

INLINE void store_box(Course *course, float left, float bottom, float right, float top) {
    __global Box *box = &course->terrain->boxes[course->boxes++];
    ((__global float *)&box->left)[course->lane] = left;
    ((__global float *)&box->bottom)[course->lane] = bottom;
    ((__global float *)&box->right)[course->lane] = right;
    ((__global float *)&box->top)[course->lane] = top;
}

// `ahead` and `above` place its top left corner, from the next point at the present height.
INLINE void add_box(Course *course, int ahead, int above, int width, int depth) {
    int first = course->points + ahead;
    float top = course->height + above * TERRAIN_STEP;
    store_box(course, first * TERRAIN_STEP, top - depth * TERRAIN_STEP,
              (first + width) * TERRAIN_STEP, top);
}

INLINE void add_stump(Course *course, int size) {
    add_box(course, 0, size, size, size);
    for (int i = 0; i < size; i++) add_point(course, course->height);
}

// The edges down and up again are slanted, and lie inside the two walls.
INLINE void add_pit(Course *course, int width) {
    float rim = course->height;
    add_box(course, 0, 0, 1, PIT_DEPTH);
    add_box(course, width + 1, 0, 1, PIT_DEPTH);
    add_point(course, rim);
    for (int i = 0; i <= width; i++) add_point(course, rim - PIT_DEPTH * TERRAIN_STEP);
    add_point(course, rim);
}

// A ramp runs through the steps. Upwards, it buries all but a corner of each.
INLINE void add_stairs(Course *course, int steps, int direction) {
    float first = course->height;
    for (int step = 0; step < steps; step++)
        add_box(course, step * STAIR_WIDTH, step * direction, STAIR_WIDTH, 1);
    add_point(course, first);
    for (int i = 1; i < steps * STAIR_WIDTH; i++)
        add_point(course, first + (i * direction - 1) * (TERRAIN_STEP / STAIR_WIDTH));
}

// Each kind has two sizes, and two directions that only stairs use.
enum { STUMP, PIT, STAIRS, OBSTACLE_KINDS };
#define OBSTACLE_CHOICES (4 * OBSTACLE_KINDS)

INLINE float fraction_of(float x) { return x - floor(x); }

// The design may leave it out. The draw's later digits decide that.
INLINE bool add_obstacle(Course *course, float draw) {
    int choice = (int)(OBSTACLE_CHOICES * draw), kind = choice / 4, extra = choice & 1;
    float chance = course->design->obstacle_chances[kind];
    if (fraction_of(OBSTACLE_CHOICES * draw) >= chance) return false;
    if (kind == STUMP) add_stump(course, 1 + extra);
    else if (kind == PIT) add_pit(course, 2 + extra);
    else add_stairs(course, 3 + extra, choice & 2 ? 1 : -1);
    return true;
}

// `draws` has a number for each point, LANES apart.
INLINE void add_grass(Course *course, float length_draw, const float *draws) {
    int length = SHORTEST_GRASS + (int)(GRASS_LENGTHS * length_draw);
    add_point(course, course->height);
    for (int i = 1; i < length && course->points < TERRAIN_POINTS; i++) {
        float noise = course->design->roughness * (2.0f * draws[course->points * LANES] - 1.0f);
        course->climb = CLIMB_DAMPING * course->climb
                        + CLIMB_PULL * sign(TERRAIN_LEVEL - course->height)
                        + noise / CLIMB_NOISE_DIVISOR;
        add_point(course, course->height + course->climb);
    }
}

// After the level start, obstacles and grass take turns.
OUTLINED void generate_terrain(__global Terrain *terrain, __global const Design *design,
                               const mask *chosen, Stream *stream) {
    int wanted[LANES];
    store_lanes(*chosen, wanted);
    float draws[TERRAIN_POINTS][LANES];
    for (int point = 0; point < TERRAIN_POINTS; point++) store_lanes(uniform(stream), draws[point]);

    for (int lane = 0; lane < LANES; lane++) {
        if (!wanted[lane]) continue;
        Course course = {terrain, design, lane, 0, 0, TERRAIN_LEVEL, 0.0f};
        while (course.points < START_PAD_POINTS) add_point(&course, TERRAIN_LEVEL);
        while (course.points < TERRAIN_POINTS) {
            float draw = draws[course.points][lane];
            bool is_added = add_obstacle(&course, draw);
            if (course.points == TERRAIN_POINTS) break;
            draw = is_added ? draws[course.points][lane] : fraction_of(4096.0f * draw);
            add_grass(&course, draw, &draws[0][lane]);
        }

        for (int point = TERRAIN_POINTS; point < TERRAIN_STORED; point++)
            terrain->height[lane][point] = ABYSS;
        while (course.boxes < BOXES_STORED) store_box(&course, FAR_AWAY, ABYSS, FAR_AWAY, ABYSS);
    }
}
#endif
