// Vectors in the plane, one to a lane.

typedef struct {
    real x, y;
} Vec;

INLINE Vec vec(real x, real y) { return (Vec){x, y}; }
INLINE Vec plus(Vec a, Vec b) { return vec(a.x + b.x, a.y + b.y); }
INLINE Vec minus(Vec a, Vec b) { return vec(a.x - b.x, a.y - b.y); }
INLINE Vec scaled(Vec a, real factor) { return vec(a.x * factor, a.y * factor); }
INLINE Vec left_of(Vec a) { return vec(-a.y, a.x); }
INLINE real vec_dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y; }
INLINE real vec_cross(Vec a, Vec b) { return a.x * b.y - a.y * b.x; }

INLINE Vec vec_where(mask chosen, Vec yes, Vec no) {
    return vec(chosen ? yes.x : no.x, chosen ? yes.y : no.y);
}

// (cos, sin) to about 2e-7, by least-squares polynomials over half a turn. The built-ins
// cost as much as the rest of the physics.
INLINE Vec rotation(real angle) {
    whole half_turns = to_whole(angle * M_1_PI_F + 1024.5f) - 1024;
    real x = angle - to_real(half_turns) * M_PI_F, s = x * x, s2 = s * s;
    real cosine = (1.0f - 4.999993030e-1f * s)
                  + s2 * ((4.166394673e-2f - 1.385565226e-3f * s) + s2 * 2.318889590e-5f);
    real sine = x * ((1.0f - 1.666665673e-1f * s)
                     + s2 * ((8.333010237e-3f - 1.980619561e-4f * s) + s2 * 2.599264056e-6f));
    whole flip = half_turns << 31;
    return vec(as_real(as_whole(cosine) ^ flip), as_real(as_whole(sine) ^ flip));
}

INLINE Vec rotated(Vec turn, Vec a) {
    return vec(turn.x * a.x - turn.y * a.y, turn.y * a.x + turn.x * a.y);
}
INLINE Vec unrotated(Vec turn, Vec a) { return vec(vec_dot(turn, a), vec_cross(turn, a)); }
