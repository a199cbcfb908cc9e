"""What a run needs that takes seconds to start, so that one set can serve many runs in turn."""

from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

from walker_tui.children import RestartingChild
from walker_tui.host.output import Transcript

if TYPE_CHECKING:
    from walker_tui.cl.choice import DeviceWish
    from walker_tui.cl.device import Device
    from walker_tui.engine.evaluation.stock_players import StockPlayers


class Helpers:
    """Each starts, and is imported, when it is first asked for."""

    def __init__(self) -> None:
        self.transcript = Transcript()  # of these children, and of the run that has them
        self._started = ExitStack()
        self._devices: dict[DeviceWish, Device] = {}

    @cached_property
    def torch_child(self) -> RestartingChild:
        return self._started.enter_context(closing(RestartingChild(self.transcript)))

    @cached_property
    def players(self) -> "StockPlayers":
        from walker_tui.engine.evaluation.stock_players import StockPlayers

        return self._started.enter_context(closing(StockPlayers(self.transcript)))

    def open_device(self, wish: "DeviceWish") -> "Device":
        from walker_tui.engine.training.device_trial import open_training_device

        if wish not in self._devices:
            self._devices[wish] = open_training_device(wish)
        device = self._devices[wish]
        device.pool.free_held()  # the last run's buffers
        return device

    def close(self) -> None:
        self._started.close()
