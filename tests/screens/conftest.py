import os
from pathlib import Path

import pytest
from helpers import screen_text, shown

import walker_tui
from walker_tui.screens.env_pane import EnvPane

PICTURES = Path(__file__).parent.parent / "snapshots"


@pytest.fixture
def frozen_policy(tiny_run, monkeypatch):
    """A policy that is never played, so that the picture holds still."""
    monkeypatch.setattr(EnvPane, "play", lambda *_: None)
    return walker_tui.load_policy(tiny_run)


async def _matches_picture(pilot, name):
    picture = PICTURES / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        await pilot.pause(1.5)
        picture.write_text(screen_text(pilot.app), encoding="utf-8")
    await shown(pilot, picture.read_text(encoding="utf-8"))


@pytest.fixture
def matches_picture():
    """Waits for the screen to be as in tests/snapshots. UPDATE_SNAPSHOTS=1 rewrites the picture."""
    return _matches_picture
