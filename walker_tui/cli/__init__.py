"""The `walker-tui` command. Each module parses, calls the engine and sets the exit status."""

import errno
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata

from walker_tui import _exit_at_once
from walker_tui.children import ONE_THREAD
from walker_tui.errors import InputError, WalkerError
from walker_tui.machine import limit_threads

COMMANDS = {
    "train": "Train a policy. It needs no arguments.",
    "replay": "Play a policy: in the terminal, in a window, or into a video.",
    "watch": "Attach the training screen to a run.",
    "dashboard": "Serve a read-only web page for a run.",
    "export": "Write a policy as one ONNX file, or as a folder with a model card.",
    "eval": "Score a policy in the stock Gymnasium env.",
    "compare": "Compare runs over seeds, and plot them.",
    "sweep": "Search config keys for the best score, or the least time to solve.",
    "doctor": "List OpenCL devices, try each, and give advice.",
    "check": "Compare the kernels with torch, and a device env with its Gymnasium twin.",
    "bench": "Measure speed on this machine, against the usual tools.",
}
# As if SIGPIPE or SIGHUP had ended it. Windows has the errors, but not the signals.
STATUS_WHEN_UNREAD = {errno.EPIPE: 128 + 13, errno.EIO: 128 + 1}


def main(arguments: Sequence[str] | None = None) -> int:
    # NumPy's idle threads spin, which takes the cores from the kernels.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", ONE_THREAD["OPENBLAS_NUM_THREADS"])
    limit_threads()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a name may hold what the encoding cannot
            stream.reconfigure(errors="backslashreplace")
    from cyclopts import App, CycloptsError, Parameter

    app = App(
        name="walker-tui",
        help="Train PPO on BipedalWalker in seconds, with OpenCL. Alone, it lists your runs.",
        version=lambda: metadata.version("walker-tui"),
        default_parameter=Parameter(negative=(), show_default=False),
    )
    app.default(_list_runs)
    for name, job in COMMANDS.items():
        app.command(f"walker_tui.cli.{name}:run", name=name, help=job)
    try:
        command, given, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
        with _unwinding_on_ctrl_c():
            return command(*given.args, **given.kwargs) or 0
    except (CycloptsError, InputError) as error:
        return _refuse(error, 2)
    except WalkerError as error:
        return _refuse(error, 1)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        if error.errno not in STATUS_WHEN_UNREAD or error.filename:
            return _refuse(error, 1)
        discard_output()
        return STATUS_WHEN_UNREAD[error.errno]


@contextmanager
def _unwinding_on_ctrl_c() -> Iterator[None]:
    """Before and after a command, Ctrl-C exits at once. The command itself gets to clean up."""
    if signal.getsignal(signal.SIGINT) is not _exit_at_once:
        yield
        return
    was_pressed = False

    def interrupt(*_: object) -> None:
        nonlocal was_pressed
        was_pressed = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception as error:
        if was_pressed:  # a library that is loading may turn it into another error
            raise KeyboardInterrupt from error
        raise
    finally:
        signal.signal(signal.SIGINT, _exit_at_once)


def discard_output() -> None:
    """For when the reader has gone. Otherwise the flush at exit would fail in its turn."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


def _list_runs() -> int:
    from walker_tui.cli.run_list import run

    return run()


def _refuse(error: Exception, status: int) -> int:
    print(f"walker-tui: {' '.join(str(error).splitlines())}", file=sys.stderr)
    return status
