// Boxes, which stand on and in the ground: finding them, and their geometry.

typedef struct {
    real left, bottom, right, top;
} Box;

#define BOX_NUMBERS 4

// Reads `count` boxes from the first that ends after `x`, and returns that one's number.
INLINE whole read_boxes(__global const Box *course, real x, int count, Box *boxes) {
    whole first = 0;
    for (int box = 0; box < BOXES_STORED - count; box++)
        first += course[box].right < x ? (whole)1 : (whole)0;
    int firsts[LANES];
    store_lanes(first, firsts);
    for (int lane = 0; lane < LANES; lane++) {
        __global const float *numbers = (__global const float *)&course[firsts[lane]];
        UNROLL for (int i = 0; i < count * BOX_NUMBERS; i++)
            ((float *)boxes)[i * LANES + lane] = numbers[i * LANES + lane];
    }
    return first;
}

// For a ray that points forwards and down. It is infinite if the ray misses.
INLINE real distance_to_box(Box box, Vec origin, Vec direction) {
    Vec inverse = vec(1.0f / larger(direction.x, 1e-9f), 1.0f / direction.y);
    real entry = larger((box.left - origin.x) * inverse.x, (box.top - origin.y) * inverse.y);
    real exit = smaller((box.right - origin.x) * inverse.x, (box.bottom - origin.y) * inverse.y);
    return where((entry >= 0.0f) & (entry <= exit), entry, INFINITY);
}

typedef struct {
    Vec centre, rot;
    Vec extent;  // half of its width and of its height
} Rectangle;

INLINE Rectangle rectangle_of(Box box) {
    return (Rectangle){scaled(vec(box.left + box.right, box.bottom + box.top), 0.5f),
                       vec(1.0f, 0.0f),
                       scaled(vec(box.right - box.left, box.top - box.bottom), 0.5f)};
}

INLINE Rectangle rectangle_where(mask chosen, Rectangle yes, Rectangle no) {
    return (Rectangle){vec_where(chosen, yes.centre, no.centre),
                       vec_where(chosen, yes.rot, no.rot),
                       vec_where(chosen, yes.extent, no.extent)};
}

INLINE real reach_along(Rectangle shape, Vec direction) {
    Vec own = unrotated(shape.rot, direction);
    return shape.extent.x * absolute(own.x) + shape.extent.y * absolute(own.y);
}

// How far all of `other` lies beyond `shape`, along each of `shape`'s axes.
INLINE Vec separations(Rectangle shape, Rectangle other) {
    Vec offset = unrotated(shape.rot, minus(other.centre, shape.centre));
    return vec(absolute(offset.x) - shape.extent.x - reach_along(other, shape.rot),
               absolute(offset.y) - shape.extent.y - reach_along(other, left_of(shape.rot)));
}

INLINE real separation(Rectangle shape, Rectangle other) {
    Vec both = separations(shape, other);
    return larger(both.x, both.y);
}

INLINE real gap_between(Rectangle a, Rectangle b) {
    return larger(separation(a, b), separation(b, a));
}

typedef struct {
    Vec middle, normal;
    real half_length;
} Face;

// Of the two faces across one axis, the one on `direction`'s side.
INLINE Face face_towards(Rectangle shape, Vec direction, mask across_x) {
    Vec axis = vec_where(across_x, shape.rot, left_of(shape.rot));
    Vec normal = scaled(axis, sign_of(vec_dot(axis, direction)));
    real depth = where(across_x, shape.extent.x, shape.extent.y);
    return (Face){plus(shape.centre, scaled(normal, depth)), normal,
                  where(across_x, shape.extent.y, shape.extent.x)};
}

// The contact manifold of two rectangles, as Box2D finds it. The reference face is the one that
// separates them best, and the other shape's incident face is clipped to its length.
typedef struct {
    mask touching[2];
    Vec on_limb[2];
    real gap[2];
    Vec normal;  // out of the box
} Manifold;

INLINE Manifold manifold_of(Rectangle box, Rectangle limb) {
    real box_gap = separation(box, limb), limb_gap = separation(limb, box);
    // Box2D's bias, against flickering.
    mask limb_is_reference = limb_gap > 0.98f * box_gap + 0.001f;
    Rectangle reference = rectangle_where(limb_is_reference, limb, box);
    Rectangle incident = rectangle_where(limb_is_reference, box, limb);
    Vec gaps = separations(reference, incident);
    Face base = face_towards(reference, minus(incident.centre, reference.centre), gaps.x > gaps.y);
    Vec back = scaled(base.normal, -1.0f), own_back = unrotated(incident.rot, back);
    Face rest = face_towards(incident, back, absolute(own_back.x) > absolute(own_back.y));

    // Places are measured along the incident face, `rest`, from its middle.
    Vec along = left_of(rest.normal), tangent = left_of(base.normal);
    real stretch = 1.0f / vec_dot(along, tangent);
    real centre = vec_dot(tangent, minus(base.middle, rest.middle)) * stretch;
    real spread = (base.half_length + SKIN) * absolute(stretch);
    real ends[2] = {larger(centre - spread, -rest.half_length),
                    smaller(centre + spread, rest.half_length)};
    mask is_near = (larger(box_gap, limb_gap) <= SKIN) & (ends[0] <= ends[1]);

    Manifold manifold;
    manifold.normal = vec_where(limb_is_reference, back, base.normal);
    UNROLL for (int end = 0; end < 2; end++) {
        Vec point = plus(rest.middle, scaled(along, ends[end]));
        real gap = manifold.gap[end] = vec_dot(base.normal, minus(point, base.middle));
        manifold.touching[end] = is_near & (gap <= SKIN);
        manifold.on_limb[end] = vec_where(limb_is_reference, plus(point, scaled(back, gap)), point);
    }
    return manifold;
}
