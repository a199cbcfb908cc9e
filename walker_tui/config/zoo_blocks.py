"""A file of the RL Zoo, which has a block of settings for each env."""

import re
from dataclasses import replace

from walker_tui.config.yaml_text import BLOCK, Setting, Settings
from walker_tui.envs.recipe import registered_name
from walker_tui.errors import UNIMPORTABLE, InputError

MOST_LISTED = 5
# The Zoo's blocks for envs that have none of their own, with the ids that each is for.
SHARED_BLOCKS = {"atari": r"ALE/|\w+NoFrameskip-", "default": ""}


def block_for(settings: Settings, env: str | None, source: str) -> Settings:
    """The env's block, over whatever stands outside all blocks. A single block names its env."""
    blocks: dict[str, Settings] = {}
    common: Settings = {}
    for key, setting in settings.items():
        if found := re.match(rf"({BLOCK})\.(.+)", key):
            origin = f"{setting.origin} (block {found[1]})"
            blocks.setdefault(found[1], {})[found[2]] = replace(setting, origin=origin)
        else:
            common[key] = setting
    if not blocks:
        return settings
    env = env or (str(common["env"].value) if "env" in common else None)
    listed = ", ".join([*blocks][:MOST_LISTED]) + (
        " and others" if len(blocks) > MOST_LISTED else ""
    )
    if env is None:
        (name, block), *others = blocks.items()
        if others or name in SHARED_BLOCKS:
            raise InputError(f"{source} has blocks for {listed}: name an env with --env")
        return common | block | {"env": Setting(name, source, is_from_file=True)}
    shared = next(name for name, ids in SHARED_BLOCKS.items() if re.match(ids, env))
    # An object has no id to look for, so a single block is taken to be for it.
    only = [*blocks] if len(blocks) == 1 and env.startswith(f"{UNIMPORTABLE}:") else []
    for name in (registered_name(env), shared, *only):
        if name in blocks:
            return common | blocks[name]
    raise InputError(f"{source} has no block for {env}, only for {listed}")
