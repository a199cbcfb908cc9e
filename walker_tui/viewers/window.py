"""The pygame window. SDL wants a process's main thread."""

import os

from walker_tui.engine.evaluation.player import Player
from walker_tui.engine.policy import Policy
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.errors import WalkerError
from walker_tui.plugins import env_title
from walker_tui.report import score_text

UNSEEN_DRIVERS = ("offscreen", "dummy")  # SDL falls back to these without a word
MOST_STEPS_PER_FRAME = 5


class Window:
    def __init__(self, recipe: EnvRecipe, seed: int) -> None:
        self.player = Player(recipe, seed, drawn=True)
        first_frame = self.player.frame()
        import pygame

        try:
            pygame.display.init()
        except pygame.error as error:
            raise WalkerError(f"no window can open: {error}") from error
        if pygame.display.get_driver() in UNSEEN_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
            raise WalkerError(
                "no window can open: there is no display (replay with --video FILE.mp4 instead)"
            )
        self._surface = pygame.display.set_mode(first_frame.shape[1::-1], pygame.RESIZABLE)
        self._clock = pygame.time.Clock()
        self._steps_owed = 1.0

    def show_frame(self, policy: Policy) -> bool:
        """Plays on at real speed, and from an ended episode to the next. False once closed."""
        import pygame

        player = self.player
        if player.ended:
            player.reset(player.seed + 1)
        while self._steps_owed >= 0.5 and not player.ended:
            player.step(policy)
            self._steps_owed -= 1
        picture = pygame.surfarray.make_surface(player.frame().swapaxes(0, 1))
        self._surface.blit(pygame.transform.scale(picture, self._surface.get_size()))
        title, reward = env_title(player.recipe), score_text(player.score, player.recipe.id)
        pygame.display.set_caption(f"walker-tui: {title}, reward {reward}")
        pygame.display.flip()
        seconds = self._clock.tick(player.steps_per_second) / 1000
        owed = self._steps_owed + seconds * player.steps_per_second
        self._steps_owed = min(owed, MOST_STEPS_PER_FRAME)
        return not any(
            event.type == pygame.QUIT
            or (event.type == pygame.KEYDOWN and event.key in (pygame.K_q, pygame.K_ESCAPE))
            for event in pygame.event.get()
        )


_only_window: list[Window] = []


def show_frames(policy: Policy, count: int) -> bool:
    """For a child process, whose window lasts from call to call."""
    if not _only_window:
        _only_window.append(Window(policy.recipe, 0))
    return all(_only_window[0].show_frame(policy) for _ in range(count))
