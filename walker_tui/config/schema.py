"""Every config key, with its type, range and default. The defaults suit the device walker."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, field_validator
from pydantic_core import to_jsonable_python

from walker_tui.model.layers import LayerLimits
from walker_tui.model.recipe import WALKER, WALKER_STEP_LIMITS, EnvRecipe, Laser

MULTIPLIERS = {"k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}
MUON_SAMPLES_A_WIDTH = 16  # with fewer in a minibatch, Muon would add over half to an update
BACKEND_ALIASES = {"aten": "torch", "cpu": "torch"}


def _count(value: Any) -> Any:
    """Reads 1e6, 5M and 1_000_000."""
    if not isinstance(value, str):
        return value
    suffix = value[-1:].lower()
    try:
        number = Decimal(value[:-1] if suffix in MULTIPLIERS else value)
    except InvalidOperation:
        return value  # for pydantic to refuse by name
    is_sane = number.is_finite() and abs(number.adjusted()) < 30
    return number * MULTIPLIERS.get(suffix, 1) if is_sane else value


def _listed(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _plain_data(value: Any) -> Any:
    """Tuples become lists. Other objects are refused, since a checkpoint could not hold them."""
    return to_jsonable_python(value)


def _whole(least: int, most: int) -> Any:
    return Field(ge=least, le=most)


Count = BeforeValidator(_count)
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Total = Annotated[int, _whole(1, 10**15), Count]
Size = Annotated[int, _whole(1, 10**8), Count]
Width = Annotated[int, _whole(1, 4096), Count]
Megabytes = Annotated[float, Field(ge=0, le=10**7)]
Backend = Literal["opencl", "layers", "torch"]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Reward(Section):
    scale: Positive = 0.1
    normalise: bool = False
    first_fall: float = -1.0
    last_fall: float = -100.0
    fall_power: Positive = 1.0
    last_metre_cost: float = 3.5
    bootstrap_finish: bool = True
    step_coef: float = 0.0
    distance_coef: float = 0.0
    laser_survive_per_cs: float = 0.0
    max_progress_bonus: NonNegative = 0.5
    fall_progress_scale: float = 0.25


class Rainbow(Section):
    double: bool = True
    duelling: bool = True
    noisy: bool = True
    prioritised: bool = True
    n_step: Annotated[int, _whole(1, 1000), Count] = 3
    distributional: bool = True

    atoms: Annotated[int, _whole(2, 1000), Count] = 51
    min_value: float = -10.0
    max_value: float = 10.0
    buffer_size: Size = 100_000
    learning_starts: Size = 2000
    target_interval: Size = 10
    target_tau: Annotated[float, Field(gt=0, le=1)] = 1.0
    priority_exponent: Fraction = 0.5
    first_correction: Fraction = 0.4
    initial_noise: NonNegative = 0.5
    last_epsilon: Fraction = 0.05
    epsilon_share: Annotated[float, Field(gt=0, le=1)] = 0.2


class SelfPlay(Section):
    pool_size: Annotated[int, _whole(1, 1000), Count] = 16
    pool_interval: Size = 250_000
    newest_share: Fraction = 0.5
    random_moves: Fraction = 0.05
    match_interval: Size = 250_000


class OpenCL(Section):
    lanes: Annotated[Literal[1, 4, 8, 16], Count] | None = None
    max_param_cache_mb: Megabytes = 256.0
    max_buf_cache_mb: Megabytes = 128.0
    drop_scratch_each_update: bool = False


class Dashboard(Section):
    enabled: bool = False
    host: str = "127.0.0.1"
    port: Annotated[int, _whole(0, 65535)] = 8765
    board_fps: Annotated[float, Field(gt=0, le=60)] = 2.0
    stats_path: Annotated[str, Field(pattern=r"\.json$")] | None = None


class Config(Section):
    env: str = WALKER
    env_kwargs: dict[str, Annotated[JsonValue, BeforeValidator(_plain_data)]] = {}
    seed: Annotated[int, _whole(0, 2**32 - 1), Count] = 1

    algorithm: Literal["ppo", "rainbow"] = "ppo"

    steps: Total | None = 30_000_000
    minutes: Positive | None = None
    until: float | None = None
    max_episodes: Total | None = None
    max_steps: Size | None = None

    num_envs: Annotated[int, _whole(1, 10**6), Count] = 256
    update_interval: Size = 8192
    mini_batch_size: Size = 2048
    epochs_per_update: Annotated[int, _whole(1, 1000), Count] = 1
    lr: Positive = 1.5e-3
    optimiser: Literal["auto", "adam", "muon"] = "auto"
    muon_gain: Positive = 12.0
    anneal_lr: bool = True
    gamma: Fraction = 0.99
    lam: Fraction = 0.94
    clip: Positive = 0.2
    entropy_coef: NonNegative = 0.0
    vf_coef: NonNegative = 0.5
    max_grad_norm: Positive = 0.5

    hidden: Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)] = (64, 64)
    activation: Literal["tanh", "relu"] = "relu"
    normalise_observations: bool = True
    squash_actions: bool = False
    initial_log_std: Annotated[float, Field(ge=-10, le=5)] = -0.5
    min_log_std: Annotated[float, Field(ge=-20, le=5)] = -1.5
    log_std_power: Positive = 0.5
    reward: Reward = Reward()
    rainbow: Rainbow = Rainbow()
    self_play: SelfPlay = SelfPlay()

    laser_activate_after: Annotated[int, _whole(0, 10**15), Count] | None = None
    laser_range: Positive = 2.0
    laser_speed: NonNegative = 0.025
    laser_acceleration: NonNegative = 5e-5

    compute_chain: Annotated[tuple[Backend, ...], Field(min_length=1)] = ("opencl", "torch")
    env_backend: Literal["auto", "opencl", "gymnasium"] = "auto"
    vector: Literal["sync", "async"] = "async"
    device: str | None = None
    opencl_min_elements: Annotated[int, _whole(0, 10**15), Count] = 8192
    opencl: OpenCL = OpenCL()

    fps: Annotated[float, Field(ge=1, le=1000)] | None = None
    record_video_container: Literal["mp4", "webm", "gif"] = "mp4"
    dashboard: Dashboard = Dashboard()

    @field_validator("hidden", mode="before")
    @classmethod
    def _one_width_means_two_layers(cls, hidden: Any) -> Any:
        if isinstance(hidden, int) or (isinstance(hidden, str) and "," not in hidden):
            return [hidden, hidden]
        return _listed(hidden)

    @field_validator("compute_chain", mode="before")
    @classmethod
    def _resolve_aliases(cls, chain: Any) -> Any:
        chain = _listed(chain)
        if not isinstance(chain, list | tuple):
            return chain
        return list(dict.fromkeys(BACKEND_ALIASES.get(str(name), str(name)) for name in chain))

    @property
    def rollout_steps(self) -> int:
        """Each env's steps in an update."""
        return -(-self.update_interval // self.num_envs)

    @property
    def uses_muon(self) -> bool:
        is_cheap = self.mini_batch_size >= MUON_SAMPLES_A_WIDTH * max(self.hidden)
        return self.optimiser == "muon" or (self.optimiser == "auto" and is_cheap)

    @property
    def laser(self) -> Laser | None:
        """One that no episode lasts long enough to meet is off."""
        own_limit = WALKER_STEP_LIMITS.get(self.env, max(WALKER_STEP_LIMITS.values()))
        after = self.laser_activate_after
        if after is None or after >= (self.max_steps or own_limit):
            return None
        return Laser(after, self.laser_range, self.laser_speed, self.laser_acceleration)

    @property
    def layer_limits(self) -> LayerLimits:
        caches = self.opencl.max_param_cache_mb, self.opencl.max_buf_cache_mb
        return LayerLimits(self.opencl_min_elements, *caches)

    def recipe(self, may_import: bool = False) -> EnvRecipe:
        return EnvRecipe(self.env, self.env_kwargs, self.laser, self.fps, may_import)


def all_keys(section: type[BaseModel] = Config) -> list[str]:
    """Dotted, as `--set` takes them."""
    keys = []
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            keys += [f"{name}.{key}" for key in all_keys(type(field.default))]
        else:
            keys.append(name)
    return keys
