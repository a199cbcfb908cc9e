"""The dashboard, served by a child process for as long as a run trains."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event, Thread

from walker_tui.children import Child
from walker_tui.config.schema import Dashboard
from walker_tui.engine.run.control import Control
from walker_tui.errors import WalkerError

WAIT_SECONDS = 0.1


def _serve(run: Path, settings: Dashboard) -> str:
    from walker_tui.viewers.dashboard import serve_in_background  # only the child needs Flask

    return serve_in_background(run, settings.host, settings.port, settings.board_fps)


@contextmanager
def dashboard_beside(control: Control, settings: Dashboard) -> Iterator[None]:
    ended = Event()

    def start() -> None:
        while control.snapshot.platform is None or control.snapshot.run_dir is None:
            if ended.wait(WAIT_SECONDS):
                return
        try:
            address = child.call(_serve, Path(control.snapshot.run_dir), settings)
            control.note(f"Dashboard at {address}")
        except WalkerError as error:
            if not ended.is_set():
                control.warn(f"Training goes on without a dashboard: {error}")

    with closing(Child()) as child:
        starter = Thread(target=start, name="dashboard")
        starter.start()
        try:
            yield
        finally:
            ended.set()
            child.kill()
            starter.join()
