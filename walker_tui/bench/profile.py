"""Where the time goes in a real run, with its logs, saves and validation."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from walker_tui.bench.figures import Figure
from walker_tui.bench.setting import Setting
from walker_tui.cl.choice import DeviceWish
from walker_tui.cl.device import Launch, busy_seconds
from walker_tui.engine.run.control import Control
from walker_tui.engine.run.helpers import Helpers

SECONDS_PER_SAMPLE = 2.0
POLL_SECONDS = 0.1
UNREACHABLE_SCORE = 1e6  # so that no stock test starts
LEAST_SHARE = 0.5  # per cent, for a kernel to get a line


def shares_of_time(launches: Sequence[Launch], cores: int) -> dict[str, float]:
    """Per cent of the cores' time, by kernel. A launch of one task keeps only one core busy."""
    wall = 1e-9 * (launches[-1].event.profile.end - launches[0].event.profile.start)
    shares: dict[str, float] = defaultdict(float)
    for name, tasks, event in launches:
        shares[name] += 100 * busy_seconds([event]) * min(tasks / cores, 1) / wall
    return shares


def profile(setting: Setting) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as run, closing(Helpers()) as helpers:
        device = helpers.open_device(DeviceWish(setting.device_choice))
        request = setting.request({"steps": "1000M", "until": UNREACHABLE_SCORE})
        control, samples = Control(request, Path(run), helpers=helpers), []
        outcome = control.start()
        try:
            # Until then, the validator's child is loading torch.
            while not (control.snapshot.validation.checks or outcome.done()):
                time.sleep(POLL_SECONDS)
            for _ in range(setting.repeats):
                device.profile.launches, device.profile.is_on = [], True
                time.sleep(SECONDS_PER_SAMPLE)
                samples.append(device.profile.launches)
        finally:
            device.profile.is_on = False
            control.stop()
    shares = [shares_of_time(each, device.cores if device.is_cpu else 1) for each in samples]
    yield Figure("Time in kernels, during a run", "%", [sum(each.values()) for each in shares])
    for name in sorted(shares[0], key=lambda name: -shares[0][name]):
        if shares[0][name] >= LEAST_SHARE:
            yield Figure(f"  in {name}", "%", [each[name] for each in shares])
