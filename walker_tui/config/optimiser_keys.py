"""The keys of an algorithm that lets the user choose its optimiser."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from walker_tui.config.schema import Config, Fraction, Positive
from walker_tui.networks.optimiser import OptimiserSettings

MUON_SAMPLES_PER_WIDTH = 16  # with fewer in a minibatch, Muon would add over half to an update


class OptimiserKeys(Config):
    optimiser: Literal["auto", "adam", "adamw", "muon", "sgd"] = "auto"
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.0
    weight_decay: Fraction = 0.0
    muon_gain: Positive = 12.0

    @property
    def uses_muon(self) -> bool:
        is_cheap = self.mini_batch_size >= MUON_SAMPLES_PER_WIDTH * max(self.hidden)
        return self.optimiser == "muon" or (self.optimiser == "auto" and is_cheap)

    def optimiser_settings(self, lr: float, head_floor: float = -math.inf) -> OptimiserSettings:
        return OptimiserSettings(
            lr,
            self.max_grad_norm,
            self.muon_gain if self.uses_muon else 0.0,
            head_floor,
            weight_decay=self.weight_decay,
            is_decay_decoupled=self.optimiser not in ("adam", "sgd"),
            sgd_momentum=self.momentum if self.optimiser == "sgd" else None,
        )

    def idle_optimiser_keys(self) -> Iterable[tuple[str, str]]:
        if self.optimiser != "sgd":
            yield "momentum", f"optimiser is {self.optimiser}"
