import asyncio
import math
from pathlib import Path

import pytest
from helpers import ENDLESS, TINY, control_for, wait_until

from walker_tui.app import TrainingApp
from walker_tui.runs.checkpoint import read_checkpoint


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(condition):
    await asyncio.to_thread(wait_until, condition)


async def shown(pilot, text):
    for _ in range(2400):
        if text in screen_text(pilot.app):
            return
        await pilot.pause(0.05)
    pytest.fail(f"{text!r} never showed in:\n{screen_text(pilot.app)}")


@pytest.mark.parametrize("quit_key", ["q", "ctrl+c"])
async def test_keys_pause_save_and_quit(quit_key):
    control = control_for(ENDLESS)
    app = TrainingApp(control)
    async with app.run_test() as pilot:
        await until(lambda: control.snapshot.steps)
        await pilot.press("p")
        await until(lambda: control.snapshot.state == "paused")
        await shown(pilot, "paused")
        steps = control.snapshot.steps
        await pilot.press("s")
        await shown(pilot, "Saved")
        assert read_checkpoint(Path("run/last.safetensors")).progress["counts"]["steps"] == steps
        await pilot.press("space")
        await until(lambda: control.snapshot.steps > steps)
        await pilot.press("p", quit_key)
        await until(lambda: app.return_code is not None)
    assert app.outcome.result()["state"] == "stopped"


async def test_it_stays_open_on_the_result(short_stock_tests):
    app = TrainingApp(control_for(TINY))
    async with app.run_test(size=(120, 40)) as pilot:
        await shown(pilot, "finished")
        await shown(pilot, f"{app.outcome.result()['best_score']:.1f} ±")
        for words in ("passed", "rollout", "reused", "10.2k"):
            assert words in screen_text(app)
        assert app.return_code is None


async def test_it_closes_on_input_that_proves_bad():
    app = TrainingApp(control_for({"env": "NoSuch-v0"}))
    async with app.run_test():
        await until(lambda: app.return_code is not None)
    assert "NoSuch" in str(app.outcome.exception())


@pytest.mark.parametrize("series", [(), (3.0,) * 9, (math.nan, 1.0, math.inf, -2.0)])
async def test_odd_sizes_series_and_text(series, monkeypatch):
    control = control_for(TINY)
    monkeypatch.setattr(control, "start", lambda: None)
    steps = tuple(map(float, range(len(series))))
    control.publish(history={"steps": steps, "training_return": series})
    control.publish(metrics={"training_return": math.nan})
    control.warn("error: [/bold] a[i] [red]")
    async with TrainingApp(control).run_test() as pilot:
        for size in [(20, 5), (1, 1), (200, 50), (80, 24)]:
            await pilot.resize_terminal(*size)
            await pilot.pause()
        await shown(pilot, "error: [/bold] a[i] [red]")
