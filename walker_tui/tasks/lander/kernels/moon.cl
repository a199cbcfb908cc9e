// The moon: random heights, with a level pad in the middle.

#define PIXEL (1.0f / 30.0f)
#define VIEW_WIDTH (600.0f / 30.0f)
#define VIEW_HEIGHT (400.0f / 30.0f)
#define PAD_LEVEL (VIEW_HEIGHT / 4.0f)
#define SMOOTHING 0.33f  // not quite a third, so the pad lies a little below PAD_LEVEL

INLINE void generate_moon(__global Terrain *terrain, mask chosen, Stream *stream) {
    real rough[TERRAIN_STORED + 2];  // with a neighbour beyond each end
    for (int i = 0; i < TERRAIN_STORED + 2; i++) {
        bool is_level = abs(i - 1 - TERRAIN_STORED / 2) <= 2;
        rough[i] = is_level ? (real)PAD_LEVEL : 0.5f * VIEW_HEIGHT * uniform(stream);
    }
    rough[0] = rough[TERRAIN_STORED + 1];  // Gymnasium's index of -1 wraps round

    int wanted[LANES];
    store_lanes(chosen, wanted);
    for (int point = 0; point < TERRAIN_STORED; point++) {
        float heights[LANES];
        store_lanes(SMOOTHING * (rough[point] + rough[point + 1] + rough[point + 2]), heights);
        for (int lane = 0; lane < LANES; lane++)
            if (wanted[lane]) terrain->height[lane][point] = heights[lane];
    }
}
