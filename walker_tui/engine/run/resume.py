"""Which checkpoint a run goes on from, and whether it may do so in its own directory."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from walker_tui.config.request import Request, flattened
from walker_tui.config.schema import Config
from walker_tui.config.yaml_text import KWARGS
from walker_tui.engine.lineup import POLICIES_GROUP
from walker_tui.engine.policy import Policy
from walker_tui.engine.run.start import SHAPES_THE_WEIGHTS
from walker_tui.engine.saved_policy import policy_in
from walker_tui.envs.recipe import registered_name
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import InputError, NewerFormat
from walker_tui.plugins import all_plugins
from walker_tui.runs.checkpoint import Checkpoint, read_checkpoint
from walker_tui.runs.directory import (
    BEST,
    LAST,
    LOCK,
    PREVIOUS,
    TEXT_LOG,
    find_checkpoint,
)
from walker_tui.runs.opening import open_checkpoint
from walker_tui.runs.record import run_id_of

SHAPES_THE_ENVS = ("env_backend", "num_envs")
WEIGHTS = rf"({POLICIES_GROUP}\.[^.]+\.)?weights\."  # how their names begin


@dataclass(frozen=True)
class Resumption:
    path: Path
    checkpoint: Checkpoint
    policy: Policy
    trouble: str | None = None  # with the newest checkpoint, if this is an earlier one

    def request(self, wishes: Request) -> Request:
        # Where the run began is past, though the file that began it still says so.
        present = {key: each for key, each in wishes.settings.items() if key != "start_from"}
        wishes = replace(wishes, settings=present, code=self.policy.recipe.code)
        request = wishes.resuming(self.checkpoint.config, str(self.path))
        fixed = {"env", "wrappers", *SHAPES_THE_WEIGHTS}
        fixed |= {key for each in all_plugins() for key in each.fixed_keys}
        for key, (before, now) in self.changes(request.config()).items():
            if key in fixed or key.partition(".")[0] == KWARGS:
                origin = wishes.settings[key].origin if key in wishes.settings else self.path
                raise InputError(
                    f"{origin}: {key} cannot change from {before} to {now} on resuming, "
                    "because the saved networks were made for it"
                )
        return request

    def changes(self, config: Config) -> dict[str, tuple[Any, Any]]:
        before, now = flattened(self.checkpoint.config), flattened(config.model_dump(mode="json"))
        before = dict.fromkeys(key for key in now if key.startswith(KWARGS)) | before
        if registered_name(before.get("env", config.env)) == registered_name(config.env):
            before["env"] = config.env  # the module that registers it may be named or not
        return {key: (was, now.get(key)) for key, was in before.items() if now.get(key) != was}

    @property
    def home(self) -> Path | None:
        """The run's directory, unless the checkpoint lies in none."""
        home = self.path.parent
        is_run = (home / TEXT_LOG).is_file() or (home / LOCK).is_file()
        return home if is_run and self.path.suffix != ".pt" else None

    def work_in_the_way(self) -> str | None:
        """What going on in the checkpoint's own directory would replace, in words."""
        if self.trouble and self.path.name == BEST:
            return "the logs of later training"
        for name in (BEST, PREVIOUS) if self.trouble else (LAST, BEST, PREVIOUS):
            # One that is missing or damaged holds no work that could be lost.
            with suppress(InputError):
                file = self.path.parent / name
                other = self.checkpoint if file == self.path else read_checkpoint(file)
                if run_id_of(other) != run_id_of(self.checkpoint):
                    return f"{name} of another run"
                if _is_newer(other, self.checkpoint, is_last=name == LAST):
                    return f"newer work in {name}"
        return None


def _is_newer(other: Checkpoint, ours: Checkpoint, is_last: bool) -> bool:
    """After a backend's fault, `last` is behind the others in steps, but it was saved later."""
    if is_last:
        return not _has_same_weights(other, ours)
    is_further = other.progress["counts"]["steps"] > ours.progress["counts"]["steps"]
    is_later = sum(other.progress["seconds"].values()) > sum(ours.progress["seconds"].values())
    return bool(is_further and is_later)


def _has_same_weights(first: Checkpoint, second: Checkpoint) -> bool:
    names = (name for name in first.tensors if re.match(WEIGHTS, name))
    is_level = first.progress["counts"] == second.progress["counts"]
    return is_level and all(
        np.array_equal(first.tensors[n], second.tensors.get(n, ())) for n in names
    )


def open_resumption(path: Path, code: UserCode = NO_CODE) -> Resumption:
    """A directory means its newest checkpoint that is whole."""
    files = [path / name for name in (LAST, PREVIOUS, BEST) if (path / name).is_file()]
    trouble = None if path / LAST in files or not files else InputError(f"{path / LAST} is missing")
    for file in files or [find_checkpoint(path)]:
        try:
            checkpoint = open_checkpoint(file)
            policy = policy_in(checkpoint, file, code)
        except NewerFormat:
            raise
        except InputError as error:
            trouble = trouble or error
        else:
            return Resumption(file, checkpoint, policy, str(trouble) if trouble else None)
    assert trouble
    raise trouble
