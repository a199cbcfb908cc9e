"""The dashboard's page, in Chromium and in Firefox."""

from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Thread

import pytest
from browsers import Tab, chromium, firefox, serving
from helpers import ENDLESS, ROOT, as_flags, read_json, wait_until
from made_up import made_up_run, store

from walker_tui.report import count, score_text
from walker_tui.runs.commands import Command, post_command
from walker_tui.runs.snapshot import Notice
from walker_tui.viewers.dashboard import open_server

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='run'> & <b>"
RAINBOW = ROOT / "tests/fixtures/released/runs/rainbow"
NAMED_LOOPBACK = "127.1"  # it counts as a name, so it needs the token


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    with ExitStack() as tabs:
        yield lambda address: tabs.enter_context(closing(Tab(browser, address)))


@contextmanager
def served(run, host="127.0.0.1", port=0, board_fps=2):
    server, address = open_server(run, host, port, board_fps)
    thread = Thread(target=server.serve_forever, args=(0.05,))
    thread.start()
    try:
        yield address, server.port
    finally:
        server.shutdown()
        thread.join()  # it closes the port as it ends


def test_it_follows_a_run_and_says_when_it_is_stale(visit, headless):
    with serving("dashboard", "run", "--port=0") as (server, address):
        tab = visit(address)
        before = wait_until(lambda: tab.text("progress"))
        wait_until(lambda: tab.text("progress") != before)
        tab.shows("memory", "Kernel cache")
        curve = "document.querySelector('#chart-training_return .line').points.length"
        wait_until(lambda: tab.evaluate(curve) > 5 and not tab.text("stale"))
        headless.kill()
        tab.shows("stale", "trainer has died. To go on: walker-tui train --resume run")
        server.kill()
        tab.shows("stale", "does not answer")


def test_a_run_that_serves_it_is_watched_to_the_end(visit):
    dashboard = {"dashboard.enabled": True, "dashboard.port": 0, "dashboard.board_fps": 0.01}
    with serving("train", "--run-dir=run", *as_flags(ENDLESS | dashboard)) as (trainer, address):
        tab = visit(address)
        visit("about:blank")  # which hides the first
        tab.shows("state", "training")
        post_command(Path("run"), Command("evaluate"))
        wait_until(lambda: read_json("run/live_stats.json")["best"])
        post_command(Path("run"), Command("stop"))
        trainer.communicate()
    tab.evaluate("void (console.warn = () => { window.wasRefused = true })")
    wait_until(lambda: tab.evaluate("window.wasRefused"))
    summary, result = read_json("run/summary.json"), tab.text("progress")
    assert (trainer.returncode, tab.text("state"), tab.text("stale")) == (0, "stopped", "")
    assert f"Stock score{score_text(summary['best_score'], summary['env'])} ±" in result
    assert result.startswith("Result") and f"Steps/s{count(summary['steps_per_second'])}" in result


def test_another_run_on_the_same_port_leaves_nothing_of_the_last(visit):
    with served(store(made_up_run())) as (address, port):
        tab = visit(address)
        tab.shows("chart-policy_loss", "policy")
    tab.shows("stale", "does not answer")
    with served(RAINBOW, port=port):
        tab.shows("chart-beyond_range", "beyond the range")
        assert (tab.text("chart-policy_loss"), tab.text("stale")) == ("", "")
        assert "318.5" not in tab.text("cards")


def test_it_says_when_the_stats_cannot_be_read_and_recovers(visit):
    run = store(made_up_run())
    with served(run) as (address, _):
        tab = visit(address)
        tab.shows("progress", "12M of 30M")
        (run / "live_stats.json").write_text('{"steps": ')
        tab.shows("stale", "live_stats.json: damaged")
        assert "12M of 30M" in tab.text("progress")
        store(replace(made_up_run(), state="testing", activity="stock episode 7 of 100"))
        tab.shows("activity", "stock episode 7 of 100")
        assert tab.text("stale") == "" and "Budget40%" in tab.text("progress")


def test_on_a_phone_it_fits_and_the_stale_warning_stays_in_view(visit):
    with served(store(made_up_run()), board_fps=0.01) as (address, _):
        tab = visit(address)
        tab.resize(360, 640)
        tab.shows("events", "solved")
        assert tab.text("stale") == ""
        tab.evaluate("scrollTo(0, 1e5)")
        store(made_up_run(), age=60)
        tab.shows("stale", "Stale: ")
        box = tab.evaluate("document.getElementById('stale').getBoundingClientRect()")
        assert tab.evaluate("scrollY") > 1000 and 0 <= box["top"] < box["bottom"] < 640
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_seventh_tab_is_served(visit):
    with served(store(made_up_run())) as (address, _):
        tabs = [visit(address) for _ in range(7)]
        store(replace(made_up_run(), state="finished"))
        for tab in tabs:
            tab.shows("state", "finished")


def test_the_token_opens_the_page_and_no_other_servers(visit):
    with served(store(made_up_run()), NAMED_LOOPBACK) as (address, port):
        bare, _, token = address.partition("?token=")
        assert token and "with its token" in visit(bare).evaluate("document.body.textContent")
        tab = visit(address)
        tab.shows("progress", "318.5 ± 4.2")
    with served(RAINBOW, NAMED_LOOPBACK, port):
        tab.shows("stale", "with its token")
        assert tab.text("cards") == ""


def test_names_and_messages_stay_text(visit):
    notices = (Notice(1, 0.0, MARKUP, False),)
    run = store(replace(made_up_run(), env=MARKUP, diagnosis=MARKUP, notices=notices))
    with served(run) as (address, _):
        tab = visit(address)
        for name in ("title", "warnings", "events"):
            tab.shows(name, MARKUP)
        assert tab.evaluate("document.querySelectorAll('img, b').length") == 0


def test_the_walker_moves_on_the_page(visit, tiny_run):
    with served(tiny_run) as (address, _):
        tab = visit(address)
        hull = "document.querySelector('#scene .subject')?.getAttribute('d') ?? ''"
        first = wait_until(lambda: tab.evaluate(hull))
        wait_until(lambda: tab.evaluate(hull) != first)
        tab.shows("caption", " m  step ")
