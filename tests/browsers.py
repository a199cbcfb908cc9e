"""Two browser engines behind one small interface, and the servers that they visit.

Neither can look up a name, so they reach nothing but those servers.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from itertools import count

import websocket
from helpers import COMMAND, PATIENCE_SECONDS, wait_until
from selenium import webdriver

CHROMIUM_FLAGS = (
    "headless",
    "disable-gpu",
    "disable-background-networking",
    "disable-component-update",
    "no-first-run",
    "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # no DNS over HTTPS
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
}


@contextmanager
def serving(*arguments):
    """Runs a command of ours. Gives the process, and the address that it prints."""
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            words = (word for line in server.stdout for word in line.split())
            yield server, next(word for word in words if word.startswith("http://127."))
        finally:
            server.terminate()


class Browser:
    """It speaks WebDriver BiDi, which needs no geckodriver."""

    def __init__(self, connection):
        self._connection, self._numbers = connection, count()

    def call(self, method, **params):
        number = next(self._numbers)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._connection.recv())).get("id") != number:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]


class Tab:
    def __init__(self, browser, address):
        self._browser = browser
        self._context = browser.call("browsingContext.create", type="tab")["context"]
        self._call("navigate", url=address, wait="complete")

    def _call(self, method, **params):
        return self._browser.call(f"browsingContext.{method}", context=self._context, **params)

    def evaluate(self, expression):
        answer = self._browser.call(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def text(self, name):
        return self.evaluate(f"document.getElementById({name!r})?.textContent") or ""

    def shows(self, name, text):
        wait_until(lambda: text in self.text(name))

    def resize(self, width, height):
        self._call("setViewport", viewport={"width": width, "height": height})

    def close(self):
        self._call("close")


@contextmanager
def _connected(address):
    connection = websocket.create_connection(address, PATIENCE_SECONDS, suppress_origin=True)
    with closing(connection):
        yield Browser(connection)


@contextmanager
def chromium(profile):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = shutil.which("chromium"), True
    own = [f"user-data-dir={profile}", *["no-sandbox"] * (os.geteuid() == 0)]
    for flag in (*CHROMIUM_FLAGS, *own):
        options.add_argument(f"--{flag}")
    with (
        webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver,
        _connected(driver.capabilities["webSocketUrl"]) as browser,
    ):
        yield browser


@contextmanager
def firefox(profile):
    lines = (f'user_pref("{name}", {json.dumps(v)});\n' for name, v in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--profile", profile, "--remote-debugging-port=0"]
    log, environment = profile / "output.log", os.environ | {"HOME": str(profile)}
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            address = wait_until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()))[0]
            with _connected(f"{address}/session") as browser:
                browser.call("session.new", capabilities={})
                yield browser
        finally:
            process.terminate()
