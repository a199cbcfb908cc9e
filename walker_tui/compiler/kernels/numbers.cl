// The numbers of a compiled env. They are as wide as Python's where the device has doubles, so that
// a comparison such as `time >= 10.0` flips in the same step. Elsewhere they have 32 bits.

#if defined(cl_khr_fp64) && !defined(WITHOUT_DOUBLES)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLES 1
typedef WIDE(double) precise;
typedef WIDE(long) integer;
#define to_precise WIDE(convert_double)
#define to_integer WIDE(convert_long)
#define F(literal) ((precise)(literal))
#define I(literal) ((integer)(literal##L))
#else
#define HAS_DOUBLES 0
typedef real precise;
typedef whole integer;
#define to_precise to_real
#define to_integer to_whole
#define F(literal) ((precise)(literal##f))
#define I(literal) ((integer)(int)(literal))
#endif

typedef integer truth;
#define YES ((truth)EVERY_LANE)
#define NO ((truth)0)

// A lane that has not finished by then is reported, so that a kernel always ends.
#define WHILE_ANY(running) for (int pass = 0; pass < MOST_PASSES && any_lane(running); pass++)

INLINE precise as_float32(precise x) { return to_precise(to_real(x)); }

// Python rounds a quotient down, and gives a remainder the divisor's sign. A lane whose result
// is not used may divide by anything, which must not trap.
INLINE integer whole_remainder(integer a, integer b) {
    b = (b == 0) | (b == -1) ? I(1) : b;
    integer rest = a % b;
    return (rest != 0) & ((rest ^ b) < 0) ? rest + b : rest;
}

INLINE integer whole_quotient(integer a, integer b) {
    return b == -1 ? -a : (a - whole_remainder(a, b)) / ((b == 0) | (b == -1) ? I(1) : b);
}

INLINE precise floor_remainder(precise a, precise b) {
    precise rest = fmod(a, b);
    return (rest != 0) & ((rest < 0) != (b < 0)) ? rest + b : rest;
}

INLINE precise floor_quotient(precise a, precise b) {
    return rint((a - floor_remainder(a, b)) / b);
}

// Into the range from `low` to `low + span`, whose size is a power of two.
INLINE integer wrapped(integer x, integer low, integer span) { return ((x - low) & span) + low; }

INLINE integer floor_up_to(precise x, integer last) { return max(min(to_integer(x), last), I(0)); }

// The twin of `uniform_at` in prelude/distributions.py.
OUTLINED precise uniform_at(integer key, integer count) {
    bits position = as_bits(to_whole(count)) * STREAM_STRIDE;
    bits high = scramble(scramble(position) ^ as_bits(to_whole(key)));
#if HAS_DOUBLES
    return (to_precise(high) + (to_precise(scramble(high + position) >> 12) + 0.5) * 0x1p-20)
           * 0x1p-32;
#else
    return (to_real(high >> 9) + 0.5f) * 0x1p-23f;
#endif
}

// In memory, a number has a form that does not depend on the device: a float is the sum of three
// float32s, and an int is two words.

INLINE precise joined_float(real a, real b, real c) {
    return to_precise(a) + (to_precise(b) + to_precise(c));
}

INLINE void split_float(precise x, real *pieces) {
    UNROLL for (int i = 0; i < 3; i++) {
        pieces[i] = to_real(x);
        x = isfinite(to_precise(pieces[i])) ? x - to_precise(pieces[i]) : F(0.0);
    }
}

#if HAS_DOUBLES
INLINE integer joined_integer(bits low, bits high) { return to_integer(low) | to_integer(high) << 32; }
INLINE bits high_word(integer x) { return as_bits(to_whole(x >> 32)); }
#else
INLINE integer joined_integer(bits low, bits high) { return as_whole(low); }
INLINE bits high_word(integer x) { return as_bits(x >> 31); }
#endif

// Tables. An index outside one gives its nearest end.

INLINE bits word_at(__global const uint *table, int size, int stride, integer index) {
    int places[LANES];
    uint words[LANES];
    store_lanes(to_whole(max(min(index, (integer)(size - 1)), I(0))) * stride, places);
    for (int lane = 0; lane < LANES; lane++) words[lane] = table[places[lane]];
    return load_lanes(words);
}

OUTLINED integer integer_at(__global const uint *table, int size, integer index) {
    return to_integer(as_whole(word_at(table, size, 1, index)));
}

OUTLINED precise float_at(__global const uint *table, int size, integer index) {
    return to_precise(as_real(word_at(table, size, 1, index)));
}

OUTLINED precise precise_at(__global const uint *table, int size, integer index) {
    return joined_float(as_real(word_at(table, size, 3, index)),
                        as_real(word_at(table + 1, size, 3, index)),
                        as_real(word_at(table + 2, size, 3, index)));
}

// The arguments of `compiled_reset` and `compiled_step`. C has no arrays of length zero.

typedef struct {
    precise floats[FLOAT_SLOTS + 1];
    integer integers[INTEGER_SLOTS + 1];
} Slots;

typedef struct {
    precise action[ACTION_WIDTH];
    integer key;  // of the episode's random numbers
    truth started;  // false in an env's first reset
} Inputs;

typedef struct {
    precise seen[SEEN], reward, info[INFO_NUMBERS];
    truth legal[OPTIONS + 1], terminated, truncated;
    integer fault;  // 0, or the code of what the kernel could not follow
} Results;

// Python rounds after each operation.
#pragma OPENCL FP_CONTRACT OFF
