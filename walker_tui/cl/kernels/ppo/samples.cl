// One step of one block of envs. A rollout is [step][block] of these.

// Mirrored by `sample_dtype` in samples.py.
typedef struct {
    real observation[OBSERVATIONS];  // normalised
    real action[ACTION_WIDTH];  // as sampled, before any clipping
#if MASK_WORDS
    bits forbidden[MASK_WORDS];  // a bit for each choice that was not legal
#endif
    real log_prob, value, reward;
    real carries_on;  // 1 if the env's next sample is in the same episode, else 0
    real tail_value;  // the value of the state that a time-out or the rollout's end cut off
    real weight;  // 1, or 0 in lanes past the last env
    real advantage;
} Samples;
