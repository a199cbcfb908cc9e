"""A pygame window, in a child process, that follows a run's newest policy."""

from collections.abc import Callable
from contextlib import closing
from threading import Event, Thread

from walker_tui.children import Child
from walker_tui.engine.policy import Policy
from walker_tui.errors import WalkerError

FRAMES_PER_POLICY = 5
WAIT_SECONDS = 0.1


def _show_frames(policy: Policy) -> bool:
    from walker_tui.viewers.window import show_frames  # only the child needs Gymnasium for it

    return show_frames(policy, FRAMES_PER_POLICY)


class FollowingWindow:
    """Whatever becomes of the window, training goes on. `tell` is called from another thread."""

    def __init__(
        self, newest_policy: Callable[[], Policy | None], tell: Callable[[str], object]
    ) -> None:
        self._newest_policy, self._tell = newest_policy, tell
        self._closed = Event()
        self._closed.set()

    @property
    def is_open(self) -> bool:
        return not self._closed.is_set()

    def open(self) -> None:
        self._closed, self._child = Event(), Child()
        self._thread = Thread(target=self._follow, args=(self._child, self._closed), name="window")
        self._thread.start()

    def close(self) -> None:
        if self.is_open:
            self._closed.set()
            self._child.kill()
            self._thread.join()

    def _follow(self, child: Child, closed: Event) -> None:
        message = "The window was closed"
        with closing(child):
            try:
                while (policy := self._newest_policy()) is None and not closed.wait(WAIT_SECONDS):
                    pass
                if policy and child.call(_show_frames, policy):
                    self._tell("The window is open")
                    while child.call(_show_frames, self._newest_policy() or policy):
                        pass
            except WalkerError as error:
                message = f"The window has gone: {error}"
        if not closed.is_set():
            closed.set()
            self._tell(message)
