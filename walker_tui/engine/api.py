"""Training from Python."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from walker_tui.config.request import Request, from_values, make_request
from walker_tui.engine.run.control import Control
from walker_tui.engine.run.summary import Summary
from walker_tui.errors import Stopped

log = logging.getLogger("walker_tui")


def train_quietly(
    config: str | os.PathLike[str] | Mapping[str, Any] | None, overrides: dict[str, Any]
) -> Summary:
    run_dir, resume = (overrides.pop(name, None) for name in ("run_dir", "resume"))
    if "backend" in overrides:
        overrides["compute_chain"] = overrides.pop("backend")
    settings = from_values(overrides, "train()")
    if isinstance(config, Mapping):
        request = Request(from_values(config, "train()'s config") | settings)
    elif config is None and resume:
        request = Request(settings)
    else:
        request = make_request(None if config is None else os.fspath(config), settings)

    control = Control(request, run_dir and Path(run_dir), resume and Path(resume))
    try:
        for notice in chain.from_iterable(control.follow()):
            log.log(logging.WARNING if notice.is_warning else logging.INFO, "%s", notice.text)
    except KeyboardInterrupt:
        with suppress(Stopped):  # it had not begun, so there is nothing to save
            control.stop()
        raise
    return control.stop()
