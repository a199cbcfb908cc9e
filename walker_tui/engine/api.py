"""Training from Python."""

import logging
import os
from collections.abc import Mapping
from concurrent.futures import wait
from pathlib import Path
from typing import Any

from walker_tui.config.request import Request, from_values, make_request
from walker_tui.engine.control import Control, Summary

log = logging.getLogger("walker_tui")


def train_quietly(
    config: str | os.PathLike[str] | Mapping[str, Any] | None, overrides: dict[str, Any]
) -> Summary:
    run_dir = overrides.pop("run_dir", None)
    if "backend" in overrides:
        overrides["compute_chain"] = overrides.pop("backend")
    settings = from_values(overrides, "train()")
    if isinstance(config, Mapping):
        request = Request(from_values(config, "train()") | settings)
    else:
        request = make_request(None if config is None else os.fspath(config), settings)

    control = Control(request, run_dir and Path(run_dir))
    outcome = control.start()
    try:
        for notices in control.follow(outcome):
            for notice in notices:
                log.log(logging.WARNING if notice.is_warning else logging.INFO, "%s", notice.text)
        return outcome.result()
    finally:
        control.send("stop")  # after Ctrl-C, this saves
        wait([outcome])
