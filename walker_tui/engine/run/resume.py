"""Continuing a run from one of its checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from walker_tui.config.request import Request, flattened, from_values
from walker_tui.config.schema import Config
from walker_tui.config.yaml_text import KWARGS
from walker_tui.engine.policy import Policy
from walker_tui.errors import InputError
from walker_tui.plugins import all_plugins
from walker_tui.runs.checkpoint import Checkpoint, read_checkpoint
from walker_tui.runs.directory import BEST, LAST, LOCK, PREVIOUS, TEXT_LOG, find_checkpoint
from walker_tui.runs.opening import open_checkpoint
from walker_tui.runs.snapshot import StockScore

SHAPES_THE_WEIGHTS = ("env", "algorithm", "hidden", "activation", "normalise_observations")
SHAPES_THE_ENVS = ("env_backend", "num_envs")


@dataclass(frozen=True)
class Resumption:
    path: Path
    checkpoint: Checkpoint
    policy: Policy
    trouble: str | None = None  # with the newest checkpoint, if this is the one before

    def request(self, wishes: Request) -> Request:
        saved = from_values(self.checkpoint.config, str(self.path), is_from_file=True)
        request = Request(saved | wishes.settings, wishes.source)
        fixed = {*SHAPES_THE_WEIGHTS, *(key for each in all_plugins() for key in each.fixed_keys)}
        for key, (before, now) in self.changes(request.config()).items():
            if key in fixed or key.partition(".")[0] == KWARGS:
                origin = wishes.settings[key].origin if key in wishes.settings else self.path
                raise InputError(
                    f"{origin}: {key} cannot change from {before} to {now} on resuming, "
                    "because the saved networks were made for it"
                )
        return request

    def is_at_home(self, run_dir: Path | None) -> bool:
        """Does the run go on in the checkpoint's own directory, instead of a new one?"""
        home = self.path.parent
        is_run = (home / TEXT_LOG).is_file() or (home / LOCK).is_file()
        return (
            is_run and self.path.suffix != ".pt" and (run_dir or home).resolve() == home.resolve()
        )

    def changes(self, config: Config) -> dict[str, tuple[object, object]]:
        before, now = flattened(self.checkpoint.config), flattened(config.model_dump(mode="json"))
        before = dict.fromkeys(key for key in now if key.startswith(KWARGS)) | before
        return {key: (was, now[key]) for key, was in before.items() if now[key] != was}

    def stock_scores(self, run: Path, warn: Callable[[str], None]) -> tuple[StockScore, ...]:
        """A run's best may be newer than this checkpoint, and a worse one must not replace it."""
        if not (run / BEST).exists():
            return ()
        try:
            scores = read_checkpoint(run / BEST).progress["stock_scores"]
        except InputError as error:
            warn(f"{error}; the next stock test will replace it")
            return ()
        scores += self.checkpoint.progress["stock_scores"]
        return tuple(dict.fromkeys(StockScore(**score) for score in scores))


def open_resumption(path: Path) -> Resumption:
    """A directory means its newest checkpoint that is whole."""
    has_spare = (path / PREVIOUS).is_file()
    file = path / LAST if has_spare or (path / LAST).is_file() else find_checkpoint(path)
    try:
        return _read(file)
    except InputError as error:
        if not has_spare:
            raise
        return _read(path / PREVIOUS, str(error))


def _read(file: Path, trouble: str | None = None) -> Resumption:
    checkpoint = open_checkpoint(file)
    return Resumption(file, checkpoint, Policy.from_checkpoint(checkpoint, file), trouble)
