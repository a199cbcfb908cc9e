"""Simulations a second at Connect Four: our search kernel, and mctx's Gumbel search with Pgx.

    pip install mctx pgx && python scripts/against_mctx.py

Both have the preset's network and weights, and search the same positions. They take turns.
"""

import time
from contextlib import closing
from statistics import median

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pgx

from walker_tui.config.request import from_values, make_request
from walker_tui.engine.training.backends import BackendChain
from walker_tui.engine.training.device_trial import open_training_device
from walker_tui.host.making import describe
from walker_tui.tasks.games.turn import TURN_INPUT

REPEATS, OPENING_MOVES = 5, 6  # in which no game can end
SIMULATIONS = (8, 32, 128)  # mctx slows down as its trees grow


def their_search(policy, openings, simulations):
    env, weights = pgx.make("connect_four"), jax.tree.map(jnp.asarray, policy.weights)
    torso, heads = policy.architecture.actor.torso, policy.architecture.actor.heads

    activation = getattr(jax.nn, torso.activation)

    def linear(layer, x):
        return x @ weights[layer.weight].T + weights[layer.bias]

    def predict(state):
        board = state.observation.reshape(len(state.observation), -1).astype(jnp.float32)
        turn = TURN_INPUT * (2 * (board.sum(axis=1, keepdims=True) % 2) - 1)
        earlier = x = jnp.hstack([board, turn])
        for layer, skips in zip(torso.dense, torso.skips, strict=True):
            earlier, x = x, activation(linear(layer, x) + (earlier if skips else 0))
        logits, value = (linear(head, x) for head in heads)
        logits = jnp.where(state.legal_action_mask, logits, -1e9)
        return {"prior_logits": logits, "value": jnp.tanh(value[:, 0])}

    def step(_parameters, _key, action, before):
        state = jax.vmap(env.step)(before, action)
        reward = state.rewards[jnp.arange(len(action)), before.current_player]
        discount = jnp.where(state.terminated, 0.0, -1.0)
        return mctx.RecurrentFnOutput(reward=reward, discount=discount, **predict(state)), state

    @jax.jit
    def search(key, state):
        root = mctx.RootFnOutput(embedding=state, **predict(state))
        illegal = ~state.legal_action_mask
        return mctx.gumbel_muzero_policy(None, key, root, step, simulations, illegal).action

    key = jax.random.PRNGKey(0)
    state = jax.vmap(env.init)(jax.random.split(key, openings.shape[1]))
    for moves in openings:
        state = jax.vmap(env.step)(state, jnp.asarray(moves))
    return lambda: search(key, state).block_until_ready()


def compare(simulations: int) -> None:
    settings = {"zero.looks_ahead": False, "zero.simulations": simulations}
    request = make_request("alphazero-connect-four", from_values(settings, ""))
    with closing(BackendChain(request, describe(request.recipe()), open_training_device)) as chain:
        trainer, random = chain.first()._trainer, np.random.default_rng(0)
        policy, envs, config = trainer.policy(), trainer.envs, trainer.config
        openings = random.integers(7, size=(OPENING_MOVES, config.num_envs))
        envs.observe()
        for moves in openings:
            envs.step(moves)
        roots = envs.observe(), envs.legal(), random.gumbel(size=(config.num_envs, 7))
        searches = {
            "ours": lambda: trainer.searcher.search(policy, *roots),
            "mctx": their_search(policy, openings, simulations),
        }
        rates = {name: [] for name in searches}
        for _ in range(1 + REPEATS):  # the first compiles
            for name, search in searches.items():
                started = time.perf_counter()
                search()
                seconds = time.perf_counter() - started
                rates[name].append(config.num_envs * simulations / seconds)
    ours, theirs = (np.array(rates[name][1:]) for name in searches)
    print(
        f"{simulations} a move: ours {median(ours):,.0f}/s, mctx {median(theirs):,.0f}/s, "
        f"{median(ours / theirs):.1f}×"
    )


if __name__ == "__main__":
    for count in SIMULATIONS:
        compare(count)
