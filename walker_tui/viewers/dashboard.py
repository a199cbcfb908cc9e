"""A read-only web page for a run, served from the run's directory."""

import ipaddress
import logging
import secrets
import socket
import time
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from flask import Flask, Response, jsonify, request
from werkzeug.serving import BaseWSGIServer, make_server

from walker_tui.engine.run.remote import RemoteRun
from walker_tui.errors import InputError, WalkerError
from walker_tui.plugins import task_for
from walker_tui.plugins.base import ChartSpec
from walker_tui.report.charts import plugin_charts, whole_title
from walker_tui.report.facts import record_rows
from walker_tui.report.formats import readable
from walker_tui.runs.files import to_json
from walker_tui.runs.snapshot import Snapshot
from walker_tui.viewers.audience import Audience
from walker_tui.viewers.live_scene import LiveScene
from walker_tui.viewers.page import describe_page

LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; img-src data:; "
    "worker-src blob:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def _from_plugins(snapshot: Snapshot) -> dict[str, object]:
    """What the run's task and algorithm add. A chart is a metric and a title."""
    charts: list[tuple[str, str]] = []
    for spec in plugin_charts():
        if isinstance(spec, ChartSpec):
            charts.append((spec.metric, whole_title(spec)))
        else:
            charts += [(metric, f"{label} {spec.title}") for metric, label in spec.labels.items()]
    task = task_for(snapshot.env)
    return {
        "charts": charts,
        "record_rows": record_rows(snapshot),
        "progress_rows": task.progress_rows(snapshot.metrics),
        "score_decimals": task.score_decimals,
    }


class Site(Flask):
    """What is served, and to whom."""

    def __init__(self, run: Path, board_fps: float) -> None:
        super().__init__(__name__, static_folder=None)
        self.remote, self.frame_seconds = RemoteRun(run, follows_path=True), 1 / board_fps
        self.audience, self.scene = Audience(self.frame_seconds), LiveScene()

    def snapshot(self) -> Snapshot:
        snapshot, problem = self.remote.read()
        if snapshot is None:
            raise InputError(problem)
        return snapshot


def make_app(run: Path, board_fps: float, token: str | None, host: str = LOCAL_NAMES[1]) -> Site:
    """With no token, only requests that name this machine are answered."""
    app = Site(run, board_fps)

    @app.before_request
    def guard() -> Response | None:
        if token is None:
            # Another name means a foreign page that has pointed its own name at this machine.
            name = request.host if request.host.endswith("]") else request.host.rsplit(":", 1)[0]
            known = name.lower() in (*LOCAL_NAMES, host)
            return None if known else Response("Unknown Host header\n", 403, mimetype="text/plain")
        given = request.args.get("token") or (request.authorization and request.authorization.token)
        if secrets.compare_digest((given or "").encode(), token.encode()):
            return None
        return Response(
            "Use the address that was printed, with its token\n", 401, mimetype="text/plain"
        )

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(WalkerError)
    def unreadable(error: WalkerError) -> Response:
        return Response(readable(f"{error}\n"), 503, mimetype="text/plain")

    @app.get("/")
    def page() -> bytes:
        return resources.files("walker_tui.viewers").joinpath("dashboard.html").read_bytes()

    @app.get("/api/page")
    def content() -> Response:
        reading, tab = app.remote.read(), request.args.get("tab")
        if tab and not app.audience.is_due(tab, reading):
            return Response(status=204)
        response = Response(to_json(describe_page(reading)), mimetype="application/json")
        if tab:
            response.call_on_close(lambda: app.audience.was_sent(tab, reading))
        return response

    @app.get("/api/scene")
    def scene() -> Response:
        return Response(to_json(app.scene.frame(app.remote.policy)), mimetype="application/json")

    @app.get("/api/stats")
    def stats() -> Response:
        return Response(app.snapshot().to_json(), mimetype="application/json")

    @app.get("/api/plugins")
    def plugins() -> Response:
        return jsonify(_from_plugins(app.snapshot()))

    @app.get("/events")
    def events() -> Response:
        def stream() -> Iterator[bytes]:
            while True:
                snapshot = app.remote.read().snapshot
                yield b"data: %s\n\n" % snapshot.to_json() if snapshot else b": no stats\n\n"
                time.sleep(app.frame_seconds)

        return Response(stream(), mimetype="text/event-stream")

    return app


def needs_token(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_loopback
    except ValueError:  # a name
        return host != "localhost"


def open_server(run: Path, host: str, port: int, board_fps: float) -> tuple[BaseWSGIServer, str]:
    """The server, not yet serving, and the address to give a browser."""
    token = secrets.token_urlsafe(18) if needs_token(host) else None
    app = make_app(run, board_fps, token, host)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # its request log would show the token
    is_v6 = ":" in host
    # Bound here, because werkzeug answers a taken port by exiting the process.
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET
        )
    except OSError as error:
        raise WalkerError(
            f"cannot serve the dashboard on {host} port {port}: {error.strerror}"
        ) from error
    with listener:
        server = make_server(host, port, app, threaded=True, fd=listener.fileno())
        name = f"[{host}]" if is_v6 else host
        address = f"http://{name}:{listener.getsockname()[1]}/"
    return server, f"{address}?token={token}" if token else address
