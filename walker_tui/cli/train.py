from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from walker_tui.cli.terminal import Interrupts, has_terminal, print_progress, print_result
from walker_tui.config.request import from_assignments, make_request
from walker_tui.config.yaml_text import Setting
from walker_tui.engine.control import Control
from walker_tui.runs.directory import check_vacant

BUDGET_ENDED_FIRST = 3


def run(
    *,
    config: str | None = None,
    env: str | None = None,
    seed: str | None = None,
    assignments: Annotated[tuple[str, ...], Parameter(name="--set", consume_multiple=False)] = (),
    steps: str | None = None,
    minutes: str | None = None,
    until: str | None = None,
    run_dir: Path | None = None,
    backend: str | None = None,
    device: str | None = None,
    no_ui: bool = False,
) -> int:
    """Train a policy. It needs no arguments.

    Parameters
    ----------
    config
        A YAML file or a preset's name. By default ./config.yaml, if there is one.
    env
        A Gymnasium id. By default BipedalWalker-v3.
    seed
        The same seed gives the same run on one device.
    assignments
        KEY=VALUE for any config key. It may be repeated.
    steps
        The budget, such as 5M. The learning rate falls to zero over it.
    minutes
        A time limit. It is the budget if --steps is not given.
    until
        Stop once a checkpoint averages this score over 100 stock episodes.
    run_dir
        Where the run is saved. By default runs/DATE_TIME.
    backend
        opencl or torch, with no fallback.
    device
        A number from `walker-tui doctor`, or part of a device's name.
    no_ui
        Print lines instead of opening the app.
    """
    flags = {"env": env, "seed": seed, "steps": steps, "minutes": minutes, "until": until}
    flags |= {"backend": backend, "device": device}
    given = {
        "compute_chain" if flag == "backend" else flag: Setting(value, f"--{flag}")
        for flag, value in flags.items()
        if value is not None
    }
    control = Control(make_request(config, from_assignments(assignments) | given), run_dir)
    if run_dir:
        check_vacant(run_dir)

    with Interrupts(control) as interrupts:
        if has_terminal() and not no_ui:
            from walker_tui.app import train_in_app

            outcome = train_in_app(control, interrupts.event)
        else:
            outcome = print_progress(control)
    summary = outcome.result()
    print_result(control.snapshot)
    if interrupts.number:
        return 128 + interrupts.number
    missed = summary["state"] == "finished" and summary["until_met"] is False
    return BUDGET_ENDED_FIRST if missed else 0
