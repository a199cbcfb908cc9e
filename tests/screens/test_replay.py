from helpers import eventually, screen_text, shown

import walker_tui
from walker_tui.app import Shell
from walker_tui.screens.env_pane import EnvPane
from walker_tui.screens.replay import ReplayScreen


async def test_the_replay_screen(frozen_policy, matches_picture):
    async with Shell(ReplayScreen(frozen_policy, "best.safetensors", 0, None)).run_test() as pilot:
        await matches_picture(pilot, "replay-80")


async def test_replay_pauses_steps_speeds_up_and_moves_on(tiny_run):
    screen = ReplayScreen(walker_tui.load_policy(tiny_run), "[x]", seed=4, episodes=2)
    async with Shell(screen).run_test() as pilot:
        pane = screen.query_one(EnvPane)
        await pilot.press("space", "n")
        await shown(pilot, "paused 1×  terrain 5  [x]")
        await pilot.press("full_stop", "full_stop")
        assert pane.player.steps == 2
        await shown(pilot, f"This step {pane.player.reward:+.3f}")
        await pilot.press("plus", "plus", "plus", "plus", "space")
        await eventually(pilot, lambda: pane.player.ended)
        await shown(pilot, "paused 8×  terrain 5")


async def test_another_env_is_drawn_from_its_own_frames(cartpole_run):
    screen = ReplayScreen(walker_tui.load_policy(cartpole_run), "run", seed=0, episodes=None)
    async with Shell(screen).run_test() as pilot:
        await shown(pilot, " of 0 to 1")
        strips = screen.query_one(EnvPane).picture(78, 16)
        on_white = [s for strip in strips for s in strip if s.style.bgcolor.triplet == (255,) * 3]
        track = max(on_white, key=lambda segment: len(segment.text.strip()))
        assert len(on_white) >= 15 and len(track.text.strip()) >= 10
        assert "Contacts" not in screen_text(pilot.app)
