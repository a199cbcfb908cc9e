import logging
from pathlib import Path

from walker_tui.config.request import checked, make_request
from walker_tui.config.yaml_text import Setting
from walker_tui.errors import InputError
from walker_tui.runs.directory import CONFIG
from walker_tui.runs.live import find_run
from walker_tui.viewers.dashboard import open_server

log = logging.getLogger(__name__)

SAVED_KEYS = ("dashboard.port", "dashboard.board_fps")


def run(run: Path | None = None, /, *, host: str | None = None, port: str | None = None) -> int:
    """Serve a read-only web page for a run.

    Parameters
    ----------
    run
        A run directory. By default the newest.
    host
        The address to listen on. By default 127.0.0.1; another machine needs the printed token.
    port
        By default the run's dashboard.port. 0 takes a free one.
    """
    path = find_run(run)
    flags = {"host": host, "port": port}
    given = {f"dashboard.{k}": Setting(v, f"--{k}") for k, v in flags.items() if v is not None}
    settings = checked(_saved_settings(path) | given).dashboard
    server, address = open_server(path, settings.host, settings.port, settings.board_fps)
    print(f"{path} is at {address} (Ctrl-C ends it)", flush=True)
    server.serve_forever()
    raise KeyboardInterrupt  # which werkzeug has swallowed


def _saved_settings(run: Path) -> dict[str, Setting]:
    """A run may come from anyone, so its config does not choose who can connect."""
    try:
        settings = make_request(run / CONFIG, {}).settings
        saved = {key: settings[key] for key in SAVED_KEYS if key in settings}
        checked(saved)
    except InputError as error:
        log.warning("%s; the dashboard's defaults are used", error)
        return {}
    return saved
