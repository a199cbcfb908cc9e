import sys
import time
from pathlib import Path

from walker_tui.cli.options import Env, Trust
from walker_tui.cli.terminal import LINE_SECONDS, Interrupts, has_terminal, print_result, run_app
from walker_tui.engine.run.remote import RemoteRun
from walker_tui.engine.saved_policy import read_policy
from walker_tui.envs.user_code import trusting
from walker_tui.errors import WalkerError
from walker_tui.report import command_text, progress_line
from walker_tui.runs.directory import LAST
from walker_tui.runs.live import find_run


def run(run: Path | None = None, /, *, env: Env = None, trust: Trust = ()) -> int:
    """Attach the training screen to a run. Leaving does not stop it.

    Parameters
    ----------
    run
        A run directory. By default the newest.
    """
    remote = RemoteRun(find_run(run), env, trusting(trust))
    if has_terminal():
        from walker_tui.app import WatchApp

        # It refuses a damaged one before the screen opens.
        read_policy(remote.path / LAST, code=trusting(trust))
        with Interrupts() as interrupts:
            run_app(WatchApp(remote, interrupts.event))
        return interrupts.status

    while not (snapshot := remote.snapshot).is_over:
        print(progress_line(snapshot), flush=True)
        time.sleep(LINE_SECONDS)
    if snapshot.state == "dead":
        resume = command_text("train", "--resume", remote.path, env=snapshot.env)
        raise WalkerError(f"the trainer is dead; go on with: {resume}")
    if problem := remote.read().problem:
        print(f"warning: {problem}", file=sys.stderr)
    print_result(snapshot)
    return 0
