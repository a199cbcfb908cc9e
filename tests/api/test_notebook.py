"""In a real Jupyter kernel."""

from pathlib import Path

import nbformat
import pytest
from helpers import PATIENCE_SECONDS, ROOT, read_json, wait_until
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

ENDLESS_CELL = """
import gymnasium, walker_tui

class Coin(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def reset(self, seed=None, options=None): return 0, {}
    def step(self, action): return 0, action, True, False, {"is_success": action == 1}

summary = walker_tui.train(env=Coin, steps=10**12, backend="torch", run_dir="run")
print("returned", summary["state"])
"""


def test_the_plot_is_live_and_an_interrupt_saves_and_returns():
    manager, client = start_new_kernel()
    pictures, printed = set(), ""

    def read_message():
        nonlocal printed
        content = client.get_iopub_msg(timeout=PATIENCE_SECONDS)["content"]
        assert "traceback" not in content, content
        printed += content.get("text", "")
        if "info/is_success" in (html := content.get("data", {}).get("text/html", "")):
            pictures.add(html.partition("<pre>")[0])

    try:
        client.execute(ENDLESS_CELL)
        wait_until(lambda: read_message() or len(pictures) > 1)
        manager.interrupt_kernel()
        wait_until(lambda: read_message() or "returned stopped" in printed)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()
    assert read_json("run/summary.json")["steps"] > 0


@pytest.mark.exhaustive
def test_the_example_runs_to_its_card():
    notebook = nbformat.read(ROOT / "examples/own_env.ipynb", as_version=4)
    NotebookClient(notebook, timeout=2 * PATIENCE_SECONDS).execute()
    (card,) = Path("runs").glob("*/card")
    assert read_json(card / "results.json")["mean_reward"] > 0.7
