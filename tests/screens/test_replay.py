import re

import pytest
from helpers import eventually, last, screen_text, shown, untrained_policy

import walker_tui
from walker_tui.app import Shell
from walker_tui.engine.evaluation.race import read_racers
from walker_tui.screens.env_pane import EnvPane
from walker_tui.screens.gauges import Reading, gauges
from walker_tui.screens.race import RacePane, RaceScreen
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


async def test_every_action_is_shown():
    screen = ReplayScreen(untrained_policy("Walker2d-v5"), "run", seed=0, episodes=None)
    async with Shell(screen).run_test() as pilot:
        await shown(pilot, "#5 ")


@pytest.mark.parametrize(("count", "fitting"), [(1, 1), (7, 7), (17, 17), (40, 18)])
def test_gauges_share_the_room_and_count_those_that_fit(count, fitting):
    content, count_shown = gauges([Reading(f"#{n}", 1.0, n / 10) for n in range(count)], 48, 6)
    rows = content.plain.splitlines()
    assert len(rows) <= 6 and max(map(len, rows)) <= 48
    found = re.findall(r"#(\d+) +·+│█+ \+(\S+)", content.plain)
    assert {int(name): float(value) for name, value in found} == {n: n / 10 for n in range(fitting)}
    assert count_shown == fitting


@pytest.mark.parametrize(("key", "direction"), [("a", -1), ("d", 1)])
async def test_a_shove_moves_the_walker_and_its_episode_is_not_counted(tiny_run, key, direction):
    screen = ReplayScreen(walker_tui.load_policy(tiny_run), "run", seed=0, episodes=1)
    async with Shell(screen).run_test() as pilot:
        pane = screen.query_one(EnvPane)
        await pilot.press("space")
        hull = pane.player.env.unwrapped.hull
        before = hull.linearVelocity.x
        await pilot.press(key)
        assert direction * (hull.linearVelocity.x - before) > 1
        pane.play(2000)
        await shown(pilot, "Shoved")
        assert pane.has_ended and "Mean of" not in screen_text(pilot.app)


async def test_a_runs_policies_race_on_one_terrain(tiny_run):
    racers = read_racers(tiny_run, last(tiny_run), walker_tui.load_policy(tiny_run).recipe)
    async with Shell(RaceScreen(racers, "run", seed=3)).run_test() as pilot:
        pane = pilot.app.query_one(RacePane)
        await pilot.press("space", "up", "full_stop")
        for racer in racers:
            await shown(pilot, racer.name)
        assert pane.player is pane.race.players[0] and racers[0].steps == 0
        grounds = {tuple(player.env.unwrapped.terrain_y) for player in pane.race.players}
        assert len(grounds) == 1 < len(racers)
        await pilot.press("n")
        await shown(pilot, "terrain 4")
