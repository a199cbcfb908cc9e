"""When a screen or a window may make an env of its own to show the policy in."""

from walker_tui.engine.policy import Policy
from walker_tui.engine.run.control import Feed


class Spectator:
    """A robot may take only one client, so this lets training have the env first.

    Training makes its envs in its first update, and may close them for each test.
    """

    def __init__(self, feed: Feed) -> None:
        self._feed, self._may_play = feed, False
        self._training_since: int | None = 0  # the step at which it was seen to start or go on

    def _is_its_turn(self) -> bool:
        run = self._feed.snapshot
        if run.state != "training":
            self._training_since = None
            return run.is_over or (run.state == "paused" and run.steps > 0 and not run.activity)
        if self._training_since is None:
            self._training_since = run.steps
        return run.steps > self._training_since

    def newest_policy(self) -> Policy | None:
        self._may_play = self._may_play or self._is_its_turn()
        return self._feed.policy if self._may_play else None
