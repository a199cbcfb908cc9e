"""What `train --seeds` and `sweep` share: where runs go, and following them."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console, RenderableType
from rich.live import Live
from rich.text import Text

from walker_tui.cli.terminal import LINE_SECONDS, needing_extra
from walker_tui.errors import InputError, as_typed
from walker_tui.experiments.batch import Batch
from walker_tui.experiments.worker import LocalRunner, Runner
from walker_tui.report import progress_line

FRAME_SECONDS = 0.25
PIPED_COLUMNS = 120

View = Callable[[int, int], RenderableType]  # for so many columns and rows


def new_console() -> Console:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPED_COLUMNS
    return console


def print_warning(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr, flush=True)


def same_command(flag: str, given: Path, now: Path) -> str:
    """Words for the command that goes on, in a folder that may have been renamed."""
    with_flag = "" if now == given else f", with {flag} {as_typed(str(now))},"
    return f"same command{with_flag} goes on from here"


def open_runner(ray: str | None, cores: int | None, devices: str | None) -> Runner:
    if ray is None:
        return LocalRunner(cores, [name.strip() for name in devices.split(",")] if devices else ())
    if devices:
        raise InputError("--devices names this machine's, so it does not go with --ray")
    with needing_extra("--ray", "cluster"):
        from walker_tui.experiments.cluster import RayRunner
    return RayRunner(ray, cores)


def follow(batch: Batch, work: Callable[[], None], view: View | None) -> None:
    """Does the work in a thread, under a live view or else with lines."""
    console, printed_at = new_console(), time.perf_counter()
    with ThreadPoolExecutor(1, "batch") as thread, ExitStack() as stack:
        outcome, is_over = thread.submit(work), False
        # Whatever becomes of the terminal, the runs are saved.
        stack.callback(lambda: None if outcome.done() else batch.stopping.set())
        if view:
            live = stack.enter_context(Live(console=console, auto_refresh=False, transient=True))
        while not is_over:
            is_over = bool(wait([outcome], FRAME_SECONDS).done)
            while not batch.news.empty():
                news = batch.news.get()
                if news.is_lasting or not view:
                    console.print(Text(news.text), soft_wrap=True)
            if view:
                live.update(view(console.width, console.height - 1), refresh=True)
            elif time.perf_counter() > printed_at + 2 * LINE_SECONDS:
                printed_at = time.perf_counter()
                for name, snapshot in batch.running.copy().items():
                    console.print(Text(f"{name} {progress_line(snapshot)}"), soft_wrap=True)
    outcome.result()
