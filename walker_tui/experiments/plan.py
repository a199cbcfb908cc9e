"""A sweep's file: what to search, and for what. All of it is checked before a trial starts."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, ValidationError

from walker_tui.config.preset_files import preset_names
from walker_tui.config.request import Request, make_request, read_bytes
from walker_tui.config.schema import Section
from walker_tui.config.yaml_text import TRUTHS, Setting, Settings, parse_settings
from walker_tui.engine.run.start import with_start
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import InputError
from walker_tui.host.making import describe
from walker_tui.plugins import task_for

if TYPE_CHECKING:
    from optuna import Trial

AXIS_WORDS = ("low", "high", "log", "choices")
AXIS_FORMS = "a list of choices, or {low: ..., high: ...}, with log: true for a log scale"


class Rules(Section):
    config: str | None = None
    objective: Literal["score", "time"] = "score"
    trials: Annotated[int, Field(ge=1, le=100_000)] = 30
    seeds: Annotated[int, Field(ge=1, le=1000)] = 2
    confirm_seeds: Annotated[int, Field(ge=1, le=1000)] = 3
    prune: bool = True


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool

    def suggest(self, trial: "Trial", key: str) -> Any:
        if isinstance(self.low, int) and isinstance(self.high, int):
            return trial.suggest_int(key, self.low, self.high, log=self.log)
        return trial.suggest_float(key, self.low, self.high, log=self.log)

    def parameter_for(self, value: Any) -> Any:
        """What Optuna stores for this value, or None if it lies outside."""
        return value if isinstance(value, int | float) and self.low <= value <= self.high else None


@dataclass(frozen=True)
class Choices:
    texts: tuple[str, ...]  # JSON, since Optuna stores no lists

    def suggest(self, trial: "Trial", key: str) -> Any:
        return json.loads(trial.suggest_categorical(key, self.texts))

    def parameter_for(self, value: Any) -> Any:
        return json.dumps(value) if json.dumps(value) in self.texts else None


@dataclass(frozen=True)
class Plan:
    rules: Rules
    base: Request
    axes: dict[str, Range | Choices]

    def request(self, values: dict[str, Any]) -> Request:
        drawn = {key: Setting(value, "the space", True) for key, value in values.items()}
        return replace(self.base, settings=self.base.settings | drawn)

    def with_some_values(self) -> Request:
        """So that remarks cover the searched keys too, such as one that the algorithm ignores."""
        ends = {
            key: json.loads(axis.texts[-1]) if isinstance(axis, Choices) else axis.high
            for key, axis in self.axes.items()
        }
        with suppress(InputError):  # these may not go together
            return self.request(ends)
        return self.base

    def suggest(self, trial: "Trial") -> dict[str, Any]:
        return {key: axis.suggest(trial, key) for key, axis in self.axes.items()}

    def values_of(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return {
            key: json.loads(parameters[key]) if isinstance(axis, Choices) else parameters[key]
            for key, axis in self.axes.items()
            if key in parameters
        }

    def starting_parameters(self) -> dict[str, Any]:
        """The config as it stands, where the space holds it."""
        inside = {}
        for key, axis in self.axes.items():
            with suppress(KeyError, TypeError):  # an argument that the env is not given
                inside[key] = axis.parameter_for(self.base.value_of(key))
        return {key: parameter for key, parameter in inside.items() if parameter is not None}

    @property
    def measure(self) -> str:
        """The name of the env's exact score, of which less is better. Most envs have none."""
        recipe = self.base.recipe()
        return exact.name if (exact := task_for(recipe.id).exact_score(recipe)) else ""

    def identity(self) -> dict[str, str]:
        """What must stay the same for trials to be comparable."""
        rules = self.rules.model_dump(include={"objective", "seeds"})
        base = {f"set.{key}": value for key, value in self.base.own_values().items()}
        axes = {f"space.{key}": vars(axis) for key, axis in self.axes.items()}
        return {key: json.dumps(value) for key, value in (rules | base | axes).items()}


def read_plan(path: Path, overrides: Settings, code: UserCode = NO_CODE) -> Plan:
    settings = parse_settings(read_bytes(path), str(path))
    fixed, space = (_take_section(settings, name) for name in ("set", "space"))
    rules = _rules(settings)
    if not space:
        raise InputError(f"{path}: it needs a `space:` section, with a key to search")
    source = rules.config
    if source and source not in preset_names():
        source = str(path.parent / Path(source).expanduser())
    base = make_request(source, fixed | overrides) if source else Request(fixed | overrides)
    base = with_start(replace(base, code=code))

    threshold = describe(base.recipe()).solved_score
    if rules.objective == "time" and base.config().until is None:
        if threshold is None:
            raise InputError(f"{path}: {base.config().env} sets no score to reach: set `until`")
        base = replace(
            base, settings=base.settings | {"until": Setting(threshold, "the objective")}
        )

    parts: dict[str, Settings] = {}
    for name, setting in space.items():
        key, _, word = name.rpartition(".")
        key, word = (key, word) if key and word in AXIS_WORDS else (name, "choices")
        parts.setdefault(key, {})[word] = setting
    if both := [key for key in parts if key in fixed | overrides]:
        raise InputError(f"{(fixed | overrides)[both[0]].origin}: {both[0]} is also searched")
    return Plan(rules, base, {key: _axis(key, words, base) for key, words in parts.items()})


def _take_section(settings: Settings, name: str) -> Settings:
    if (whole := settings.pop(name, None)) and whole.value is not None:
        raise InputError(f"{whole.origin}: {name} should hold config keys")
    inside = [key for key in settings if key.startswith(f"{name}.")]
    return {key.removeprefix(f"{name}."): settings.pop(key) for key in inside}


def _rules(settings: Settings) -> Rules:
    for key, setting in settings.items():
        if key not in Rules.model_fields:
            known = ", ".join([*Rules.model_fields, "set", "space"])
            raise InputError(f"{setting.origin}: unknown key {key!r}; a sweep has {known}")
    try:
        return Rules.model_validate({key: setting.value for key, setting in settings.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        key, allowed = str(problem["loc"][0]), problem["msg"].removeprefix("Input ")
        origin, value = settings[key].origin, settings[key].value
        raise InputError(f"{origin}: {key} is {value!r}, but {allowed}") from error


def _axis(key: str, words: Settings, base: Request) -> Range | Choices:
    origin = next(iter(words.values())).origin
    if key == "seed":
        raise InputError(f"{origin}: seed is not searched; `seeds` says how many a trial gets")

    def typed(value: Any) -> Any:
        try:
            return Request(base.settings | {key: Setting(value, origin, True)}).value_of(key)
        except KeyError as error:
            raise InputError(f"{origin}: {key} is a section; name one of its keys") from error

    listed = words["choices"].value if words.keys() == {"choices"} else None
    if isinstance(listed, list) and listed:
        return Choices(tuple(dict.fromkeys(json.dumps(typed(value)) for value in listed)))
    if words.keys() - {"log"} != {"low", "high"}:
        raise InputError(f"{origin}: {key} should be {AXIS_FORMS}")

    ends = [typed(words[end].value) for end in ("low", "high")]
    low, high = (end[0] for end in ends) if key == "hidden" else ends
    log = TRUTHS.get(str(words["log"].value).lower()) if "log" in words else False
    if log is None:
        raise InputError(f"{words['log'].origin}: {key}'s log should be true or false")
    if not {type(low), type(high)} <= {int, float}:
        raise InputError(f"{origin}: {key} is no number, so give it a list of choices")
    if low >= high or (log and low <= 0):
        order = "0 < low < high, on a log scale" if log else "low < high"
        raise InputError(f"{origin}: {key} runs from {low:g} to {high:g}, but needs {order}")
    return Range(low, high, log)
