// A lane is one env or one sample. A work-item holds LANES of them in a vector, and
// branches become masks. With LANES = 1 the same source is plain scalar code.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#if LANES == 1
#define WIDE(name) name
#define load_lanes(from) (*(from))
#define store_lanes(value, to) (*(to) = (value))
#define any_lane(chosen) ((chosen) != 0)
#define EVERY_LANE 1
#else
#define WIDE(name) JOIN(name, LANES)
#define load_lanes(from) WIDE(vload)(0, from)
#define store_lanes(value, to) WIDE(vstore)(value, 0, to)
#define any_lane(chosen) any(chosen)
#define EVERY_LANE (-1)
#endif

typedef WIDE(float) real;
typedef WIDE(int) whole;
typedef WIDE(uint) bits;
typedef WIDE(int) mask;

#define to_real WIDE(convert_float)
#define to_whole WIDE(convert_int)
#define as_real WIDE(as_float)
#define as_whole WIDE(as_int)
#define as_bits WIDE(as_uint)

// Without the hint, Intel's compiler spends a minute vectorising across work-items as well.
#define KERNEL __kernel __attribute__((vec_type_hint(HINT)))
#define INLINE static inline __attribute__((always_inline))
#define OUTLINED static __attribute__((noinline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

__constant int LANE_NUMBERS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE whole env_numbers(int block) { return block * LANES + load_lanes(LANE_NUMBERS); }

INLINE __global real *vectors_at(__global float *numbers) { return (__global real *)numbers; }

// One instruction each, where the built-ins pay for their NaN rules. A NaN in `x` stays NaN.
INLINE real larger(real x, real floor) { return x < floor ? floor : x; }
INLINE real smaller(real x, real ceiling) { return x > ceiling ? ceiling : x; }
INLINE real bounded(real x, real low, real high) { return smaller(larger(x, low), high); }
INLINE real absolute(real x) { return as_real(as_whole(x) & 0x7fffffff); }
INLINE real where(mask chosen, real yes, real no) { return chosen ? yes : no; }
INLINE real sign_of(real x) { return x < 0.0f ? (real)-1.0f : (real)1.0f; }

INLINE float sum_lanes(real x) {
#if LANES == 16
    float8 eight = x.lo + x.hi;
#elif LANES == 8
    float8 eight = x;
#endif
#if LANES >= 8
    float4 four = eight.lo + eight.hi;
#elif LANES == 4
    float4 four = x;
#endif
#if LANES >= 4
    float2 two = four.lo + four.hi;
    return two.x + two.y;
#else
    return x;
#endif
}

INLINE uint or_lanes(bits x) {
#if LANES == 16
    uint8 eight = x.lo | x.hi;
#elif LANES == 8
    uint8 eight = x;
#endif
#if LANES >= 8
    uint4 four = eight.lo | eight.hi;
#elif LANES == 4
    uint4 four = x;
#endif
#if LANES >= 4
    four |= four.zwxy;
    return (four | four.yxwz).x;
#else
    return x;
#endif
}

#if LANES > 1
#define evens_of(a, b) (real)((a).even, (b).even)
#define odds_of(a, b) (real)((a).odd, (b).odd)
#endif

// Lane i of the result is the sum of vectors[i]'s lanes. It spoils `vectors`.
INLINE real sum_each(real vectors[LANES]) {
#if LANES > 1
    UNROLL for (int left = LANES / 2; left > 0; left /= 2)
        UNROLL for (int i = 0; i < LANES / 2; i++)
            if (i < left)
                vectors[i] = evens_of(vectors[2 * i], vectors[2 * i + 1])
                             + odds_of(vectors[2 * i], vectors[2 * i + 1]);
#endif
    return vectors[0];
}

// Transposes LANES by LANES numbers. Each pass moves one bit of the column's number to the row's.
INLINE void transpose_lanes(real rows[LANES]) {
#if LANES > 1
    real passed[LANES];
    UNROLL for (int bit = 1; bit < LANES; bit *= 2) {
        UNROLL for (int i = 0; i < LANES / 2; i++) {
            passed[i] = evens_of(rows[2 * i], rows[2 * i + 1]);
            passed[i + LANES / 2] = odds_of(rows[2 * i], rows[2 * i + 1]);
        }
        UNROLL for (int i = 0; i < LANES; i++) rows[i] = passed[i];
    }
#endif
}

INLINE void transpose_block(__global const float *from, int from_step, __global float *to,
                            int to_step) {
    real rows[LANES];
    UNROLL for (int i = 0; i < LANES; i++) rows[i] = load_lanes(from + i * from_step);
    transpose_lanes(rows);
    UNROLL for (int i = 0; i < LANES; i++) store_lanes(rows[i], to + i * to_step);
}
