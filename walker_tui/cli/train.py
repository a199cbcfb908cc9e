import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from walker_tui.cli.options import Assignments, Cores, Devices, NewEnv, Ray, Trust
from walker_tui.cli.terminal import (
    BUDGET_ENDED_FIRST,
    Interrupts,
    has_terminal,
    leave_at_once,
    print_progress,
    print_result,
    run_app,
)
from walker_tui.config.request import Request, from_assignments, make_request
from walker_tui.config.yaml_text import Setting
from walker_tui.engine.run.control import Control
from walker_tui.engine.run.start import with_start
from walker_tui.envs.user_code import trusting
from walker_tui.errors import InputError, Stopped
from walker_tui.runs.commands import Command
from walker_tui.viewers.companion import dashboard_beside
from walker_tui.viewers.following import FollowingWindow

# By default, kernels that have finished wait up to 5 ms for the drawing to release the GIL.
SWITCH_SECONDS = 0.0003


def run(
    *,
    config: str | None = None,
    env: NewEnv = None,
    seed: str | None = None,
    seeds: str | None = None,
    assignments: Assignments = (),
    trust: Trust = (),
    steps: str | None = None,
    minutes: str | None = None,
    until: str | None = None,
    run_dir: Path | None = None,
    resume: Path | None = None,
    start_from: Annotated[Path | None, Parameter(name="--from")] = None,
    backend: str | None = None,
    device: str | None = None,
    ray: Ray = None,
    cores: Cores = None,
    devices: Devices = None,
    no_ui: bool = False,
    render: bool = False,
) -> int:
    """Train a policy. It needs no arguments.

    Parameters
    ----------
    config
        A YAML file or a preset's name. By default ./config.yaml, if there is one.
    env
        A Gymnasium id; or your own, as file.py, `module:Class` or `module:Env-v0`. By
        default BipedalWalker-v3.
    seed
        The same seed gives the same run on one device.
    seeds
        A run for each, such as 1,2,3 or 1-10, in RUN_DIR/seed-N.
    steps
        The budget, such as 5M. The learning rate falls to zero over it.
    minutes
        A time limit. It is the budget if --steps is not given.
    until
        Stop once a checkpoint averages this score in a stock test.
    run_dir
        Where the run is saved. By default runs/DATE_TIME.
    resume
        A run directory or a checkpoint to go on from, or opencl-ocl's .pt file to start from.
    start_from
        A checkpoint or a run whose weights a new run begins with, on any env that fits them.
    backend
        opencl, layers or torch, with no fallback.
    device
        A number from `walker-tui doctor`, or part of a device's name.
    no_ui
        Print lines instead of opening the app.
    render
        Show the newest policy in the pygame window.
    """
    flags = {"env": env, "seed": seed, "steps": steps, "minutes": minutes, "until": until}
    flags |= {"backend": backend, "device": device}
    given = {
        "compute_chain" if flag == "backend" else flag: Setting(value, f"--{flag}")
        for flag, value in flags.items()
        if value is not None
    }
    if start_from:
        if resume:
            raise InputError("--from begins a new run, so it does not go with --resume")
        given["start_from"] = Setting(start_from, "--from")
    settings = from_assignments(assignments) | given
    request = Request(settings) if resume and not config else make_request(config, settings)
    request = replace(request, code=trusting(trust))
    in_app, place = has_terminal() and not no_ui, (ray, cores, devices)
    if seeds is None:
        if any(place):
            raise InputError("--ray, --cores and --devices share out several runs: add --seeds")
        return _train(Control(request, run_dir, resume), in_app, render)
    if render or "seed" in settings:
        raise InputError(f"--seeds does not go with {'--render' if render else 'one seed'}")
    from walker_tui.cli.seeds import parse_seeds, run_seeds

    return run_seeds(
        request if resume else with_start(request),
        parse_seeds(seeds),
        run_dir,
        resume,
        place,
        in_app,
    )


def _train(control: Control, in_app: bool, render: bool) -> int:
    with ExitStack() as stack:
        interrupts = stack.enter_context(Interrupts(lambda: control.send(Command("stop"))))
        if (dashboard := control.request.config().dashboard).enabled:
            stack.enter_context(dashboard_beside(control, dashboard))
        try:
            if in_app:
                from walker_tui.app import TrainingApp

                sys.setswitchinterval(SWITCH_SECONDS)
                run_app(TrainingApp(control, interrupts.event, render))
            else:
                if render:
                    window = FollowingWindow(lambda: control.policy, control.note)
                    stack.enter_context(closing(window)).open()
                print_progress(control)
        except BaseException:
            with suppress(Stopped):  # it had not begun, so there is nothing to save
                control.stop()  # whatever became of the terminal, the run is saved
            raise
        try:
            summary = control.stop()
        except Stopped:
            leave_at_once(interrupts.status)
    print_result(control.snapshot)
    missed = summary["state"] == "finished" and summary["until_met"] is False
    return interrupts.status or (BUDGET_ENDED_FIRST if missed else 0)
