"""The dashboard, served by a child process for as long as a run trains."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, cast

from walker_tui.children import Child
from walker_tui.config.schema import Dashboard
from walker_tui.engine.run.control import Control
from walker_tui.engine.run.remote import RemoteRun
from walker_tui.errors import WalkerError

if TYPE_CHECKING:
    from walker_tui.viewers.dashboard import Site

WAIT_SECONDS = 0.1
LAST_CALL_SECONDS = 10.0  # so that a child that hangs cannot hold up the exit

_only_site: "list[Site]" = []  # in the child, where it lasts from call to call


def _serve(run: str, settings: Dashboard) -> str:
    from walker_tui.viewers.dashboard import open_server  # only the child needs Flask

    server, address = open_server(Path(run), settings.host, settings.port, settings.board_fps)
    _only_site.append(cast("Site", server.app))
    _keep_to(run)
    Thread(target=server.serve_forever, daemon=True).start()
    return address


def _keep_to(run: str) -> None:
    _only_site[0].remote = RemoteRun(Path(run))


def _show_the_end() -> None:
    _only_site[0].audience.wait_for_the_end_to_be_seen()


@contextmanager
def dashboard_beside(control: Control, settings: Dashboard) -> Iterator[None]:
    """It closes once every open tab has been sent the result."""
    ended, is_serving = Event(), Event()

    def serve() -> None:
        while control.snapshot.platform is None or (run := control.snapshot.run_dir) is None:
            if ended.wait(WAIT_SECONDS):
                return
        address = child.call(_serve, run, settings)
        is_serving.set()
        control.note(f"Dashboard at {address}")
        has_ended = False
        while not has_ended:
            has_ended = ended.wait(WAIT_SECONDS)
            if (now := control.snapshot.run_dir) and now != run:  # it was renamed
                child.call(_keep_to, run := now)
        child.call(_show_the_end)

    def serve_or_warn() -> None:
        try:
            serve()
        except WalkerError as error:
            if not ended.is_set():
                control.warn(f"Training goes on without a dashboard: {error}")

    with closing(Child()) as child:
        server = Thread(target=serve_or_warn, name="dashboard")
        server.start()
        try:
            yield
        finally:
            ended.set()
            if is_serving.is_set():
                server.join(LAST_CALL_SECONDS)
            child.kill()
            server.join()
