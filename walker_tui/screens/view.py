"""What a task gives to draw its env in the terminal."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from walker_tui.report import score_text
from walker_tui.screens.canvas import Canvas
from walker_tui.screens.panes import Row

if TYPE_CHECKING:
    from walker_tui.engine.evaluation.player import Player

# style.tcss gives their colours. Where two meet in a character, the later one shows.
VIEW_INKS = (
    "muted",
    "faint-alert",
    "success",
    "scenery",
    "accent",
    "primary",
    "subject",
    "alert",
    "caption",
)


def usual_caption(player: "Player") -> str:
    return f"step {player.steps}  reward {score_text(player.score, player.recipe.id)}"


class View(ABC):
    """One is made for each episode, just after the reset. It reads `player.env`.

    Its module is imported before the first screen is drawn, so it should not import Gymnasium.
    """

    seed_label: ClassVar[str] = "seed"
    action_names: ClassVar[Sequence[str]] = ()  # for continuous actions, which are else numbered
    details_title: ClassVar[str | None] = None  # of a box in `replay`, which shows `detail_rows`

    def __init__(self, player: "Player") -> None:
        self.player = player

    def update(self) -> None:  # noqa: B027
        """Called once a frame, after the player has taken one step or more."""

    @abstractmethod
    def paint(self, canvas: Canvas) -> None:
        """In `VIEW_INKS`. The caption is written over the top row."""

    def caption(self) -> str:
        return usual_caption(self.player)

    def detail_rows(self) -> list[Row]:
        return []

    def is_stuck(self) -> bool:
        """If so, the training screen goes on to the next episode."""
        return False
