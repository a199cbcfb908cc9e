// Where a limb meets the ground: its corners on terrain edges, terrain points on its sides, and
// boxes. The solvers see only a Contact, whose normal may point any way.

#define CORNERS 4
#define PEAKS (PATCH_POINTS - 2)  // the terrain points near enough to touch a limb's side
#define PATCH_BOXES (OBSTACLES ? 2 : 0)  // as many as a limb can reach
#define FEATURES (CORNERS + PEAKS + PATCH_BOXES)
#define LIMB_CONTACTS (CORNERS + PEAKS + 2 * PATCH_BOXES)

// The stretch of ground under one limb.
typedef struct {
    whole first_edge;
    real first_x;
    real height[PATCH_POINTS];
#if OBSTACLES
    whole first_box;
    Box boxes[PATCH_BOXES];
#endif
} Patch;

typedef struct {
    mask touching;
    Vec anchor;  // on the limb, in its own frame
    Vec normal;  // out of the ground
    real level;  // the ground's position along the normal
} Contact;

// A limb has as many entries as it needs in its busiest lane, since each costs the solvers.
typedef struct {
    int count;
    int limb[JOINTS * LIMB_CONTACTS];
    Contact at[JOINTS * LIMB_CONTACTS];
} Contacts;

INLINE void read_edges(__global const Terrain *terrain, real x, Patch *patch) {
    real left = x - 0.5f * PEAKS * TERRAIN_STEP;
    patch->first_edge = read_heights(terrain, left, PATCH_POINTS, patch->height);
    patch->first_x = to_real(patch->first_edge) * TERRAIN_STEP;
}

// The ends of a long limb that lies flat may pass the patch, whose outer edges then run on.
INLINE void read_patch(__global const Terrain *terrain, Part limb, real x, Patch *patch) {
    read_edges(terrain, x, patch);
#if OBSTACLES
    real left = x - (limb.half_length + limb.half_width);
    patch->first_box = read_boxes(terrain->boxes, left, PATCH_BOXES, patch->boxes);
#endif
}

INLINE Rectangle limb_shape(Part limb, Pose pose, Vec rot) {
    return (Rectangle){pose.centre, rot, vec(limb.half_width, limb.half_length)};
}

INLINE real highest(const real *heights, int count) {
    real top = heights[0];
    UNROLL for (int point = 1; point < count; point++) top = larger(top, heights[point]);
    return top;
}

INLINE mask may_touch(const Patch *patch, Pose pose, Vec rot, Part limb) {
    real reach = limb.half_length * absolute(rot.x) + limb.half_width * absolute(rot.y);
    mask is_near = pose.centre.y - reach < highest(patch->height, PATCH_POINTS) + 2.0f * SKIN;
#if OBSTACLES
    UNROLL for (int box = 0; box < PATCH_BOXES; box++)
        is_near |= separation(rectangle_of(patch->boxes[box]), limb_shape(limb, pose, rot))
                   < 2.0f * SKIN;
#endif
    return is_near;
}

INLINE Vec corner_of(Part limb, int corner) {
    return vec(corner & 1 ? limb.half_width : -limb.half_width,
               corner & 2 ? limb.half_length : -limb.half_length);
}

typedef struct {
    real gap;
    Vec normal;
    whole edge;
} GroundPoint;

INLINE GroundPoint ground_below(const Patch *patch, Vec point) {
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
#if OBSTACLES
    // An edge so steep lies inside a box, as in a pit's wall, where nothing reaches it.
    above = where(absolute(slope) > 2.0f, -ABYSS, above);
#endif
    return (GroundPoint){above * upright, vec(-slope * upright, upright),
                         patch->first_edge + to_whole(edge)};
}

INLINE Vec peak_of(const Patch *patch, int peak) {
    return vec(patch->first_x + (peak + 1) * TERRAIN_STEP, patch->height[peak + 1]);
}

// How far a point in a limb's frame lies beyond the limb's long sides (x) and its ends (y).
INLINE Vec beyond_limb(Part limb, Vec point) {
    return vec(absolute(point.x) - limb.half_width, absolute(point.y) - limb.half_length);
}

OUTLINED void measure_gaps(const Patch *patch, const Pose *pose, Part limb, real *gaps) {
    Vec rot = rotation(pose->angle);
    UNROLL for (int corner = 0; corner < CORNERS; corner++) {
        Vec point = plus(pose->centre, rotated(rot, corner_of(limb, corner)));
        gaps[corner] = ground_below(patch, point).gap;
    }
    UNROLL for (int peak = 0; peak < PEAKS; peak++) {
        Vec beyond = beyond_limb(limb, unrotated(rot, minus(peak_of(patch, peak), pose->centre)));
        gaps[CORNERS + peak] = larger(beyond.x, beyond.y);
    }
#if OBSTACLES
    UNROLL for (int box = 0; box < PATCH_BOXES; box++)
        gaps[CORNERS + PEAKS + box]
            = gap_between(rectangle_of(patch->boxes[box]), limb_shape(limb, *pose, rot));
#endif
}

// Box2D counts both of a point's edges as touched while the face that looks down most is
// within the skin straight above it, even though the corner beside it bears the load.
INLINE mask under_lowest_face(Part limb, Vec point, Vec beyond, Vec rot) {
    Vec up = unrotated(rot, vec(0.0f, 1.0f));
    mask lying = absolute(up.x) > absolute(up.y);
    real rise = lying ? beyond.x / absolute(up.x) : beyond.y / absolute(up.y);
    Vec met = beyond_limb(limb, plus(point, scaled(up, rise)));
    return (rise <= SKIN) & (larger(met.x, met.y) <= 1e-5f);
}

// Neighbours get different bits. `_touch_bit` in box2d.py gives Box2D's contacts the same.
INLINE whole edge_bit(mask touching, whole edge) {
    return touching ? (whole)1 << (edge & 15) : (whole)0;
}
INLINE whole box_bit(mask touching, whole box) { return edge_bit(touching, box & 7) << 16; }

INLINE Contact contact_where(mask chosen, Contact yes, Contact no) {
    return (Contact){chosen ? yes.touching : no.touching, vec_where(chosen, yes.anchor, no.anchor),
                     vec_where(chosen, yes.normal, no.normal), where(chosen, yes.level, no.level)};
}

// Each lane takes its first free entry from `first`, where the limb's own begin.
INLINE void add_contact(Contacts *contacts, int first, int limb, Contact contact) {
    for (int i = first; any_lane(contact.touching); i++) {
        if (i == contacts->count) {
            contacts->limb[i] = limb;
            contacts->at[contacts->count++] = contact;
            return;
        }
        mask fits = contact.touching & !contacts->at[i].touching;
        contacts->at[i] = contact_where(fits, contact, contacts->at[i]);
        contact.touching &= !fits;
    }
}

// Adds a limb's contacts in the chosen lanes, and sets a bit for each edge or box touched.
OUTLINED void find_contacts(const Patch *patch, const Pose *pose, __global const Model *model,
                            int body, const mask *chosen, Contacts *contacts, whole *edges) {
    Part limb = model->parts[body];
    Vec rot = rotation(pose->angle);
    *edges = 0;
    if (!any_lane(*chosen & may_touch(patch, *pose, rot, limb))) return;
    int first = contacts->count;

    for (int corner = 0; corner < CORNERS; corner++) {
        Vec anchor = corner_of(limb, corner);
        Vec point = plus(pose->centre, rotated(rot, anchor));
        GroundPoint below = ground_below(patch, point);
        mask touching = *chosen & (below.gap <= SKIN);
        *edges |= edge_bit(touching, below.edge);
        add_contact(contacts, first, body,
                    (Contact){touching, anchor, below.normal,
                              vec_dot(below.normal, point) - below.gap});
    }

    for (int peak = 0; peak < PEAKS; peak++) {
        Vec point = peak_of(patch, peak);
        Vec own = unrotated(rot, minus(point, pose->centre));
        Vec beyond = beyond_limb(limb, own);
        real gap = larger(beyond.x, beyond.y);
        mask touching = *chosen & (gap <= SKIN) & (smaller(beyond.x, beyond.y) <= 0.0f);
        mask brushing = touching | (*chosen & under_lowest_face(limb, own, beyond, rot));
        *edges |= edge_bit(brushing, patch->first_edge + peak)
                  | edge_bit(brushing, patch->first_edge + peak + 1);
        Vec inward = vec_where(beyond.x > beyond.y, vec(-sign_of(own.x), 0.0f),
                               vec(0.0f, -sign_of(own.y)));
        Vec normal = rotated(rot, inward);
        add_contact(contacts, first, body,
                    (Contact){touching, plus(own, scaled(inward, gap)), normal,
                              vec_dot(normal, point)});
    }

#if OBSTACLES
    for (int box = 0; box < PATCH_BOXES; box++) {
        Manifold met = manifold_of(rectangle_of(patch->boxes[box]), limb_shape(limb, *pose, rot));
        for (int end = 0; end < 2; end++) {
            mask touching = *chosen & met.touching[end];
            *edges |= box_bit(touching, patch->first_box + box);
            Vec point = met.on_limb[end], anchor = unrotated(rot, minus(point, pose->centre));
            real level = vec_dot(met.normal, point) - met.gap[end];
            add_contact(contacts, first, body, (Contact){touching, anchor, met.normal, level});
        }
    }
#endif
}

// From the limb's centre to where a contact pushes: midway between the two surfaces.
INLINE Vec contact_arm(const Contact *contact, Pose pose, Vec rot) {
    Vec arm = rotated(rot, contact->anchor);
    real gap = vec_dot(contact->normal, plus(pose.centre, arm)) - contact->level;
    return minus(arm, scaled(contact->normal, 0.5f * gap));
}

// Gymnasium raises a foot's flag when the limb meets any edge and lowers it when the limb
// leaves any edge, even while it stands on the next one. Policies come to rely on that.
// Box2D reports its oldest pair last, and for a foot that moves on, that is the edge being left.
INLINE void update_foot(Feet *feet, int limb, mask chosen, whole edges) {
    int foot = JOINT[limb - 1].foot;
    if (foot < 0) return;
    whole before = feet->edges[foot], now = chosen ? edges : before;
    real flag = (now & ~before) != 0 ? (real)1.0f : feet->flag[foot];
    feet->flag[foot] = (before & ~now) != 0 ? (real)0.0f : flag;
    feet->edges[foot] = now;
}
