"""What to say of a key that does not exist."""

import difflib
import re
import reprlib

from walker_tui.config.env_kwargs import KWARGS
from walker_tui.config.keys import all_keys
from walker_tui.config.other_names import other_names

CLOSE_ENOUGH = 0.8  # a slip of a letter or two; `n_steps` and `steps` are told apart by the tables
WORDS_CLOSE_ENOUGH = 0.5  # `grad` is like `gradient`, but `max` is not like `eval` or `min`
FLAGS = ("backend", "config", "resume", "run_dir", "seeds")
# Of gymnasium.make itself. They are spelled like keys of ours that mean something else.
MAKE_ARGUMENTS = ("max_episode_steps", "disable_env_checker")


def unknown_key(key: str) -> str:
    known = all_keys()
    if key == KWARGS:
        return f"{key} is a section, with the env's own keys"
    if inside := [name for name in known if name.startswith(f"{key}.")]:
        return f"{key} is a section, with the keys {', '.join(inside)}"
    if outer := [name for name in known if key.startswith(f"{name}.")]:
        return f"{outer[0]} takes a value, and has no key {key.removeprefix(f'{outer[0]}.')}"
    if key in other_names():
        return f"{key} is another trainer's name: use {other_names()[key].key}"
    if key in FLAGS:
        return f"{key} is no config key, but a flag: --{key.replace('_', '-')}"
    unknown = f"unknown key {reprlib.repr(key)}"
    if nearest := _nearest(key, known):
        return f"{unknown}; the nearest is {' or '.join(nearest)}"
    if not key.isidentifier():
        return unknown
    return f"{unknown}; if it is an argument of the env, write {KWARGS}.{key}"


def _nearest(key: str, known: list[str]) -> list[str]:
    if key in MAKE_ARGUMENTS:
        return []
    spelled = key.lower().replace("-", "_")
    name = spelled.rpartition(".")[2]
    if alike := [k for k in known if k.rpartition(".")[2] == name]:  # in another section
        return alike
    names = [*known, *other_names()]
    if reordered := [each for each in names if sorted(_words(each)) == sorted(_words(spelled))]:
        return reordered
    slips = [each for each in names if not _has_another_word(spelled, each)]
    if close := difflib.get_close_matches(spelled, slips, 1, CLOSE_ENOUGH):
        return close
    # A key's first words, or its last. One last word, such as `size`, says too little.
    ending = f"_{spelled}" if "_" in spelled else ()
    return [each for each in known if each.startswith(f"{spelled}_") or each.endswith(ending)]


def _words(key: str) -> list[str]:
    return re.split("[._]", key)


def _has_another_word(typed: str, key: str) -> bool:
    """Then it means something else, however many letters the rest of the two share."""
    theirs = "".join(word for word in _words(typed) if word not in _words(key))
    ours = "".join(word for word in _words(key) if word not in _words(typed))
    return bool(theirs) and difflib.SequenceMatcher(None, theirs, ours).ratio() < WORDS_CLOSE_ENOUGH
