// Finds the contacts and the joint limits that are in force, as MuJoCo's soft constraints.
//
// A constraint is a row J with a reference acceleration and a weight D. It pushes with the force
// D * max(reference - J q'', 0). With r as its violation and d(r) as its impedance,
//
//   reference = -damping * J q' + stiffness * d * r,    D = weight * d / (1 - d).

// Each ends with a blank row, because C has no empty arrays.
__constant FloorPair FLOOR_PAIR[FLOOR_PAIRS + 1] = {FLOOR_PAIR_VALUES};
__constant LimbPair LIMB_PAIR[LIMB_PAIRS + 1] = {LIMB_PAIR_VALUES};

typedef struct {
    real weight, reference;  // the weight is 0 in lanes where it is not in force
} Row;

typedef struct {
    Row row;
    real side;    // 1 at the lower limit, and -1 at the upper
    real active;  // its weight if it pushes, and else 0
} Limit;

typedef struct {
    int pair;
    Vec point, normal;  // the floor's normal is not stored
    Row row;            // along the normal
    real tangent_reference;
    real normal_normal, normal_tangent, tangent_tangent;  // the sum of D J'J over its active rows
} Contact;

// The lists hold the contacts that any lane has.
typedef struct {
    Limit limits[DOFS];
    int floor_count, limb_count;
    Contact on_floor[FLOOR_PAIRS + 1], between_limbs[LIMB_PAIRS + 1];
} Constraints;

INLINE real impedance(Softness softness, real violation) {
    real x = bounded(violation * softness.per_width, 0.0f, 1.0f);
    float low = softness.midpoint, high = 1.0f - low;
    real share = where(x < low, x * (1.0f / low), (1.0f - x) * (1.0f / high));
    real curve = softness.power == 2.0f ? share * share : native_powr(share, (real)softness.power);
    real y = where(x < low, low * curve, 1.0f - high * curve);
    return softness.first_impedance + y * (softness.last_impedance - softness.first_impedance);
}

INLINE Row soft_row(Softness softness, real distance, real speed) {
    real violation = softness.margin - distance, d = impedance(softness, violation);
    return (Row){where(violation > 0.0f, softness.weight * d / (1.0f - d), 0.0f),
                 softness.stiffness * d * violation - softness.damping * speed};
}

INLINE void find_limits(const real *position, const real *velocity, Limit *limits) {
    FOR_LINKS(i) {
        if (!LINK[i].is_limited) continue;
        real above = position[i] - LINK[i].lower, below = LINK[i].upper - position[i];
        real side = sign_of(below - above);
        limits[i].row = soft_row(LINK[i].softness, smaller(above, below), side * velocity[i]);
        limits[i].side = side;
        limits[i].active = 0.0f;
    }
}

// `speed` is along the normal, and then along the tangent.
INLINE void begin_contact(Contact *contact, int pair, Softness softness, real distance, Vec speed) {
    contact->pair = pair;
    contact->row = soft_row(softness, distance, speed.x);
    contact->tangent_reference = -softness.damping * speed.y;
    contact->normal_normal = contact->normal_tangent = 0.0f;
}

INLINE Vec normal_first(Vec on_floor) { return vec(on_floor.y, on_floor.x); }

INLINE void find_floor_contacts(const Frame *frames, Constraints *constraints) {
    int count = 0;
    NO_UNROLL for (int p = 0; p < FLOOR_PAIRS; p++) {
        __constant FloorPair *pair = &FLOOR_PAIR[p];
        const Frame *frame = &frames[pair->link];
        Vec centre = world_point(frame, pair->x, pair->y);
        real distance = centre.y - pair->radius;
        if (!any_lane(distance < pair->softness.margin)) continue;
        Contact *contact = &constraints->on_floor[count++];
        contact->point = vec(centre.x, 0.5f * distance);  // midway between the two surfaces
        Vec speed = normal_first(motion_at(frame->velocity, contact->point));
        begin_contact(contact, p, pair->softness, distance, speed);
    }
    constraints->floor_count = count;
}

// Of the second limb against the first, along the contact's normal and its tangent.
INLINE Vec relative_motion(const Contact *contact, Spatial first, Spatial second) {
    Vec relative = minus(motion_at(second, contact->point), motion_at(first, contact->point));
    return unrotated(contact->normal, relative);
}

INLINE void find_limb_contacts(const Frame *frames, Constraints *constraints) {
    int count = 0;
    NO_UNROLL for (int p = 0; p < LIMB_PAIRS; p++) {
        __constant LimbPair *pair = &LIMB_PAIR[p];
        const Capsule a = pair->first, b = pair->second;
        const Frame *frame_a = &frames[a.link], *frame_b = &frames[b.link];
        Vec centre_a = world_point(frame_a, a.x, a.y);
        Vec apart = minus(world_point(frame_b, b.x, b.y), centre_a);
        float radii = a.radius + b.radius;
        float reach = a.half_length + b.half_length + radii + pair->softness.margin;
        if (!any_lane(vec_dot(apart, apart) < reach * reach)) continue;

        // The nearest points of the two axes lie at s along a's and at t along b's.
        Vec axis_a = rotated(frame_a->turn, vec(a.axis_x, a.axis_y));
        Vec axis_b = rotated(frame_b->turn, vec(b.axis_x, b.axis_y));
        real cosine = vec_dot(axis_a, axis_b), sine = vec_cross(axis_a, axis_b);
        real on_a = vec_dot(apart, axis_a), on_b = vec_dot(apart, axis_b);
        real s = (on_a - cosine * on_b) / larger(sine * sine, 1e-12f);
        s = bounded(s, -a.half_length, a.half_length);
        real t = bounded(cosine * s - on_b, -b.half_length, b.half_length);
        s = bounded(on_a + cosine * t, -a.half_length, a.half_length);
        Vec between = plus(apart, minus(scaled(axis_b, t), scaled(axis_a, s)));
        real length = sqrt(vec_dot(between, between)), distance = length - radii;
        if (!any_lane(distance < pair->softness.margin)) continue;

        // Where the axes cross, MuJoCo's normal leaves the plane, and so it parts nothing.
        Contact *contact = &constraints->between_limbs[count++];
        contact->normal = scaled(between, where(length > 1e-5f, 1.0f / length, 0.0f));
        Vec nearest = plus(centre_a, scaled(axis_a, s));
        contact->point = plus(nearest, scaled(contact->normal, a.radius + 0.5f * distance));
        Vec speed = relative_motion(contact, frame_a->velocity, frame_b->velocity);
        begin_contact(contact, p, pair->softness, distance, speed);
    }
    constraints->limb_count = count;
}
