// One tree of a Gumbel search, which one work-item owns. search/trees.py is the twin of this.

#define ROOT 0  // it is nobody's child, so as a child it means that there is none

// Keeps the most probable legal actions, in the order of their numbers.
INLINE void offer_child(__global Node *node, int action, float logit) {
    __global Edge *edges = node->edges;
    if (ACTIONS > CHILDREN && node->children == CHILDREN) {
        int least = 0;
        for (int i = 1; i < CHILDREN; i++)
            if (edges[i].logit <= edges[least].logit) least = i;
        if (!(logit > edges[least].logit)) return;
        for (int i = least; i < CHILDREN - 1; i++) edges[i] = edges[i + 1];
        node->children--;
    }
    edges[node->children++] = (Edge){.action = action, .logit = logit};
}

// From the network's output. `forbidden` has a bit for each action, in words `stride` apart.
INLINE void add_node(__global Node *node, __global const float *output, int sample,
                     __global const uint *forbidden, int stride) {
    node->children = node->is_solved = 0;
    node->prediction = node->value = decoded(AT(output, VALUE_OUTPUT, sample));
    for (int first = 0; first < ACTIONS; first += 32) {
        uint legal = forbidden ? ~forbidden[first / 32 * stride] : ~0u;
        for (int a = first; legal && a < min(first + 32, ACTIONS); a++, legal >>= 1)
            if (legal & 1) offer_child(node, a, AT(output, a, sample));
    }
    __global Edge *edges = node->edges;
    float highest = -INFINITY, total = 0.0f;
    for (int i = 0; i < node->children; i++) highest = fmax(highest, edges[i].logit);
    for (int i = 0; i < node->children; i++)
        total += edges[i].prior = native_exp(edges[i].logit - highest);
    float shift = highest + native_log(total);
    for (int i = 0; i < node->children; i++) {
        edges[i].logit -= shift;
        edges[i].prior = fmax(edges[i].prior / total, 1e-30f);
    }
}

// Returns the visits of all its children.
INLINE int improved_logits(__global const Node *node, Search search, float *logits) {
    __global const Edge *edges = node->edges;
    int total = 0, most = 0;
    float prior = 0.0f, weighted = 0.0f;
    for (int i = 0; i < node->children; i++) {
        float visited_prior = edges[i].visits ? edges[i].prior : 0.0f;
        total += edges[i].visits;
        most = max(most, edges[i].visits);
        prior += visited_prior;
        weighted += visited_prior * edges[i].q;
    }
    float mixed = (node->prediction + (total ? total * (weighted / prior) : 0.0f)) / (1 + total);
    float lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < node->children; i++) {
        float q = logits[i] = edges[i].visits ? edges[i].q : mixed;
        lowest = q < lowest ? q : lowest;
        highest = q > highest ? q : highest;
    }
    float spread = fmax(highest - lowest, search.least_spread);
    float scale = (VISIT_OFFSET + most) * search.q_scale / spread;
    for (int i = 0; i < node->children; i++)
        logits[i] = edges[i].logit + scale * (logits[i] - highest);
    return total;
}

INLINE int choose_at_root(__global const Node *node, Search search, int needed_visits,
                          __global const float *noise) {
    float logits[CHILDREN], best = -INFINITY;
    int chosen = 0;
    improved_logits(node, search, logits);
    for (int i = 0; i < node->children; i++)
        if (node->edges[i].visits == needed_visits && logits[i] + noise[i] > best)
            best = logits[i] + noise[i], chosen = i;
    return chosen;
}

// Below the root, visits follow the improved policy.
INLINE int choose_below(__global const Node *node, Search search) {
    float policy[CHILDREN], highest = -INFINITY, total = 0.0f, best = -INFINITY;
    int visits = improved_logits(node, search, policy), chosen = 0;
    for (int i = 0; i < node->children; i++) highest = policy[i] > highest ? policy[i] : highest;
    for (int i = 0; i < node->children; i++) total += policy[i] = native_exp(policy[i] - highest);
    for (int i = 0; i < node->children; i++) {
        float owed = policy[i] / total - node->edges[i].visits / (1.0f + visits);
        if (owed > best) best = owed, chosen = i;
    }
    return chosen;
}

// To a move that is new or proven.
INLINE Leaf descend(__global const Node *nodes, Search search, int place) {
    for (int node = ROOT;; place = choose_below(&nodes[node], search)) {
        __global const Edge *edge = &nodes[node].edges[place];
        if (edge->child == ROOT || edge->is_proven) return (Leaf){node, place, edge->action};
        node = edge->child;
    }
}

// The mean over its visits, until a move is proven to win or all its moves are proven.
INLINE void revalue(__global Node *node) {
    float total = node->prediction, best = -INFINITY;
    int visits = 1, proven = 0;
    for (int i = 0; i < node->children; i++) {
        __global const Edge *edge = &node->edges[i];
        total += edge->visits * edge->q;
        visits += edge->visits;
        proven += edge->is_proven;
        if (edge->is_proven && edge->q > best) best = edge->q;
    }
    bool is_whole = ACTIONS == CHILDREN || node->children < CHILDREN;  // no move was left out
    node->is_solved = best > 0.0f || (is_whole && proven == node->children);
    node->value = node->is_solved ? best : total / visits;
}

INLINE void back_up(__global Node *nodes, Leaf leaf) {
    for (int place = leaf.place, at = leaf.node;; place = nodes[at].place, at = nodes[at].parent) {
        __global Edge *edge = &nodes[at].edges[place];
        __global const Node *below = &nodes[edge->child];
        edge->visits++;
        edge->q = below->reward + below->discount * below->value;
        edge->is_proven = below->is_solved;
        revalue(&nodes[at]);
        if (at == ROOT) return;
    }
}
