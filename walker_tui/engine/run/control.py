"""A front end's hold on a session, which trains in a thread of its own.

This module is light, so that a front end can draw before the engine is imported.
"""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Protocol

from walker_tui.config.env_kwargs import is_argument
from walker_tui.config.request import Request, from_values
from walker_tui.engine.policy import Policy
from walker_tui.engine.run.channel import Channel
from walker_tui.engine.run.helpers import Helpers
from walker_tui.engine.run.plan import plan_run
from walker_tui.engine.run.summary import Summary
from walker_tui.engine.saved_policy import saved_config
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import Stopped
from walker_tui.plugins import task_for
from walker_tui.runs.commands import Command
from walker_tui.runs.directory import LAST
from walker_tui.runs.opening import open_checkpoint
from walker_tui.runs.snapshot import Notice, Snapshot

FOLLOW_SECONDS = 0.1
# A changed env would otherwise lose what a preset has tuned for the one that it came from.
CARRIED_KEYS = ("steps", "num_envs", "update_interval", "mini_batch_size", "lr")


class Feed(Protocol):
    """A run as a screen sees it, whether it trains in this process or in another."""

    @property
    def snapshot(self) -> Snapshot: ...

    @property
    def policy(self) -> Policy | None: ...

    def send(self, command: Command) -> None: ...


class Control(Channel):
    def __init__(
        self,
        request: Request,
        run_dir: Path | None = None,
        resume: Path | None = None,
        helpers: Helpers | None = None,
    ) -> None:
        """With `resume`, the request holds only what should differ from the checkpoint's."""
        self.plan = plan_run(request, run_dir, resume)
        super().__init__(self._first_snapshot())
        self.outcome: Future[Summary] | None = None
        self._lent_helpers = helpers

    @property
    def request(self) -> Request:
        return self.plan.request

    def _first_snapshot(self) -> Snapshot:
        config = self.request.config()
        return Snapshot(config.env, config.seed, activity="loading", pid=os.getpid())

    def start(self) -> Future[Summary]:
        """Trains in a thread, which alone touches OpenCL."""
        threads = ThreadPoolExecutor(1, "session")
        self.outcome = threads.submit(self._train)
        threads.shutdown(wait=False)
        return self.outcome

    def _train(self) -> Summary:
        from walker_tui.engine.run.launch import launch

        return launch(self.plan, self, self._lent_helpers)

    def train_further(self, steps: int) -> None:
        """Starts again after the end, with `steps` more as the only stop rule."""
        assert self.outcome and self.snapshot.run_dir
        wait([self.outcome])
        rules = dict.fromkeys(["minutes", "max_episodes", "until"])
        rules["env"] = self.snapshot.env  # named again, in case it imports a module
        budget = from_values(rules | {"steps": self.snapshot.steps + steps}, "training further")
        self.plan = plan_run(
            Request(budget, code=self.request.user_code), None, Path(self.snapshot.run_dir)
        )
        self.expect_session()
        self.publish(state="starting", activity="loading")
        self.start()

    def go_on_in(self, recipe: EnvRecipe) -> None:
        """After the end, starts a new run from the last weights, in another env."""
        assert self.outcome
        last = Path(self.outcome.result()["run_dir"], LAST)  # it raises if that run has failed
        config = saved_config(open_checkpoint(last), last)
        kept = {
            key: setting
            for key, setting in self.request.settings.items()
            if key not in ("until", "max_episodes") and not is_argument(key)
        }
        carried = (*CARRIED_KEYS, *task_for(config.env).variant_keys)
        values = {key: getattr(config, key) for key in carried}
        values |= {"env": recipe.id, "env_kwargs": recipe.kwargs, "start_from": last}
        settings = kept | from_values(values, "the changed env")
        self.plan = plan_run(Request(settings, code=self.request.user_code), None, None)
        self.expect_session()
        self.expect_run(self._first_snapshot())
        self.start()

    def follow(self) -> Iterator[list[Notice]]:
        """Starts, and yields the new notices, often none, until the session has ended."""
        outcome, seen, is_over = self.start(), 0, False
        while not is_over:
            wait([outcome], FOLLOW_SECONDS)
            is_over = self.has_ended
            notices = self.snapshot.notices_after(seen)
            seen = notices[-1].number if notices else seen
            yield notices

    def stop(self) -> Summary:
        """Saves and stops, unless the session has ended already, and gives its outcome."""
        self.send(Command("stop"))
        if self.outcome is None or (self.has_ended and not self.outcome.done()):
            raise Stopped
        return self.outcome.result()

    @property
    def has_ended(self) -> bool:
        """A session that is stopped before it begins has nothing to save, and is not waited for."""
        return bool(self.outcome and self.outcome.done()) or self.was_stopped_before_beginning
