"""What an env returns is held to what it declares, before a run is written."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import walker_tui
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import EnvError, InputError
from walker_tui.host.flat_env import FlatEnv
from walker_tui.host.gymnasium_envs import GymnasiumEnvs
from walker_tui.host.making import describe
from walker_tui.host.spaces import actions_of

PAIR, ZEROS = spaces.Box(-1, 1, (2,)), np.zeros(2, np.float32)
BYTES, PLANE = spaces.Box(0, 255, (2,), np.uint8), spaces.Box(0, 9, (2, 3))


def made(space=PAIR, seen=ZEROS, reward=0.0, **members):
    own = {
        "observation_space": space,
        "action_space": spaces.Discrete(2),
        "reset": lambda self, seed=None, options=None: (seen, {}),
        "step": lambda self, action: (seen, reward, False, False, {}),
    }
    return type("Made", (gymnasium.Env,), own | members)


def registered(kind):
    gymnasium.registry.pop("Made-v0", None)
    gymnasium.register("Made-v0", kind, max_episode_steps=5)
    return EnvRecipe("Made-v0")


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (made(seen=np.zeros(6)), r"float32 Box of shape \(2,\), but it has the shape \(6,\)"),
        (made(seen=np.zeros(1)), r"has the shape \(1,\), not \(2,\)"),
        (made(PLANE, np.zeros((3, 2))), r"has the shape \(3, 2\), not \(2, 3\)"),
        (made(seen=None), r"but it is None"),
        (made(seen=[[1], [1, 2]]), r"but it is \[\[1\], \[1, 2\]\]"),
        (made(seen=[0, np.nan]), "an observation that is NaN"),
        (made(BYTES, [0.9, 0]), "uint8 Box .* holds 0.9"),
        (made(BYTES, [300, 0]), "holds 300, which uint8 cannot"),
        (made(spaces.Discrete(3), 3), r"declared as Discrete\(3\), but it is 3"),
        (made(spaces.Discrete(3), -1), "but it is -1"),
        (made(spaces.MultiDiscrete([2, 2]), [2, 0]), r"but it is \[2, 0\]"),
        (made(spaces.Dict(a=PAIR), {"b": ZEROS}), r"keys \['a'\], but it has \['b'\]"),
        (made(spaces.Dict(a=PAIR), {"a": [1]}), r"observation\['a'\] is declared"),
        (made(spaces.Tuple([PAIR, PAIR]), (ZEROS,)), "Tuple of 2, but it is a tuple of 1"),
        (made(reward=ZEROS), r"reward should be one number, .* shape \(2,\)"),
        (made(reward=None), "reward should be one number, but it is None"),
        (made(reset=lambda self: ZEROS), r"should take seed and options, but it takes \(\)"),
        (made(reset=lambda *_, **__: ZEROS), r"return \(observation, info\), but .* array"),
        (made(reset=lambda *_, **__: (ZEROS, None)), "its info is None"),
        (made(step=lambda *_: (ZEROS, 0, True, {})), "returned a tuple of 4. That is the old"),
    ],
)
def test_a_broken_contract_is_named(kind, words):
    with pytest.raises(InputError, match=f"env 'Made-v0': .*{words}"):
        describe(registered(kind))


def test_nothing_is_written_for_it():
    with pytest.raises(InputError, match="shape"):
        walker_tui.train(env=registered(made(seen=np.zeros(6))).id)
    assert list(Path().iterdir()) == []


def test_a_fault_that_comes_later_is_named_too():
    steps = iter([ZEROS] * 3 + [np.zeros(1, np.float32)])
    recipe = registered(made(step=lambda *_: (next(steps), 0, False, False, {})))
    envs = GymnasiumEnvs(recipe, range(1), 1, None)
    envs.observe()
    with pytest.raises(EnvError, match=r"shape \(1,\), not \(2,\)"):
        for _ in range(4):
            envs.step(np.zeros(1, int))


@pytest.mark.parametrize(
    ("space", "seen", "flat"),
    [
        (PAIR, [3, 4], [3, 4]),
        (PAIR, np.float64([[3], [4]]), [3, 4]),
        (spaces.Box(0, 9, (1,)), 3.0, [3]),
        (PLANE, np.arange(6), range(6)),
        (BYTES, [3.0, 4.0], [3, 4]),
        (spaces.Discrete(2), np.array([True]), [0, 1]),
        (spaces.Dict(a=PAIR), {"a": (3, 4), "unused": "text"}, [3, 4]),
    ],
)
def test_what_leaves_no_doubt_is_taken(space, seen, flat):
    observation, reward, *_ = FlatEnv(made(space, seen, np.float32([2]))()).step(0)
    assert (observation.tolist(), reward) == (list(flat), 2)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(-0.1, 0.1, (2,), np.float64),
        spaces.Box(-0.1, 0.1, (), np.float16),
        spaces.Box(0, 200, (2,), np.uint8),
        spaces.Discrete(10, dtype=np.int8),
    ],
)
def test_an_action_lies_in_its_space(space):
    taken, actions = [], actions_of(space)
    kind = made(action_space=space, step=lambda _, a: (ZEROS, taken.append(a) or 0, 0, 0, {}))
    FlatEnv(kind()).step(actions.to_env(np.full(actions.width, 9, np.float32)))
    assert space.contains(taken[0])
