// One policy's part in a step of envs with many agents. A block of samples is one agent in one
// block of envs, and the rollout is [step][block of envs][the policy's agent].

#define CRITIC 1

INLINE __global Agent *agent_at(__global Agent *all_agents, __global const int *members, Turn turn,
                                int place) {
    return &all_agents[(size_t)(place / turn.members) * turn.agents + members[place % turn.members]];
}

INLINE void set_scaled_input(__global Activations *activations, int block, __global const real *seen,
                             __global const Normaliser *normaliser) {
    for (int i = 0; i < INPUTS; i++) {
        real scaled = (seen[i] - normaliser->mean[i]) * input_scale(normaliser, i);
        *lanes_at(activations->input, i, block) = bounded(scaled, -normaliser->clip, normaliser->clip);
    }
}

// What came of the last step's action.
INLINE void note_outcome(__global Samples *samples, __global const Agent *agent, Shaping shaping,
                         float reward_clip) {
    Outcome outcome = outcome_of(agent->reward, agent->terminated);
    real reward = shaped_reward(shaping, outcome, agent->steps);
    samples->reward = samples->weight * bounded(reward, -reward_clip, reward_clip);
    samples->continues = where(agent->terminated | agent->truncated, 0.0f, samples->weight);
    samples->bootstrap_value = 0.0f;
}

INLINE void choose_action(__global const float *parameters, __global float *output,
                          __global Agent *agent, Stream stream, __global Samples *samples) {
#if MASK_WORDS && LOGITS
    for (int i = 0; i < (LOGITS + 31) / 32; i++) samples->forbidden[i] = agent->forbidden[i];
    for (int a = 0; a < LOGITS; a++) {
        mask forbidden = (agent->forbidden[a / 32] & (1u << a % 32)) != 0;
        *lanes_at(output, a, 0) = where(forbidden, FORBIDDEN_LOGIT, *lanes_at(output, a, 0));
    }
#endif
    real action[ACTION_WIDTH];
    samples->log_prob = sample_action(parameters, output, &stream, action);
    for (int a = 0; a < ACTION_WIDTH; a++) samples->action[a] = action[a];
    scale_to_env(action);
    for (int a = 0; a < ACTION_WIDTH; a++) agent->action[a] = action[a];
}

// A loop over these, because PoCL takes minutes over several copies of `forward` and its barriers.
enum { FINAL_VALUE, VALUE, ACTION };

// It completes the last step's samples and begins this step's. After the rollout's last step it is
// launched once more, for the values to bootstrap from.
GROUP_KERNEL void act(__global const float *parameters, __global const Normaliser *normaliser,
                      __global Agent *all_agents, __global const int *members,
                      __global Activations *workspaces, __global Samples *rollout,
                      __global CentredSums *all_sums, Turn turn, Shaping shaping, TimeLimit limit) {
    __local Shared shared;
    __global Activations *activations = &workspaces[GROUP_ID];
    int places = (turn.env_count + LANES - 1) / LANES * turn.members;
    int batches = (places + BATCH_BLOCKS - 1) / BATCH_BLOCKS;
    __global Samples *now = rollout + (size_t)turn.step * places, *last = now - places;
    bool is_over = turn.step == turn.rollout_steps;
    real count = 0.0f, sum[INPUTS], squares[INPUTS];
    for (int i = 0; i < INPUTS; i++) sum[i] = squares[i] = 0.0f;

    int end = group_start(GROUP_ID + 1, batches);
    for (int batch = group_start(GROUP_ID, batches); batch < end; batch++) {
        int first = batch * BATCH_BLOCKS, blocks = min(BATCH_BLOCKS, places - first);
        mask timed_out = 0;
        FOR_GROUP(block, turn.step ? blocks : 0) {
            __global const Agent *agent = agent_at(all_agents, members, turn, first + block);
            note_outcome(&last[first + block], agent, shaping, turn.reward_clip);
            timed_out |= agent->truncated;
        }
        bool bootstraps = !limit.steps && group_any(timed_out, &shared);

        for (int pass = bootstraps ? FINAL_VALUE : VALUE; pass <= (is_over ? VALUE : ACTION); pass++) {
            FOR_GROUP(block, pass == ACTION ? 0 : blocks) {
                __global const Agent *agent = agent_at(all_agents, members, turn, first + block);
                set_scaled_input(activations, block,
                                 pass == VALUE ? agent->observation : agent->final_observation,
                                 normaliser);
            }
            forward(parameters, pass == ACTION ? ACTOR : CRITIC, activations, &shared);

            FOR_GROUP(block, blocks) {
                int place = first + block, env_block = place / turn.members;
                __global Agent *agent = agent_at(all_agents, members, turn, place);
                real output = *lanes_at(activations->output, 0, block);
                if (pass == FINAL_VALUE) {
                    last[place].bootstrap_value = where(agent->truncated, output, 0.0f);
                } else if (is_over) {
                    real value = horizon_after(limit, agent->steps) * output;
                    last[place].bootstrap_value += last[place].continues * value;
                    last[place].continues = 0.0f;
                } else if (pass == VALUE) {
                    mask counts = agent->is_present & (env_numbers(env_block) < turn.env_count);
                    count += now[place].weight = where(counts, 1.0f, 0.0f);
                    now[place].value = where(counts, output, 0.0f);
                    now[place].horizon = horizon_after(limit, agent->steps);
                    for (int i = 0; i < INPUTS; i++) {
                        now[place].observation[i] = *lanes_at(activations->input, i, block);
                        real centred = where(counts, agent->observation[i] - normaliser->mean[i], 0.0f);
                        sum[i] += centred;
                        squares[i] += centred * centred;
                    }
                } else {
                    uint purpose = ACTION_STREAM + members[place % turn.members];
                    Stream stream = open_stream(turn.seed, purpose, env_block, turn.rollout_number);
                    skip_draws(&stream, turn.step * DRAWS_PER_ACTION);
                    choose_action(parameters, activations->output + block * LANES, agent, stream,
                                  &now[place]);
                }
            }
        }
    }

    __global CentredSums *sums = &all_sums[GROUP_ID];
    for (int i = 0; i <= 2 * INPUTS; i++) {
        real own = i == 0 ? count : i <= INPUTS ? sum[i - 1] : squares[i - 1 - INPUTS];
        float total = group_sum(own, &shared);
        if (LOCAL_ID == 0) sums->totals[i] = turn.step ? sums->totals[i] + total : total;
    }
}
