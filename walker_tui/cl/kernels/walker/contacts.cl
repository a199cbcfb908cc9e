// Where a part meets the ground: its corners on terrain edges, and terrain points on its sides.
//
// The solvers see only a Contact, whose normal may point any way. Another kind of ground,
// such as a box, needs only to supply gaps and contacts here.

#define PATCH_POINTS 5
#define CORNERS 4
#define PEAKS (PATCH_POINTS - 2)  // the terrain points near enough to touch a limb's side
#define FEATURES (CORNERS + PEAKS)
#define FRICTION 0.70710678f

// The stretch of ground under one limb.
typedef struct {
    whole first_edge;
    real first_x;
    real height[PATCH_POINTS];
} Patch;

typedef struct {
    mask touching;
    Vec anchor;  // on the limb, in its own frame
    Vec normal;  // out of the ground
    real level;  // the ground's position along the normal
} Contact;

// The contacts that at least one lane has, so that the solvers skip the rest.
typedef struct {
    int count;
    int limb[JOINTS * FEATURES];
    Contact at[JOINTS * FEATURES];
} Contacts;

INLINE void read_patch(__global const Terrain *terrain, real x, Patch *patch) {
    patch->first_edge = read_heights(terrain, x - 1.5f * TERRAIN_STEP, PATCH_POINTS, patch->height);
    patch->first_x = to_real(patch->first_edge) * TERRAIN_STEP;
}

INLINE real highest(const real *heights, int count) {
    real top = heights[0];
    UNROLL for (int point = 1; point < count; point++) top = larger(top, heights[point]);
    return top;
}

INLINE mask may_touch(const Patch *patch, Pose pose, Vec turn, int limb) {
    real reach = LIMB_HALF * absolute(turn.x) + half_width_of(limb) * absolute(turn.y);
    return pose.centre.y - reach < highest(patch->height, PATCH_POINTS) + 2.0f * SKIN;
}

INLINE Vec corner_of(int limb, int corner) {
    return vec(corner & 1 ? half_width_of(limb) : -half_width_of(limb),
               corner & 2 ? LIMB_HALF : -LIMB_HALF);
}

typedef struct {
    real gap;
    Vec normal;
    whole edge;
} Below;

INLINE Below ground_below(const Patch *patch, Vec point) {
    real along = (point.x - patch->first_x) * (1.0f / TERRAIN_STEP);
    real left = patch->height[0], right = patch->height[1], edge = 0.0f;
    UNROLL for (int next = 1; next < PATCH_POINTS - 1; next++) {
        mask reached = along >= (float)next;
        left = reached ? patch->height[next] : left;
        right = reached ? patch->height[next + 1] : right;
        edge = reached ? (real)next : edge;
    }
    real slope = (right - left) * (1.0f / TERRAIN_STEP);
    real upright = 1.0f / native_sqrt(1.0f + slope * slope);
    real above = point.y - left - (right - left) * (along - edge);
    return (Below){above * upright, vec(-slope * upright, upright),
                   patch->first_edge + to_whole(edge)};
}

INLINE Vec peak_of(const Patch *patch, int peak) {
    return vec(patch->first_x + (peak + 1) * TERRAIN_STEP, patch->height[peak + 1]);
}

// How far a point in a limb's frame lies beyond the limb's long sides (x) and its ends (y).
INLINE Vec beyond_limb(int limb, Vec point) {
    return vec(absolute(point.x) - half_width_of(limb), absolute(point.y) - LIMB_HALF);
}

OUTLINED void measure_gaps(const Patch *patch, const Pose *pose, int limb, real *gaps) {
    Vec turn = rotation(pose->angle);
    UNROLL for (int corner = 0; corner < CORNERS; corner++) {
        Vec point = plus(pose->centre, rotated(turn, corner_of(limb, corner)));
        gaps[corner] = ground_below(patch, point).gap;
    }
    UNROLL for (int peak = 0; peak < PEAKS; peak++) {
        Vec beyond = beyond_limb(limb, unrotated(turn, minus(peak_of(patch, peak), pose->centre)));
        gaps[CORNERS + peak] = larger(beyond.x, beyond.y);
    }
}

// Box2D counts both of a point's edges as touched while the face that looks down most is
// within the skin straight above it, even though the corner beside it bears the load.
INLINE mask under_lowest_face(int limb, Vec point, Vec beyond, Vec turn) {
    Vec up = unrotated(turn, vec(0.0f, 1.0f));
    mask lying = absolute(up.x) > absolute(up.y);
    real rise = lying ? beyond.x / absolute(up.x) : beyond.y / absolute(up.y);
    Vec met = beyond_limb(limb, plus(point, scaled(up, rise)));
    return (rise <= SKIN) & (larger(met.x, met.y) <= 1e-5f);
}

INLINE whole edge_bit(mask touching, whole edge) {
    return touching ? (whole)1 << (edge & 15) : (whole)0;
}

INLINE void add_contact(Contacts *contacts, int limb, Contact contact) {
    if (!any_lane(contact.touching)) return;
    contacts->limb[contacts->count] = limb;
    contacts->at[contacts->count++] = contact;
}

// Adds a limb's contacts in the chosen lanes, and sets a bit for each edge that it touches.
OUTLINED void find_contacts(const Patch *patch, const Pose *pose, int limb, const mask *chosen,
                            Contacts *contacts, whole *edges) {
    Vec turn = rotation(pose->angle);
    *edges = 0;
    if (!any_lane(*chosen & may_touch(patch, *pose, turn, limb))) return;

    for (int corner = 0; corner < CORNERS; corner++) {
        Vec anchor = corner_of(limb, corner);
        Vec point = plus(pose->centre, rotated(turn, anchor));
        Below below = ground_below(patch, point);
        mask touching = *chosen & (below.gap <= SKIN);
        *edges |= edge_bit(touching, below.edge);
        add_contact(contacts, limb,
                    (Contact){touching, anchor, below.normal,
                              inner(below.normal, point) - below.gap});
    }

    for (int peak = 0; peak < PEAKS; peak++) {
        Vec point = peak_of(patch, peak);
        Vec own = unrotated(turn, minus(point, pose->centre));
        Vec beyond = beyond_limb(limb, own);
        real gap = larger(beyond.x, beyond.y);
        mask touching = *chosen & (gap <= SKIN) & (smaller(beyond.x, beyond.y) <= 0.0f);
        mask brushing = touching | (*chosen & under_lowest_face(limb, own, beyond, turn));
        *edges |= edge_bit(brushing, patch->first_edge + peak)
                  | edge_bit(brushing, patch->first_edge + peak + 1);
        Vec inward = vec_where(beyond.x > beyond.y, vec(-sign_of(own.x), 0.0f),
                               vec(0.0f, -sign_of(own.y)));
        Vec normal = rotated(turn, inward);
        add_contact(contacts, limb,
                    (Contact){touching, plus(own, scaled(inward, gap)), normal,
                              inner(normal, point)});
    }
}

// From the limb's centre to where a contact pushes: midway between the two surfaces.
INLINE Vec contact_arm(const Contact *contact, Pose pose, Vec turn) {
    Vec arm = rotated(turn, contact->anchor);
    real gap = inner(contact->normal, plus(pose.centre, arm)) - contact->level;
    return minus(arm, scaled(contact->normal, 0.5f * gap));
}

// Gymnasium raises a foot's flag when the shin meets any edge and lowers it when the shin
// leaves any edge, even while it stands on the next one. Policies come to rely on that.
// Box2D reports its oldest pair last, and walking forwards that is the edge being left.
typedef struct {
    whole edges[LEGS];  // a bit for each edge touched
    real flag[LEGS];
} Feet;

INLINE void update_foot(Feet *feet, int limb, mask chosen, whole edges) {
    if (!is_shin(limb)) return;
    int leg = limb == RIGHT_SHIN;
    whole before = feet->edges[leg], now = chosen ? edges : before;
    real flag = (now & ~before) != 0 ? (real)1.0f : feet->flag[leg];
    feet->flag[leg] = (before & ~now) != 0 ? (real)0.0f : flag;
    feet->edges[leg] = now;
}
