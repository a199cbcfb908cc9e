"""The training app, driven by its keys."""

from contextlib import suppress
from pathlib import Path

import pytest
from helpers import ENDLESS, TINY, control_for, eventually, last, press, read_json, shown

import walker_tui
from walker_tui.app import TrainingApp, WatchApp
from walker_tui.engine.run.remote import RemoteRun
from walker_tui.errors import Stopped
from walker_tui.report import score_text
from walker_tui.report.facts import best_score
from walker_tui.screens.env_pane import LiveEnvPane
from walker_tui.tasks.walker.ids import CUSTOM_WALKER

pytestmark = pytest.mark.usefixtures("short_stock_tests")


@pytest.fixture
def control():
    control = control_for(ENDLESS)
    yield control
    with suppress(Stopped):
        control.stop()


@pytest.mark.parametrize("quit_key", ["q", pytest.param("ctrl+c", marks=pytest.mark.slow)])
async def test_pause_save_and_quit(control, quit_key):
    async with TrainingApp(control).run_test() as pilot:
        await eventually(pilot, lambda: control.snapshot.steps)
        await press(pilot, "p")
        await shown(pilot, "seed 1  paused")
        steps = control.snapshot.steps
        await press(pilot, "s")
        await shown(pilot, "Saved run")
        assert last("run").progress["counts"]["steps"] == steps
        await press(pilot, "space")
        await eventually(pilot, lambda: control.snapshot.steps > steps)
        await press(pilot, "p", quit_key)
        await eventually(pilot, lambda: pilot.app.return_code == 0)
    assert control.outcome.result()["state"] == "stopped"


@pytest.mark.slow
async def test_evaluate_and_validate_now(control):
    async with TrainingApp(control).run_test() as pilot:
        await shown(pilot, "passed")
        await press(pilot, "v")
        await shown(pilot, "Validated against torch")
        await press(pilot, "p", "e")
        await eventually(
            pilot, lambda: control.snapshot.best and control.snapshot.state == "paused"
        )
        await shown(pilot, f" {best_score(control.snapshot)} ±")
        assert Path("run/best.safetensors").exists()


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("l", "lr"),
        pytest.param("b", "entropy_coef", marks=pytest.mark.slow),
        pytest.param("c", "clip", marks=pytest.mark.slow),
    ],
)
async def test_a_setting_is_checked_applied_and_logged(control, key, name):
    async with TrainingApp(control).run_test() as pilot:
        await eventually(pilot, lambda: control.snapshot.steps)
        await press(pilot, key, *"-1", "enter")
        await shown(pilot, f"Refused: {name} is '-1'")
        await press(pilot, "backspace", "backspace", *"2e-6", "enter")
        await shown(pilot, f"{name} changed from")
        await eventually(pilot, lambda: "to 2e-06" in Path("run/train.log").read_text())
        assert last("run").config[name] == 2e-6
        if name == "lr":
            await eventually(
                pilot, lambda: control.snapshot.metrics["lr"] == pytest.approx(2e-6, 0.01)
            )


@pytest.mark.slow
async def test_it_stays_open_on_the_result_and_trains_further():
    control = control_for(TINY)
    async with TrainingApp(control).run_test(size=(140, 44)) as pilot:
        await shown(pilot, "Result")
        await shown(pilot, f"{score_text(control.outcome.result()['best_score'], '')} ±")
        for words in ("passed", "rollout", "reused", "10.2k of 10.2k", "Train further"):
            await shown(pilot, words)
        await press(pilot, "t", *"4096", "enter")
        await shown(pilot, "14.3k of 14.3k")
        await shown(pilot, "finished")
    assert control.stop()["steps"] == 14_336


async def test_it_closes_on_input_that_proves_bad():
    control = control_for({"env": "NoSuch-v0"})
    async with TrainingApp(control).run_test() as pilot:
        await eventually(pilot, lambda: pilot.app.return_code == 0)
    assert "NoSuch" in str(control.outcome.exception())


async def test_the_env_pane_takes_up_new_weights_and_rests_when_hidden(control, monkeypatch):
    played = []
    monkeypatch.setattr(
        "walker_tui.engine.evaluation.player.Player.step", lambda _, policy: played.append(policy)
    )
    async with TrainingApp(control).run_test() as pilot:
        await eventually(pilot, lambda: len({policy.normaliser.count for policy in played}) > 2)
        await press(pilot, "h")
        await eventually(pilot, lambda: not pilot.app.query_one(LiveEnvPane).display)
        count, steps = len(played), control.snapshot.steps
        await eventually(pilot, lambda: control.snapshot.steps > steps + 50_000)
        assert len(played) == count


@pytest.mark.slow
async def test_help_and_the_palette_hold_the_keys(control):
    async with TrainingApp(control).run_test() as pilot:
        await eventually(pilot, lambda: control.snapshot.steps)
        jobs = [command.title for command in pilot.app.get_system_commands(pilot.app.screen)]
        await press(pilot, "question_mark")
        for job in ("Pause", "Save a", "Evaluate", "Validate", "learning rate", "clip", "window"):
            await shown(pilot, job)
            assert job in " ".join(jobs)
        await press(pilot, "escape", "ctrl+p", *"pause or")
        await shown(pilot, "Pause or resume training")
        await pilot.pause(0.5)
        await press(pilot, "enter")
        await shown(pilot, "seed 1  paused")


@pytest.mark.slow
async def test_watch_steers_a_run_and_leaves_it_running(headless):
    remote = RemoteRun(Path("run"))
    async with WatchApp(remote).run_test() as pilot:
        await press(pilot, "p")
        await shown(pilot, "seed 1  paused")
        await press(pilot, "s")
        await shown(pilot, "Saved run")
        steps = remote.snapshot.steps
        await press(pilot, "p", "q")
    async with WatchApp(remote).run_test() as pilot:
        await eventually(pilot, lambda: remote.snapshot.steps > steps)
        await press(pilot, "x")
        await shown(pilot, "seed 1  stopped")
    assert headless.wait() == 0


@pytest.mark.slow
async def test_watch_shows_a_dead_trainer_as_dead(headless):
    async with WatchApp(RemoteRun(Path("run"))).run_test() as pilot:
        await shown(pilot, "seed 1  training")
        headless.kill()
        await shown(pilot, "seed 1  dead")


async def test_a_changed_walker_trains_on_as_a_new_run_from_the_present_weights():
    control = control_for(ENDLESS | {"env": "walker_tui/LaserWalker-v0", "until": 1000})
    async with TrainingApp(control).run_test() as pilot:
        await eventually(pilot, lambda: control.snapshot.steps)
        await press(pilot, "m")
        await shown(pilot, "6.5 kg, legs 2.3 m")
        await press(pilot, "right", *["down"] * 5, "t", *"9", "enter")
        await shown(pilot, "shin_length is '9', but must be a number from 0.5 to 1.5")
        await press(pilot, "backspace", *"1.5", "enter")
        await shown(pilot, "legs 2.8 m")
        await press(pilot, "enter")
        await eventually(
            pilot, lambda: control.snapshot.env == CUSTOM_WALKER and control.snapshot.steps
        )
        pane = pilot.app.query_one(LiveEnvPane)
        await eventually(pilot, lambda: pane.player.recipe.kwargs.get("gravity") == -9)
    summary = control.stop()
    config = last(summary["run_dir"]).config
    assert config["env_kwargs"] == {"gravity": -9, "shin_length": 1.5}
    assert (config["start_from"], config["until"]) == ("run/last.safetensors", None)
    assert config["num_envs"] == ENDLESS["num_envs"] and config["laser_activate_after"]
    assert read_json("run/summary.json")["state"] == "stopped"
    first = walker_tui.load_policy(Path(summary["run_dir"], "history/step-0.safetensors"))
    assert (first.weights["actor.0.weight"] == last("run").tensors["weights.actor.0.weight"]).all()
