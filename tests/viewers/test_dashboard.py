"""The dashboard's routes, without a browser."""

import json
import os
import socket
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

import pytest
from browsers import serving
from helpers import ENDLESS, ROOT, TINY, as_flags, read_json, run_cli, wait_until
from made_up import made_up_run, store

from walker_tui.report import count
from walker_tui.viewers.dashboard import make_app, needs_token

RELEASED_RUNS = ROOT / "tests/fixtures/released/runs"


def cards_of(run):
    page = make_app(run, 2, None).test_client().get("/api/page").json
    return {card["id"]: card for card in page["cards"]}


def rows_of(card):
    return {row["label"]: row["text"] for row in card["rows"]}


def test_a_finished_run_shows_the_summarys_speed():
    run = RELEASED_RUNS / "rainbow"
    speed, cards = count(read_json(run / "summary.json")["steps_per_second"]), cards_of(run)
    assert speed != count(read_json(run / "live_stats.json")["metrics"]["steps_per_second"])
    assert rows_of(cards["progress"])["Steps/s"] == speed
    assert cards["chart-steps_per_second"]["title"] == f"Steps/s: {speed}"


def test_the_charts_are_those_of_the_runs_task_and_algorithm():
    rainbow, game = (cards_of(RELEASED_RUNS / name) for name in ("rainbow", "connect-four"))
    assert {"chart-beyond_range", "chart-replay_size"} <= rainbow.keys() - game.keys()
    assert len(game["chart-wins_random"]["chart"]["lines"]) == 3


def test_a_tab_gets_figures_at_board_fps_and_news_at_once():
    run = store(made_up_run())
    client = make_app(run, 1e-6, None).test_client()

    def status(tab="a"):
        with client.get(f"/api/page?tab={tab}") as answer:
            return answer.status_code

    assert status() == 200
    store(replace(made_up_run(), steps=13_000_000))
    assert [status(), status("b")] == [204, 200]
    store(replace(made_up_run(), state="finished"))
    assert [status(), status()] == [200, 204]


def test_the_routes_outlast_stats_that_cannot_be_read():
    run = store(made_up_run())
    (run / "live_stats.json").write_text("[]")
    client = make_app(run, 60, None).test_client()
    assert client.get("/api/stats").status_code == 503
    assert "live_stats.json: damaged" in client.get("/api/page").json["problem"]
    with client.get("/events") as events:
        assert next(events.response).startswith(b":")
        store(made_up_run())
        assert next(events.response).startswith(b"data: {")
    assert client.get("/api/plugins").json["score_decimals"] == 1


def test_a_name_that_is_not_utf_8_is_served():
    run = store(made_up_run(), os.fsdecode(b"caf\xe9"))
    assert rows_of(cards_of(run)["settings"])["Directory"] == r"caf\udce9"
    assert make_app(run, 2, None).test_client().get("/api/stats").json["steps"] == 12_000_000


@pytest.mark.slow
def test_it_starts_without_its_stats_and_its_config(run_copy):
    (run_copy / "live_stats.json").unlink()
    (run_copy / "config.yaml").write_text("{")
    with serving("dashboard", "--port=0") as (_, address):
        page = json.load(urlopen(f"{address}api/page"))
    assert "No such file" in page["problem"] and page["state"]["text"] == "finished"


def test_the_routes_give_strict_json_and_change_nothing(run_copy):
    stats = read_json(run_copy / "live_stats.json")
    stats["metrics"]["value_loss"] = float("nan")
    (run_copy / "live_stats.json").write_text(json.dumps(stats))
    client = make_app(run_copy, 60, None).test_client()
    assert client.get("/api/stats").json["metrics"]["value_loss"] is None
    with client.get("/events") as events:
        assert events.mimetype == "text/event-stream"
        assert json.loads(next(events.response).removeprefix(b"data: "))["steps"] == 10_240
    assert client.post("/api/stats").status_code == 405
    assert client.get("/last.safetensors").status_code == 404


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8765", 200), ("[::1]:80", 200), ("127.0.0.1", 200), ("localhost.example", 403)],
)
def test_the_host_header_is_checked(tiny_run, host, status):
    client = make_app(tiny_run, 2, None).test_client()
    assert client.get("/", headers={"Host": host}).status_code == status


def test_other_addresses_need_the_token(tiny_run):
    assert [*map(needs_token, ["127.0.0.1", "localhost", "::1"])] == [False] * 3
    assert [*map(needs_token, ["0.0.0.0", "::", "", "my-pc"])] == [True] * 4
    client = make_app(tiny_run, 2, "secret").test_client()
    for path in ("/", "/api/page", "/api/plugins", "/api/stats", "/events"):
        assert [client.get(f"{path}{query}").status_code for query in ("", "?token=é")] == [
            401,
            401,
        ]
    assert client.get("/api/stats?token=secret").status_code == 200
    assert client.get("/api/page", headers={"Authorization": "Bearer secret"}).status_code == 200


@pytest.mark.slow
def test_training_serves_it_through_a_stalled_browser_and_a_rename():
    flags = as_flags(
        ENDLESS | {"dashboard.enabled": True, "dashboard.port": 0, "dashboard.board_fps": 60}
    )
    with serving("train", "--run-dir=run", *flags) as (_, address), urlopen(f"{address}events"):
        steps = json.load(urlopen(f"{address}api/stats"))["steps"]
        Path("run").rename("renamed")
        wait_until(lambda: json.load(urlopen(f"{address}api/stats"))["steps"] > steps + 500_000)
        assert json.load(urlopen(f"{address}api/stats"))["run_dir"].endswith("renamed")


@pytest.mark.slow
def test_a_taken_port_gets_a_message(tiny_run):
    with socket.create_server(("127.0.0.1", 0)) as rival:
        port = rival.getsockname()[1]
        alone = run_cli("dashboard", tiny_run, "--port", port)
        flags = as_flags(TINY | {"dashboard.enabled": True, "dashboard.port": port})
        beside = run_cli("train", *flags, "--run-dir=run")
    assert (alone.returncode, len(alone.stderr.splitlines()), beside.returncode) == (1, 1, 0)
    assert "already in use" in alone.stderr and "already in use" in beside.stderr
    assert Path("run/best.safetensors").exists()
