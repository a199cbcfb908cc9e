"""How numbers, names and commands are written."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path

from walker_tui.envs.recipe import registered_name
from walker_tui.errors import UNIMPORTABLE, as_typed
from walker_tui.plugins import task_for

MISSING = "–"
SCORE_DIGITS = 3
SPREAD_DIGITS = 2
SETTING_DIGITS = 4
TYPED_DIGITS = 8  # a setting with no more was chosen by a person, and is not rounded
EXACT_DIGITS = 17  # with these, any float is read back as itself
PLAIN_POWERS = range(-5, 7)  # numbers of other sizes get an exponent
UNREADABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def count(number: float | None) -> str:
    if number is None or not math.isfinite(number):
        return MISSING
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= unit * 0.9995:
            return f"{number / unit:.3g}{suffix}"
    return f"{number:.0f}"


def size(byte_count: float) -> str:
    return f"{count(byte_count)}B"


def duration(seconds: float | None) -> str:
    if seconds is None or not math.isfinite(seconds):
        return MISSING
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}:{rest:02}"
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def age(seconds: float) -> str:
    for unit, suffix in ((86_400, "d"), (3600, "h"), (60, "min")):
        if seconds >= unit:
            return f"{seconds // unit:.0f} {suffix}"
    return f"{max(seconds, 0):.0f} s"


def figure(value: float | None, style: str = ".1f") -> str:
    return MISSING if value is None or math.isnan(value) else format(value, style)


def percent_done(share: float) -> str:
    """Only the whole is 100%."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def significant(value: float | None, digits: int = SCORE_DIGITS, decimals: int = 0) -> str:
    """With at least so many significant digits and decimals. Further zeros are left off."""
    if value is None or not math.isfinite(value):
        return figure(value)
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if int(exponent) not in PLAIN_POWERS:
        return f"{float(mantissa):.{digits}g}e{int(exponent)}"
    whole, _, fraction = f"{value:z.{max(decimals, digits - 1 - int(exponent))}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(decimals, '0')}".removesuffix(".")


def _side(score: float, goal: float) -> tuple[bool, bool]:
    return score >= goal, score <= goal


def score_text(score: float | None, env: str, *goals: float | None) -> str:
    """Any score, return or threshold. It is never rounded onto the other side of a goal."""
    if score is None or not math.isfinite(score):
        return figure(score)
    for digits in range(SCORE_DIGITS, EXACT_DIGITS + 1):
        text = significant(score, digits, task_for(env).score_decimals)
        if all(
            _side(float(text), goal) == _side(score, goal) for goal in goals if goal is not None
        ):
            return text
    return repr(score)


def score_with_spread(mean: float, std: float, env: str, *goals: float | None) -> str:
    is_rounding_error = std < 1e-9 * abs(mean)  # as the spread of equal scores often is
    spread = significant(
        0 if is_rounding_error else std, SPREAD_DIGITS, task_for(env).score_decimals
    )
    return f"{score_text(mean, env, *goals)} ± {spread}"


def setting_text(value: object, among: Iterable[object] = ()) -> str:
    """A config's value. It never reads like another of `among`, or falsely as a whole number."""
    if not isinstance(value, float):
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if float(typed := f"{value:.{TYPED_DIGITS}g}") == value:
        return typed
    others = {each for each in (*among, round(value, 0)) if isinstance(each, float)} - {value}
    for digits in range(SETTING_DIGITS, EXACT_DIGITS + 1):
        text = f"{value:.{digits}g}"
        if all(f"{other:.{digits}g}" != text for other in others):
            break
    return text


def readable(text: str) -> str:
    """Spells out control codes, and the bytes of a name that is not UTF-8."""
    return UNREADABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def command_text(*words: str | Path, env: str = "") -> str:
    """A command of ours as it is typed. An env that imports a module has to be named again."""
    naming = (
        ["--env", env.replace(f"{UNIMPORTABLE}:", "FILE.py:")]
        if registered_name(env) != env
        else []
    )
    line = as_typed("walker-tui", *map(_argument, words), *naming)
    # A byte that is not UTF-8 is spelt out, between the quotes that its word has got.
    return re.sub("[\udc80-\udcff]", lambda byte: rf"'$'\x{ord(byte[0]) & 0xFF:x}''", line)


def _argument(word: str | Path) -> str:
    if isinstance(word, str):
        return word
    path = word.as_posix()  # Windows takes these too, and they need no quotes
    return f"./{path}" if path.startswith("-") else path
