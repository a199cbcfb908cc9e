"""Every kernel in a GPU's shape, at tiny sizes. cl/test_oclgrind.py runs this under Oclgrind."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyopencl

from walker_tui.algorithms.nfsp import NFSP
from walker_tui.algorithms.ppo import PPO, device_learner
from walker_tui.algorithms.ppo import checks as ppo_checks
from walker_tui.algorithms.rainbow import Rainbow
from walker_tui.algorithms.rainbow import checks as rainbow_checks
from walker_tui.algorithms.sac import SAC
from walker_tui.algorithms.sac import checks as sac_checks
from walker_tui.algorithms.zero import AlphaZero, MuZero
from walker_tui.checks import learner
from walker_tui.checks.learner import LearnerCase, check_learner, noise_facts, picture_facts
from walker_tui.cl import device as device_module
from walker_tui.cl.nn import model
from walker_tui.cl.runtime import all_devices
from walker_tui.engine.training.resources import Resources
from walker_tui.envs.actions import ActionBounds, Choices
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.host.making import describe
from walker_tui.tasks.walker.ids import WALKER

part, *fault = sys.argv[1:]
if fault:
    source = device_module.kernel_source
    device_module.kernel_source = lambda file: source(file).replace(*fault)
learner.UPDATES = 1

(handle,) = (each for each in all_devices() if "Oclgrind" in each.name)
device = device_module.Device(handle, lanes=1)
# The pool rounds sizes up, which would hide a small overrun.
device.pool = SimpleNamespace(
    held_blocks=0, allocate=lambda size: pyopencl.Buffer(device.context, 1, size)
)


def ppo(facts, envs, steps, backend="opencl", **settings):
    settings = {"hidden": [5], "activation": "tanh", "optimiser": "muon", **settings}
    return PPO(), LearnerCase(facts, envs, steps, backend, settings, ppo_checks.SETTINGS)


def rainbow(settings):
    settings = {"mini_batch_size": 6, "rainbow.atoms": 3, **settings}
    facts = noise_facts(3, Choices(2))
    return Rainbow(), LearnerCase(facts, 2, 3, "opencl", settings, rainbow_checks.SETTINGS)


def zero(algorithm, facts):
    settings = {"hidden": [3, 3, 3], "mini_batch_size": 3, "zero.simulations": 2}
    settings |= {"zero.unroll_steps": 2, "zero.looks_ahead": True}
    return algorithm, LearnerCase(facts, 2, 1, "opencl", settings)


walker, cartpole = (describe(EnvRecipe(env)) for env in (WALKER, "CartPole-v1"))
cases = {
    "walker": ppo(walker, 2, 2, hidden=[5, 3]),
    "cartpole": ppo(cartpole, 3, 2, activation="relu", optimiser="adam"),
    "layers": ppo(noise_facts(3, ActionBounds(-np.ones(2), np.ones(2))), 2, 3, "layers"),
    "rainbow": rainbow({"hidden": [5, 3], "rainbow.atoms": 11}),  # enough for many outputs
    "dqn": rainbow({"hidden": [5], **rainbow_checks.PLAIN}),
    "muzero": zero(MuZero(), noise_facts(30, Choices(2))),  # enough for many outputs
}
if part == "encoder":
    model.BATCH = device_learner.BATCH = 4  # convolutions take a batch's samples one by one
    stack = {"convolutions": ["2x2/2 padded", "residual"], "memory": 2, "sequence_steps": 2}
    cases[part] = ppo(picture_facts((2, 3, 2), Choices(2)), 1, 3, optimiser="adam", **stack)
if part == "sac":
    facts, settings = (
        noise_facts(3, sac_checks.THREE_ACTIONS),
        {"hidden": [3], "mini_batch_size": 5},
    )
    cases[part] = SAC(), LearnerCase(facts, 2, 3, "opencl", settings, sac_checks.SETTINGS)
if part == "hopper":
    cases[part] = ppo(describe(EnvRecipe("Hopper-v5")), 2, 2, optimiser="adam")
if part == "alphazero":
    cases[part] = zero(AlphaZero(), describe(EnvRecipe("tictactoe_v3")))
if part == "nfsp":
    settings = {"hidden": [3], "mini_batch_size": 5, "normalise_observations": False}
    settings |= {"nfsp.anticipation": 1}
    poker = describe(EnvRecipe("open_spiel/leduc_poker"))
    cases[part] = NFSP(), LearnerCase(poker, 2, 5, "opencl", settings)
if part == "crowd":
    kwargs = {"taggers": 2, "runners": 15, "side": 3, "max_cycles": 2}
    crowd = describe(EnvRecipe("walker_tui/TagContinuous-v0", kwargs))
    cases[part] = ppo(crowd, 2, 3, optimiser="adam", **{"agents.are_rivals": False})
if part == "play":
    algorithm, case = cases["cartpole"]
    config = case.config(algorithm.name)
    trainer = algorithm.trainer(config, Resources(config, cartpole, "opencl", device))
    policy = replace(trainer.policy(), weights=trainer.model.architecture.zeros())  # it soon falls
    print(len(trainer.evaluate_on_device(policy, 2, seed=1)) == 2)
else:
    print(check_learner(device, *cases[part]).passed)
