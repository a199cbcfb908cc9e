"""What every part of the benchmark shares."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from walker_tui.bench.figures import Work
from walker_tui.cl.device import Device
from walker_tui.config.request import Request, from_values
from walker_tui.config.schema import Config
from walker_tui.engine.training.backends import BackendChain
from walker_tui.engine.training.trainer import Trainer
from walker_tui.host.making import describe

# Past the first falls, whose many resets are not typical of a run.
WARM_UP_STEPS = 1_500_000


@dataclass(frozen=True)
class Setting:
    device: Device
    device_choice: str | None
    repeats: int
    seeds: int
    cleanups: ExitStack = field(default_factory=ExitStack)

    def request(self, settings: dict[str, object]) -> Request:
        chosen = {"device": self.device_choice, "compute_chain": "opencl"}
        return Request(from_values(chosen | settings, "bench"))

    def config(self) -> Config:
        return self.request({}).config()

    def trainer(self, **settings: object) -> Trainer[Any]:
        request = self.request(settings)
        chain = BackendChain(request, describe(request.recipe()), lambda *_: self.device)
        return self.cleanups.enter_context(closing(chain)).first()


def training_work(trainer: Trainer[Any], warm_up_steps: int = 0) -> Work:
    """Collecting and learning, as at the start of a budget."""
    shares = [0.0] * (trainer.queueing.most_updates if trainer.queueing else 1)
    numbers = count(0, len(shares))

    def work() -> float:
        return sum(each.steps for each in trainer.iterate_many(next(numbers), shares))

    while warm_up_steps > 0:
        warm_up_steps -= int(work())
    return work


def stock_work(env: Any, actions: Sequence[Any]) -> Work:
    env.reset(seed=0)

    def work() -> float:
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()
        return len(actions)

    return work
