"""Opening a policy from Python."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from walker_tui.api.objects import Objects
from walker_tui.config.request import Request, from_values
from walker_tui.engine.policy import Policy
from walker_tui.engine.saved_policy import read_policy
from walker_tui.envs.user_code import split_name, trusting
from walker_tui.errors import InputError


def load_policy(
    path: str | os.PathLike[str], given: dict[str, Any], trust: str | Sequence[str]
) -> Policy:
    """`given` has the user's env, wrappers and torso, each as `train` takes it or else None."""
    objects = Objects()
    names = objects.named({key: each for key, each in given.items() if each is not None})
    if not names:
        return read_policy(path, code=trusting(trust))
    request = Request(from_values(names, "load_policy()"), code=objects.code() | trusting(trust))
    policy = read_policy(path, names.get("env"), request.user_code)
    saved = {split_name(call.name)[1] for call in policy.recipe.wrappers}
    for call in request.recipe().wrappers:
        if split_name(call.name)[1] not in saved:
            raise InputError(f"{path} was not trained inside the wrapper {call.name}")
    if "env_kwargs" in names:  # those of an instance that goes by its id
        return replace(policy, recipe=replace(policy.recipe, kwargs=names["env_kwargs"]))
    return policy
