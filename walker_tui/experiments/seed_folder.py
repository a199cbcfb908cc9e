"""The folder of `train --seeds`: its runs, and what each batch in it was started with."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from walker_tui.config.request import Request, flattened
from walker_tui.config.stored_values import to_stored
from walker_tui.config.yaml_text import Setting, Settings
from walker_tui.engine.run.resume import open_resumption
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import InputError
from walker_tui.experiments.stored_run import Warn
from walker_tui.runs.directory import BEST, LAST, PREVIOUS, TEXT_LOG
from walker_tui.runs.files import write_atomically


class _Start(BaseModel):
    time: float  # Unix time
    seeds: list[int]
    config: dict[str, Any]


def seed_name(seed: int) -> str:
    return f"seed-{seed}"


def with_seed(request: Request, seed: int) -> Request:
    return replace(request, settings=request.settings | {"seed": Setting(seed, "the seeds")})


def has_begun(run: Path) -> bool:
    return any((run / name).is_file() for name in (LAST, PREVIOUS, BEST))


def batch_around(run: Path) -> Path:
    """The folder, if the run is one seed of several, and else the run."""
    return run.parent if run.match("seed-[0-9]*") and len(run.parts) > 2 else run


def record_start(directory: Path, request: Request, seeds: list[int]) -> None:
    """Each batch has a file of its own, since the jobs of an array may share one folder."""
    config = {key: to_stored(setting.value) for key, setting in request.settings.items()}
    start = {"time": time.time(), "config": config, "seeds": seeds}
    content = yaml.safe_dump(start, sort_keys=False, encoding="utf-8", allow_unicode=True)
    write_atomically(directory / f"batch-{seeds[0]}.yaml", content)


def started_with(
    directory: Path, seeds: list[int], warn: Warn, code: UserCode = NO_CODE
) -> dict[int, Settings]:
    """For each seed, the settings of the last batch that named it, or else of the first batch."""
    starts = []
    for path in directory.glob("batch-*.yaml"):
        try:
            start = _Start.model_validate(yaml.safe_load(path.read_bytes()))
            starts.append((start, _settings(start.config, path)))
        except (OSError, ValueError, yaml.YAMLError):
            warn(f"{path}: damaged, or not written by walker-tui; the file is not used")
    starts.sort(key=lambda each: each[0].time)
    first = starts[0][1] if starts else _of_a_begun_seed(directory, warn, code)
    named = {seed: settings for start, settings in starts for seed in start.seeds}
    return {seed: named.get(seed, first) for seed in seeds}


def _of_a_begun_seed(directory: Path, warn: Warn, code: UserCode) -> Settings:
    for run in sorted(
        filter(has_begun, directory.glob("seed-*")), key=lambda run: (_was_changed(run), run)
    ):
        try:
            resumption = open_resumption(run, code)
        except InputError as error:
            warn(str(error))
            continue
        config = flattened(resumption.checkpoint.config)
        for change in reversed(resumption.checkpoint.progress.get("changes", [])):
            if change["key"] in config:
                config[change["key"]] = change["before"]
        warn(f"{directory} has no record of its batch, so new seeds begin as {run.name} did")
        return _settings(config, resumption.path)
    raise InputError(f"{directory} holds no seed-N runs to go on with")


def _was_changed(run: Path) -> bool:
    """Runs of the first release tell of a change only in their log."""
    log = run / TEXT_LOG
    return log.is_file() and b" changed from " in log.read_bytes()


def _settings(config: dict[str, Any], path: Path) -> Settings:
    return {key: Setting(value, str(path), is_from_file=True) for key, value in config.items()}
