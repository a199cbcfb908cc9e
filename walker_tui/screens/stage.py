"""The walker, playing a policy in the stock env at real speed."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from textual.message import Message

from walker_tui.engine.policy import Policy
from walker_tui.envs.scene import Scene, is_walker, read_scene
from walker_tui.model.network import Array
from walker_tui.screens.canvas import Canvas, FramedDrawing

if TYPE_CHECKING:
    from walker_tui.engine.player import Player

FRAMES_A_SECOND = 23
LONGEST_CATCH_UP_SECONDS = 0.25
VIEW_METRES = np.array([7.0, 3.6])  # at least this much is in view
HULL_AT = np.array([0.33, 0.24])  # shares of the width and the height
CAMERA_LAG = 0.97  # a frame; the camera's height should not bob with each stride
MARK_METRES = 5
HATCH = np.array([[-depth, depth] for depth in range(3, 16, 2)])  # dots under each metre's mark


class Stage(FramedDrawing):
    INKS = ("soil", "lidar", "ground", "left-leg", "right-leg", "hull", "caption", "frame", "title")
    COMPONENT_CLASSES: ClassVar[set[str]] = set(INKS)

    class Played(Message):
        """The player has moved."""

    def __init__(self, newest_policy: Callable[[], Policy | None], seed: int = 0) -> None:
        super().__init__()
        self._newest_policy, self._seed = newest_policy, seed
        self.player: Player | None = None
        self.scene: Scene | None = None
        self.speed = 1.0
        self.is_paused = False
        self._camera_y = 0.0
        self._steps_owed = 0.0
        self._ticked_at = time.monotonic()

    def on_mount(self) -> None:
        self._tick()
        self.set_interval(1 / FRAMES_A_SECOND, self._tick)

    def _tick(self) -> None:
        now = time.monotonic()
        seconds, self._ticked_at = min(now - self._ticked_at, LONGEST_CATCH_UP_SECONDS), now
        if not self.display or (policy := self._newest_policy()) is None:
            return
        if self.player is None:
            self._begin(policy, self._seed)
        elif not self.is_paused:
            self._steps_owed += seconds * self.speed * self.player.steps_a_second
            steps, self._steps_owed = divmod(self._steps_owed, 1)
            self.play(int(steps))

    def play(self, steps: int) -> None:
        """An episode's last step stays in view until the next call."""
        player, policy = self.player, self._newest_policy()
        if not (player and policy and steps):
            return
        if player.ended:
            self.next_terrain()
            return
        for _ in range(steps):
            if not player.ended:
                player.step(policy)
        self._show()

    def next_terrain(self) -> None:
        if self.player and (policy := self._newest_policy()):
            self._begin(policy, self.player.seed + 1)

    def _begin(self, policy: Policy, seed: int) -> None:
        from walker_tui.engine.player import Player  # Gymnasium would hold up the first frame

        self.on_unmount()
        self.player, self.scene = Player(policy.env, seed), None
        self._show()

    def on_unmount(self) -> None:
        if self.player:
            self.player.close()

    def _show(self) -> None:
        assert self.player
        if is_walker(self.player.env_id):
            lag = CAMERA_LAG if self.scene else 0.0
            self.scene = scene = read_scene(self.player.env.unwrapped)
            below = np.interp(scene.position[0], *scene.ground.T)
            self._camera_y = lag * self._camera_y + (1 - lag) * (below + 2.2)
        self.redraw()
        self.post_message(self.Played())

    def paint(self, canvas: Canvas) -> None:
        player, scene = self.player, self.scene
        if player is None:
            canvas.label(1, 0, "waiting for the first policy", "soil")
            return
        caption = f"step {player.steps}  reward {player.score:z.0f}"
        if scene is None:
            canvas.label(1, 2, "Only walkers are drawn here: use the window.", "soil")
        else:
            caption = f"{scene.distance:z.1f} m  {caption}"
            self._paint_scene(canvas, scene)
        canvas.label(canvas.columns - len(caption) - 1, 0, caption, "caption")

    def _paint_scene(self, canvas: Canvas, scene: Scene) -> None:
        size = np.array([canvas.width, canvas.height])
        scale = (size / VIEW_METRES).min()  # dots a metre
        camera = np.array([scene.position[0], self._camera_y])
        spare_height = np.array([0, size[1] - scale * VIEW_METRES[1]])
        anchor = HULL_AT * (size - spare_height) + 0.7 * spare_height

        def seen(points: Array) -> Array:
            return np.asarray(anchor + (points - camera) * (scale, -scale))

        left = camera[0] - anchor[0] / scale
        metres = np.arange(math.floor(left - scene.start_x), left - scene.start_x + size[0] / scale)
        x = metres + scene.start_x
        tops = seen(np.array([x, np.interp(x, *scene.ground.T)]).T)
        canvas.dots(tops[:, None] + HATCH, "soil")
        for metre, across in zip(metres.tolist(), tops[:, 0].tolist(), strict=True):
            if metre >= 0 and metre % MARK_METRES == 0:
                canvas.label(int(across / 2), canvas.rows - 1, f"{metre:.0f} m", "ground")
        eye, ends = seen(scene.position), seen(scene.lidar_ends)
        dots_a_ray = int(np.abs(ends - eye).max() / 6) + 2
        canvas.dots(np.linspace(eye, ends, dots_a_ray), "lidar")
        canvas.line(seen(scene.ground), "ground")
        for limb in scene.legs[0]:
            canvas.shape(seen(limb), "left-leg", filled=False)  # told apart without colour too
        for limb in scene.legs[1]:
            canvas.shape(seen(limb), "right-leg")
        canvas.shape(seen(scene.hull), "hull")


class LiveStage(Stage):
    """During training. A walker that gets nowhere starts again, long before its time limit."""

    BORDER_TITLE = "The newest policy, in the stock env"
    PATIENCE_STEPS = 150
    LEAST_METRES = 0.5

    def __init__(self, newest_policy: Callable[[], Policy | None]) -> None:
        super().__init__(newest_policy)
        self._milestone = (0.0, 0)  # distance and step

    def on_stage_played(self) -> None:
        if self.player and self.scene:
            distance, steps = self._milestone
            if self.player.steps < steps or self.scene.distance > distance + self.LEAST_METRES:
                self._milestone = (self.scene.distance, self.player.steps)
            elif self.player.steps > steps + self.PATIENCE_STEPS:
                self._milestone = (0.0, 0)
                self.next_terrain()
