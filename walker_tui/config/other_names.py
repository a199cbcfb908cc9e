"""What Stable-Baselines3 and CleanRL call our keys. An algorithm may add its own."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from walker_tui.config.schema import Config, Size
from walker_tui.config.yaml_text import Setting, Settings
from walker_tui.errors import InputError
from walker_tui.plugins import all_algorithms


class OtherName(NamedTuple):
    key: str  # ours
    how: str = ""  # the end of the note that tells the user; {} stands for their value
    convert: Callable[[Any, Any], float] | None = None  # from their value and the config
    takes: Any = Size  # the type of the value that is converted


STEPS_OF_EACH_ENV = OtherName(
    "update_interval", " = {} × num_envs", lambda steps, config: steps * config.num_envs
)
# One that is converted may depend on those before it.
COMMON_NAMES = {
    "env_id": OtherName("env"),
    "total_timesteps": OtherName("steps"),
    "n_timesteps": OtherName("steps"),
    "n_envs": OtherName("num_envs"),
    "learning_rate": OtherName("lr", ", which then follows anneal_lr or lr_schedule"),
    "batch_size": OtherName("mini_batch_size"),
    "minibatch_size": OtherName("mini_batch_size"),
    "n_epochs": OtherName("epochs_per_update"),
    "update_epochs": OtherName("epochs_per_update"),
    "gae_lambda": OtherName("lam"),
    "clip_range": OtherName("clip"),
    "clip_coef": OtherName("clip"),
    "clip_range_vf": OtherName("value_clip"),
    "normalize_advantage": OtherName("normalise_advantages"),
    "norm_adv": OtherName("normalise_advantages"),
    "ortho_init": OtherName("orthogonal_init"),
    "policy_kwargs.ortho_init": OtherName("orthogonal_init"),
    "policy_kwargs.optimizer_kwargs.weight_decay": OtherName("weight_decay"),
    "policy_kwargs.optimizer_kwargs.momentum": OtherName("momentum"),
    "env_wrapper": OtherName("wrappers"),
    "wrapper_class": OtherName("wrappers"),
    "ent_coef": OtherName("entropy_coef"),
    "net_arch": OtherName("hidden"),
    "policy_kwargs.net_arch": OtherName("hidden"),
    "log_std_init": OtherName("initial_log_std"),
    "policy_kwargs.log_std_init": OtherName("initial_log_std"),
    "norm_obs": OtherName("normalise_observations"),
    "norm_reward": OtherName("reward.normalise"),
    "n_steps": STEPS_OF_EACH_ENV,
    "num_steps": STEPS_OF_EACH_ENV,
    "num_minibatches": OtherName(
        "mini_batch_size",
        " = update_interval / {}",
        lambda count, config: -(-config.rollout_steps * config.num_envs // count),
    ),
}


class Translation(NamedTuple):
    name: str
    meaning: OtherName
    setting: Setting

    @property
    def note(self) -> str:
        how = self.meaning.how.format(self.setting.value)
        return f"{self.setting.origin}: {self.name} is read as {self.meaning.key}{how}"

    @property
    def number(self) -> float:
        """The value of one that is converted."""
        try:
            number: float = TypeAdapter(self.meaning.takes).validate_python(self.setting.value)
        except ValidationError as error:
            raise self.setting.refusal(self.name, error.errors()[0]["msg"]) from error
        return number

    def as_ours(self, value: object) -> Settings:
        origin = f"{self.setting.origin} ({self.name})"
        return {self.meaning.key: Setting(value, origin, self.setting.is_from_file)}


def other_names(algorithm: str | None = None) -> dict[str, OtherName]:
    """Where a name has two meanings, this algorithm's holds."""
    names = dict(COMMON_NAMES)
    for each in all_algorithms().values():
        for name, meaning in each.other_names.items():
            if each.name == algorithm or name not in names:
                names[name] = meaning
    return names


def translations(settings: Settings, algorithm: str) -> list[Translation]:
    """Those that count: of two names for one key, the one from the later source."""
    names = other_names(algorithm)
    winners: dict[str, str] = {}
    for name in sorted(settings, key=lambda name: settings[name].precedence):
        key = names[name].key if name in names else name
        if (rival := winners.get(key)) and settings[rival].source == settings[name].source:
            raise InputError(f"{settings[name].origin}: {rival} and {name} both set {key}")
        winners[key] = name
    return [Translation(n, names[n], settings[n]) for n in names if n in winners.values()]


def renamed(settings: Settings, found: list[Translation]) -> Settings:
    """With our names, and without those that have yet to be converted."""
    names = other_names()
    ours = {key: setting for key, setting in settings.items() if key not in names}
    for each in found:
        if not each.meaning.convert:
            ours |= each.as_ours(each.setting.value)
    return ours


def converted(
    settings: Settings, found: list[Translation], resolve: Callable[[Settings], Config]
) -> Settings:
    for each in found:
        if convert := each.meaning.convert:
            settings = settings | each.as_ours(convert(each.number, resolve(settings)))
    return settings
