"""What the user asked for, layered over a preset and the defaults."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from walker_tui.config.env_kwargs import (
    KWARGS,
    escaped,
    is_argument,
    path_of,
    value_at,
    with_value,
)
from walker_tui.config.keys import all_keys, full_config_class
from walker_tui.config.other_names import Translation, converted, other_names, renamed, translations
from walker_tui.config.preset_files import Physics, over_presets, preset, preset_names
from walker_tui.config.schema import Config
from walker_tui.config.stable_baselines import Unpacked
from walker_tui.config.stored_values import (
    WAYS_TO_GIVE_AGAIN,
    check_picklable,
    from_stored,
    to_stored,
    unstorable_arguments,
)
from walker_tui.config.unknown_keys import unknown_key
from walker_tui.config.unread_keys import is_whole_config, unread_keys
from walker_tui.config.yaml_syntax import MAX_BYTES
from walker_tui.config.yaml_text import Setting, Settings, is_set_whole, parse_settings, parse_value
from walker_tui.config.zoo_blocks import block_for
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.envs.user_code import NO_CODE, UserCode
from walker_tui.errors import InputError, unnamed_module
from walker_tui.plugins import DEFAULT_ALGORITHM, all_algorithms, all_plugins, task_for

LOCAL_FILE = Path("config.yaml")


@dataclass(frozen=True)
class Request:
    """A config that still depends on where the physics will run."""

    settings: Settings
    source: str | None = None  # the file or preset that was read
    source_is_empty: bool = False
    code: UserCode = NO_CODE

    def __post_init__(self) -> None:
        config, asked = self.config(), self._asked()
        if (
            (env := asked.get("env"))
            and env.is_from_file
            and ":" in config.env
            and config.env not in self.code.objects
        ):
            raise InputError(f"{env.origin}: {unnamed_module(config.env)}")
        if not config.backends:
            offered = " or ".join(all_algorithms()[config.algorithm].backends)
            chain = ", ".join(config.compute_chain)
            if config.has_own_torso:
                raise InputError(f"compute_chain is {chain}, but a torso of your own needs torch")
            raise InputError(f"compute_chain is {chain}, but {config.algorithm} needs {offered}")
        for plugin in all_plugins():
            for key, problem in plugin.config_problems(config):
                raise InputError(f"{asked[key].origin}: {problem}" if key in asked else problem)

    def recipe(self) -> EnvRecipe:
        recipe = replace(self.config().recipe(may_import=True), code=self.user_code)
        check_picklable(recipe.kwargs)
        return recipe

    @property
    def user_code(self) -> UserCode:
        """With the names that the user has typed, which are trusted as no file's are."""
        asked, config = self._asked(), self.config()
        names = {
            "wrappers": [name for each in config.wrappers for name in each],
            "torso": [config.torso],
            "env": [config.env],
        }
        typed = [key for key in names if key in asked and not asked[key].is_from_file]
        return self.code | UserCode(trusted=frozenset(n for key in typed for n in names[key]))

    @cached_property
    def _unpacked(self) -> Unpacked:
        return Unpacked(self.settings, other_names())

    def config(
        self, host_physics: bool = False, on_gpu: bool = False, is_compiled: bool = False
    ) -> Config:
        physics: Physics = "gymnasium" if host_physics else "compiled" if is_compiled else "opencl"
        return _resolved(self._asked(physics, on_gpu), physics, on_gpu)

    def _asked(self, physics: Physics = "opencl", on_gpu: bool = False) -> Settings:
        """The settings, under our own names."""
        found = _translations(self._unpacked.settings)
        asked = _with_alias_expanded(renamed(self._unpacked.settings, found))
        return converted(asked, found, lambda so_far: _resolved(so_far, physics, on_gpu))

    @property
    def names_env(self) -> bool:
        return "env" in self._asked()

    def resuming(self, stored: Mapping[str, Any], origin: str) -> "Request":
        """This request, laid over a checkpoint's config."""
        saved = {
            key: Setting(value, origin, is_from_file=True, is_inherited=True)
            for key, value in flattened(stored).items()
        }
        return replace(self, settings=saved | self.settings)

    def remarks(self) -> list[tuple[str, bool]]:
        """What the user should hear as a run starts, each with whether it is a warning."""
        config = self.config()
        warnings = unread_keys(self._asked(), config)
        if self.source_is_empty:
            warnings.append(f"{self.source} sets no key, so it changes nothing")
        if lost := unstorable_arguments(config.env_kwargs):
            warnings.append(f"A checkpoint cannot hold {', '.join(lost)}. {WAYS_TO_GIVE_AGAIN}")
        found = _translations(self._unpacked.settings)
        notes = [(each.note, False) for each in found if not each.setting.is_inherited]
        return notes + self._unpacked.remarks + [(text, True) for text in warnings]

    def own_values(self) -> dict[str, Any]:
        """The keys that it sets itself, as a checkpoint stores them.

        Another trainer's name is kept if its conversion may depend on where the physics runs.
        """
        found = _translations(self._unpacked.settings)
        own = {
            f"{KWARGS}.{escaped(path_of(key)[0])}" if is_argument(key) else key
            for key in renamed(self._unpacked.settings, found)
        }
        values = flattened(self.config().model_dump(mode="json"))
        theirs = [each for each in found if each.meaning.convert]
        own -= {each.meaning.key for each in theirs}
        ours = {key: value for key, value in values.items() if key in own}
        return ours | {each.name: each.number for each in theirs}

    def value_of(self, key: str) -> Any:
        """As a checkpoint stores it, for any key that can be set. KeyError if it has none."""
        config = self.config()
        if is_argument(key):
            return to_stored(value_at(config.env_kwargs, key))
        for each in _translations(self._unpacked.settings):
            if each.name == key:
                return each.number if each.meaning.convert else self.value_of(each.meaning.key)
        return flattened(config.model_dump(mode="json"))[key]


def _translations(settings: Settings) -> list[Translation]:
    algorithm = settings.get("algorithm")
    return translations(settings, str(algorithm.value) if algorithm else DEFAULT_ALGORITHM)


def _resolved(asked: Settings, physics: Physics, on_gpu: bool) -> Config:
    settings = over_presets(asked, checked(asked), physics, on_gpu)
    clock = asked.get("minutes")
    if clock and clock.value is not None and "steps" not in asked:
        settings["steps"] = Setting(None, clock.origin)
    return checked(settings)


def _with_alias_expanded(settings: Settings) -> Settings:
    env = settings.get("env")
    if not (env and isinstance(env.value, str)):
        return settings
    task = task_for(env.value)
    name = task.preset_aliases.get(env.value)
    if name is None:
        return settings | {"env": replace(env, value=task.usual_id(env.value))}
    return preset(name) | settings | {"env": Setting(preset(name)["env"].value, env.origin)}


def make_request(source: str | Path | None, overrides: Settings) -> Request:
    """`source` is a file or a preset's name. Without one, ./config.yaml is read if it applies."""
    if source is None:
        return _local_request(overrides) if LOCAL_FILE.is_file() else Request(overrides)
    if str(source) in preset_names() and not Path(source).is_file():
        return Request(preset(str(source)) | overrides, f"preset {source}")
    settings = _read(Path(source), overrides)
    return Request(settings | overrides, str(source), source_is_empty=not settings)


def _local_request(overrides: Settings) -> Request:
    settings = _read(LOCAL_FILE, {})
    unpacked = Unpacked(settings, other_names()).settings
    config = checked(renamed(unpacked, _translations(unpacked)))
    env = _env_in(overrides)
    if env and env.value != config.env:
        return Request(overrides)
    # A line left at its default is no request, and must not undo a preset.
    untouched = _at_defaults(config)
    changed = {
        k: each for k, each in settings.items() if k not in untouched or "policy" in settings
    }
    return Request(changed | overrides, f"./{LOCAL_FILE}", source_is_empty=not settings)


def _env_in(settings: Settings) -> Setting | None:
    return renamed(settings, _translations(settings)).get("env")


def default_values() -> dict[str, Any]:
    return flattened(full_config_class()().model_dump(mode="json"))


def _at_defaults(config: Config) -> set[str]:
    values = flattened(config.model_dump(mode="json"))
    return {key for key, default in default_values().items() if values[key] == default}


def _read(path: Path, overrides: Settings) -> Settings:
    if not path.expanduser().exists():
        raise InputError(f"{path}: no such file or preset (presets: {', '.join(preset_names())})")
    env = _env_in(overrides)
    settings = parse_settings(read_bytes(path), str(path))
    settings = block_for(settings, str(env.value) if env else None, str(path))
    if not is_whole_config(settings):
        return settings
    # A run records its physics, and chose none of the lines. In the example, a change is a choice.
    config = checked(renamed(settings, []))
    if config.env_backend == "auto":
        listed = _at_defaults(config)
    else:
        # An older run did without the later keys, so no preset may set them when it is repeated.
        later = {key: default_values()[key] for each in all_plugins() for key in each.later_keys}
        settings = from_values(later, str(path)) | settings
        listed = set(settings)
    return {key: replace(each, is_inherited=key in listed) for key, each in settings.items()}


def read_bytes(path: Path) -> bytes:
    """Enough of a file to tell whether it is too large."""
    try:
        with path.expanduser().open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def from_assignments(assignments: Iterable[str]) -> Settings:
    settings: Settings = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: should be KEY=VALUE")
        key = key.strip()
        settings |= from_values({key: parse_value(key, text, f"--set {key}")}, "--set")
    return settings


def from_values(values: Mapping[str, Any], origin: str, is_from_file: bool = False) -> Settings:
    return {key: Setting(value, origin, is_from_file) for key, value in flattened(values).items()}


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With dotted keys. Each of the env's arguments is one value, whatever it holds."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        key = prefix + (escaped(str(name)) if is_argument(prefix) else str(name))
        if isinstance(value, Mapping) and not (is_argument(key) or is_set_whole(key)):
            flat |= flattened(value, f"{key}.")
        else:
            flat[key] = value
    return flat


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `flattened`."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        section, dot, name = key.partition(".")
        if is_argument(key):
            tree[KWARGS] = with_value(tree.get(KWARGS, {}), key, value)
        else:
            (tree.setdefault(section, {}) if dot else tree)[name or key] = value
    return tree


def checked(settings: Settings) -> Config:
    known = [key for key in all_keys() if key != KWARGS]
    config_class, values = full_config_class(), {}
    for key, setting in settings.items():
        is_empty_section = key in config_class.model_fields and setting.value is None
        if key in known:
            values[key] = setting.value
        elif not (is_argument(key) or is_empty_section):
            raise InputError(f"{setting.origin}: {unknown_key(key)}")
    try:
        return config_class.model_validate(nested(values) | {KWARGS: _arguments(settings)})
    except ValidationError as error:
        problem = error.errors()[0]
        path = ".".join(map(str, problem["loc"]))
        key = next(key for key in settings if f"{path}.".startswith(f"{key}."))
        raise settings[key].refusal(key, problem["msg"]) from error


def _arguments(settings: Settings) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for key in sorted(filter(is_argument, settings), key=lambda key: settings[key].precedence):
        setting = settings[key]
        if key == f"{KWARGS}.render_mode":
            raise InputError(f"{setting.origin}: {key} cannot be set: --render opens a window")
        if not (name := path_of(key)[0]) or not name.isprintable():
            raise InputError(f"{setting.origin}: {name!r} is no name for an argument of the env")
        try:
            value = from_stored(setting.value)
            to_stored(value)  # so that one which holds itself is refused here
            arguments = with_value(arguments, key, value)
        except RecursionError as error:
            raise InputError(f"{setting.origin}: {key} holds itself, or is too deep") from error
        except ValueError as error:
            raise setting.refusal(key, str(error)) from error
    return arguments
