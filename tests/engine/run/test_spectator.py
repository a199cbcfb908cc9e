from dataclasses import replace
from types import SimpleNamespace

import pytest
from made_up import made_up_run

from walker_tui.engine.run.spectator import Spectator


@pytest.mark.parametrize(
    "moments",
    [
        [("starting", 0), ("training", 0), ("training", 64)],
        [("starting", 0), ("training", 640), ("training", 704)],
        [("testing", 640), ("training", 640), ("training", 704)],
        [("training", 640)],
        [("paused", 0), ("paused", 64)],
        [("testing", 64), ("finished", 64)],
    ],
)
def test_it_waits_until_training_holds_its_envs_or_is_over(moments):
    feed = SimpleNamespace(policy="the policy")
    spectator, given = Spectator(feed), []
    for state, steps in [*moments, ("testing", 704)]:
        feed.snapshot = replace(made_up_run(), state=state, steps=steps)
        given.append(spectator.newest_policy())
    assert given == [None] * (len(moments) - 1) + ["the policy"] * 2
