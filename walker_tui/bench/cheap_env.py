"""Training on envs whose physics is nearly free, against the stock env and against rejax."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

import gymnasium
import numpy as np

from walker_tui.algorithms.ppo.config import PPOConfig
from walker_tui.bench.figures import Figure, Work, missing, ratio, time_in_turns
from walker_tui.bench.setting import Setting, stock_work, training_work

ENV = "CartPole-v1"
# Those that gymnax, which rejax trains on, has too.
COMPILED_ENVS = ("Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0")
REJAX_HINT = "pip install rejax gymnax==0.0.9"
STOCK_STEPS = 2000
REJAX_UPDATES = 8  # in one compiled call


def _rejax_work(config: PPOConfig) -> Work:
    jax = import_module("jax")
    steps = config.rollout_steps * config.num_envs
    ppo = import_module("rejax").PPO.create(
        env=config.env,
        agent_kwargs={"hidden_layer_sizes": config.hidden, "activation": config.activation},
        num_envs=config.num_envs,
        num_steps=config.rollout_steps,
        num_epochs=config.epochs_per_update,
        num_minibatches=steps // config.mini_batch_size,
        learning_rate=config.lr,
        normalize_observations=config.normalise_observations,
    )
    train = jax.jit(
        lambda state: jax.lax.fori_loop(
            0, REJAX_UPDATES, lambda _, s: ppo.train_iteration(s), state
        )
    )
    # One update here settles the types of the state, which would else be compiled for twice.
    state = jax.jit(ppo.train_iteration)(ppo.init_state(jax.random.PRNGKey(0)))

    def work() -> float:
        nonlocal state
        state = jax.block_until_ready(train(state))
        return REJAX_UPDATES * steps

    return work


def cartpole(setting: Setting) -> Iterator[Figure]:
    trainer = setting.trainer(env=ENV, epochs_per_update=1)
    actions = np.random.default_rng(0).integers(2, size=STOCK_STEPS).tolist()
    contenders = {"ours": training_work(trainer), "stock": stock_work(gymnasium.make(ENV), actions)}
    # An argument, even at its default, makes the hand-written kernel give way to the compiler.
    compiled = setting.trainer(
        env=ENV, epochs_per_update=1, env_kwargs={"sutton_barto_reward": False}
    )
    contenders["compiled"] = training_work(compiled)
    if find_spec("rejax"):
        contenders["rejax"] = _rejax_work(trainer.config)
    rates = time_in_turns(contenders, setting.repeats)
    yield Figure("Training on CartPole", "steps/s", rates["ours"], "64-64, one epoch")
    yield ratio("The same over one stock CartPole", rates["ours"], rates["stock"])
    if "rejax" in rates:
        yield ratio("The same over rejax", rates["ours"], rates["rejax"])
    else:
        yield missing("The same over rejax", REJAX_HINT)
    yield ratio("CartPole compiled, over hand-written", rates["compiled"], rates["ours"], "%")


def compiled(setting: Setting) -> Iterator[Figure]:
    """Each env with its own preset. rejax gets the same sizes, and its own optimiser, Adam."""
    for env in COMPILED_ENVS:
        trainer = setting.trainer(env=env)
        contenders = {"ours": training_work(trainer)}
        if find_spec("rejax"):
            contenders["rejax"] = _rejax_work(trainer.config)
        rates = time_in_turns(contenders, setting.repeats)
        yield Figure(f"Training on {env}", "steps/s", rates["ours"], "compiled")
        if "rejax" in rates:
            yield ratio(f"{env} over rejax", rates["ours"], rates["rejax"])
        else:
            yield missing(f"{env} over rejax", REJAX_HINT)
