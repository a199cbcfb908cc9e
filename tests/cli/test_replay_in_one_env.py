"""`replay` plays its episodes in one env, as `eval` does."""

from pathlib import Path

import pytest
from helpers import ROOT

from walker_tui.cli import main

LENGTHENING = """
import gymnasium
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv

class Lengthening(CartPoleEnv):
    length_of_episode = 0

    def reset(self, **options):
        self.left = self.length_of_episode = self.length_of_episode + 1
        return super().reset(**options)

    def step(self, action):
        self.left -= 1
        return super().step(action)[0], 1.0, self.left == 0, False, {}

    def render(self):
        print("drawn")
        return np.zeros((16, 16, 3), np.uint8)

gymnasium.register("Lengthening-v0", Lengthening, max_episode_steps=9)
"""


@pytest.mark.parametrize("flags", [[], pytest.param(["--video=a.gif"], marks=pytest.mark.slow)])
def test_an_env_keeps_what_it_keeps(flags, capsys, monkeypatch):
    Path("lengthening.py").write_text(LENGTHENING)
    monkeypatch.syspath_prepend(Path.cwd())
    policy = ROOT / "tests/fixtures/released/runs/rainbow"
    assert (
        main(["replay", str(policy), "--env=lengthening:Lengthening-v0", "--episodes=3", *flags])
        == 0
    )
    printed = capsys.readouterr().out
    assert [f" in {steps} steps" in printed for steps in (1, 2, 3)] == [True] * 3
    assert printed.count("drawn") == (6 if flags else 0)
