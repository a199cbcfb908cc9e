"""Makes the README's clip and the tutorial's picture from real runs: python scripts/capture.py"""

import asyncio
import os
import re
import tempfile
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it

import walker_tui
from walker_tui.app import TrainingApp
from walker_tui.cli import main as command
from walker_tui.config.request import Request
from walker_tui.engine.run.control import Control

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "app.svg"
CLIP = PICTURE.with_name("race.gif")
MOST_CLIP_BYTES = 2_000_000
SIZE = (120, 38)
BUDGET_USED = 0.5


async def capture(control: Control) -> str:
    app = TrainingApp(control)
    async with app.run_test(size=SIZE):
        while control.snapshot.budget_used < BUDGET_USED and not control.has_ended:
            await asyncio.sleep(0.1)
        return app.export_screenshot(title="walker-tui train", simplify=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        run = walker_tui.train()["run_dir"]
        if status := command(["replay", run, "--history", "--video", str(CLIP)]):
            raise SystemExit(status)
        if (size := CLIP.stat().st_size) > MOST_CLIP_BYTES:
            raise SystemExit(f"{CLIP} has {size:,} bytes, which is too many for a README")
        control = Control(Request({}))
        try:
            picture = asyncio.run(capture(control))
        finally:
            control.stop()
    # The web fonts go, because a picture in a README may fetch nothing.
    PICTURE.write_text(re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL), "utf-8")


if __name__ == "__main__":
    main()
