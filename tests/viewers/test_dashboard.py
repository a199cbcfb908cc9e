import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest
from helpers import COMMAND, ENDLESS, TINY, as_flags, read_json, run_cli, wait_until
from selenium import webdriver

from walker_tui.viewers.dashboard import make_app, needs_token

MARKUP = "<img src=x onerror=document.title='run'> & <b>"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = (
        "headless disable-gpu disable-background-networking disable-component-update no-first-run"
    )
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@contextmanager
def started(*arguments):
    """The process, and the address that it prints."""
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            words = (word for line in server.stdout for word in line.split())
            yield server, next(word for word in words if word.startswith("http://127.0.0.1:"))
        finally:
            server.terminate()


def text_of(browser, name):
    return (
        browser.execute_script("return document.getElementById(arguments[0])?.textContent", name)
        or ""
    )


@pytest.mark.slow
def test_the_page_follows_a_run_and_says_when_it_is_stale(browser, headless):
    with started("dashboard", "run", "--port=0") as (server, address):
        browser.get(address)
        before = wait_until(lambda: text_of(browser, "progress"))
        wait_until(lambda: text_of(browser, "progress") != before)
        wait_until(lambda: "passed" in text_of(browser, "validation"))
        assert "Kernel cache" in text_of(browser, "memory")
        assert (
            browser.execute_script("return document.querySelector('#returns .curve').points.length")
            > 5
        )
        assert text_of(browser, "stale") == ""
        headless.kill()
        wait_until(lambda: "trainer has died" in text_of(browser, "stale"))
        server.kill()
        wait_until(lambda: "does not answer" in text_of(browser, "stale"))


@pytest.mark.slow
def test_names_and_messages_stay_text(browser, run_copy):
    stats = read_json(run_copy / "live_stats.json") | {"env": MARKUP, "diagnosis": MARKUP}
    stats["notices"][0]["text"] = MARKUP
    (run_copy / "live_stats.json").write_text(json.dumps(stats))
    with started("dashboard", "--port=0") as (_, address):
        browser.get(address)
        wait_until(
            lambda: all(MARKUP in text_of(browser, n) for n in ("title", "warnings", "events"))
        )
        assert browser.find_elements("css selector", "img, b") == []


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
    for path in ("/", "/api/stats", "/events"):
        assert [client.get(f"{path}{query}").status_code for query in ("", "?token=é")] == [
            401,
            401,
        ]
    assert client.get("/api/stats?token=secret").status_code == 200


@pytest.mark.slow
def test_training_serves_it_and_a_stalled_browser_holds_nothing_up():
    flags = as_flags(
        ENDLESS | {"dashboard.enabled": True, "dashboard.port": 0, "dashboard.board_fps": 60}
    )
    with started("train", *flags) as (_, address), urlopen(f"{address}events"):
        steps = json.load(urlopen(f"{address}api/stats"))["steps"]
        wait_until(lambda: json.load(urlopen(f"{address}api/stats"))["steps"] > steps + 500_000)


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
