// Comes before episodes.cl. An episode then depends on its number alone, and not on its env's
// place, so that two envs with the same seed play alike.
#define open_stream(seed, purpose, block, episode) stream_of_episode(episode)

INLINE Stream stream_of_episode(whole episode) {
    bits position = scramble(as_bits(episode));
    return (Stream){position, scramble(position + RESET_STREAM)};
}
