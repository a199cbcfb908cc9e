// Counter-based random numbers. A draw depends only on what it is for, so there is no
// generator to save, and the lane width does not change the numbers.

enum { RESET_STREAM = 1, ACTION_STREAM };

typedef struct {
    bits position, key;
} Stream;

// MurmurHash3's finaliser: each input bit flips half of the output bits.
INLINE bits scramble(bits x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bu;
    x = (x ^ (x >> 13)) * 0xc2b2ae35u;
    return x ^ (x >> 16);
}

// One stream for each env of a block, for its `occasion`: an episode or a rollout.
INLINE Stream open_stream(uint seed, uint purpose, int block, whole occasion) {
    bits root = scramble(scramble((bits)seed) + purpose);
    return (Stream){scramble(root ^ as_bits(env_numbers(block))),
                    scramble(scramble(root) + as_bits(occasion))};
}

#define STREAM_STRIDE 0x9e3779b9u

INLINE void skip_draws(Stream *stream, uint draws) { stream->position += draws * STREAM_STRIDE; }

// Strictly between 0 and 1.
INLINE real uniform(Stream *stream) {
    skip_draws(stream, 1);
    bits drawn = scramble(scramble(stream->position) ^ stream->key);
    return (to_real(as_whole(drawn >> 9)) + 0.5f) * 0x1p-23f;
}

// Two independent standard normal numbers (Box-Muller).
INLINE Vec normal_pair(Stream *stream) {
    real radius = native_sqrt(larger(-2.0f * log(uniform(stream)), 0.0f));
    return scaled(rotation(2.0f * M_PI_F * uniform(stream)), radius);
}
