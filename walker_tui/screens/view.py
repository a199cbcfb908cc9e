"""What a task gives to draw its env in the terminal."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from walker_tui.report import score_text
from walker_tui.report.surface import Surface
from walker_tui.screens.panes import Row

if TYPE_CHECKING:
    from PIL.Image import Image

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
    return f"step {player.steps}  return {score_text(player.score, player.recipe.id)}"


class View(ABC):
    """One is made for each episode, just after the reset. It reads `player.env`.

    Its module is imported before the first screen is drawn, so it should not import Gymnasium.
    """

    seed_label: ClassVar[str] = "seed"
    action_names: ClassVar[Sequence[str]] = ()  # for continuous actions, which are else numbered
    details_title: ClassVar[str | None] = None  # of a box in `replay`, which shows `detail_rows`
    can_be_shoved: ClassVar[bool] = False  # it has `shove`
    shares_scene: ClassVar[bool] = False  # it has `race_picture`

    def __init__(self, player: "Player") -> None:
        self.player = player
        self.was_shoved = False  # its episode then counts for nothing

    def update(self) -> None:  # noqa: B027
        """Called once a frame, after the player has taken one step or more."""

    @abstractmethod
    def paint(self, canvas: Surface) -> None:
        """In `VIEW_INKS`. The caption is written over the top row."""

    def paint_race(self, canvas: Surface, racers: Mapping[str, Self]) -> None:
        """With the others, by their labels, if they can share a scene. It is one of `racers`."""
        self.paint(canvas)

    def race_picture(self, racers: Mapping[str, Self], colours: Sequence[str]) -> "Image":
        """The same for a video, at `RACE_PIXELS`. Without it, each env's own frames are shown."""
        raise NotImplementedError

    def shove(self, direction: int) -> None:
        """Pushes the body in `player.env` to the left, for -1, or else to the right."""
        raise NotImplementedError

    def caption(self) -> str:
        return usual_caption(self.player)

    def detail_rows(self) -> list[Row]:
        return []

    def is_stuck(self) -> bool:
        """If so, the training screen goes on to the next episode."""
        return False
