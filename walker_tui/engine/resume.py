"""Continuing a run from one of its checkpoints."""

from dataclasses import dataclass
from pathlib import Path

from walker_tui.config.request import Request, flattened, from_values
from walker_tui.config.schema import Config
from walker_tui.errors import InputError
from walker_tui.runs.checkpoint import Checkpoint, read_checkpoint
from walker_tui.runs.directory import CONFIG, LAST, find_checkpoint

SHAPES_THE_WEIGHTS = ("env", "hidden", "activation", "initial_log_std")
SHAPES_THE_ENVS = ("env_backend", "num_envs")


@dataclass(frozen=True)
class Resumption:
    path: Path
    checkpoint: Checkpoint

    def request(self, wishes: Request) -> Request:
        saved = from_values(self.checkpoint.config, str(self.path))
        request = Request(saved | wishes.settings, wishes.source)
        for key, (before, now) in self.changes(request.config()).items():
            if key in SHAPES_THE_WEIGHTS:
                origin = wishes.settings[key].origin
                raise InputError(
                    f"{origin}: {key} cannot change from {before} to {now} on resuming, "
                    "because the saved networks were made for it"
                )
        return request

    def is_at_home(self, run_dir: Path | None) -> bool:
        """Does the run go on in the checkpoint's own directory, instead of a new one?"""
        home = self.path.parent
        is_run = (home / CONFIG).is_file() and (home / LAST).is_file()
        return is_run and (run_dir or home).resolve() == home.resolve()

    def changes(self, config: Config) -> dict[str, tuple[object, object]]:
        before, now = flattened(self.checkpoint.config), flattened(config.model_dump(mode="json"))
        return {key: (was, now[key]) for key, was in before.items() if now[key] != was}


def open_resumption(path: Path) -> Resumption:
    """A directory means its newest checkpoint."""
    file = path / LAST if (path / LAST).is_file() else find_checkpoint(path)
    return Resumption(file, read_checkpoint(file))
