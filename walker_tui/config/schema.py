"""The config keys that every run has. Tasks and algorithms add theirs in subclasses."""

import math
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_serializer,
    field_validator,
)

from walker_tui.config.stored_values import stored_arguments
from walker_tui.config.wrappers import Wrappers, wrapper_calls
from walker_tui.envs.recipe import EnvRecipe
from walker_tui.networks.convolutions import PLAIN, RESIDUAL
from walker_tui.networks.description import AUTOMATIC, BUILT_IN_TORSOS, Activation
from walker_tui.plugins import DEFAULT_ALGORITHM, DEFAULT_ENV, all_algorithms, task_for

MULTIPLIERS = {"k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}
BACKEND_ALIASES = {"aten": "torch", "cpu": "torch"}
FLOAT32_LEAST, FLOAT32_MOST = 1.2e-38, 3.4e38
LARGEST_FACTOR = 1e30  # for a key that is multiplied or summed before float32 holds it
ONLY_COMPARED = ("until", "minutes")  # so they may be of any size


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


def _json_file(value: Any) -> str:
    """Pydantic's own patterns refuse a name that is not UTF-8."""
    if not (isinstance(value, str | Path) and str(value).endswith(".json")):
        raise ValueError("should be the name of a .json file")
    return str(value)


def _path_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


def within_float32(key: str, value: Any) -> Any:
    """The nearest value that the networks and kernels can compute with."""
    if not isinstance(value, float) or value == 0 or key in ONLY_COMPARED:
        return value
    return math.copysign(min(max(abs(value), FLOAT32_LEAST), FLOAT32_MOST), value)


def whole_range(least: int, most: int) -> Any:
    return Field(ge=least, le=most)


Count = BeforeValidator(_count)
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Total = Annotated[int, whole_range(1, 10**15), Count]
Size = Annotated[int, whole_range(1, 10**8), Count]
Width = Annotated[int, whole_range(1, 4096), Count]
Megabytes = Annotated[float, Field(ge=0, le=10**7)]
Schedule = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1000)], ...],
    Field(min_length=2, max_length=1001),
    BeforeValidator(_listed),
]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: _listed(names) or ())]
PathText = Annotated[str, BeforeValidator(_path_text)]
Backend = Literal["opencl", "layers", "torch"]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @field_validator("*")
    @classmethod
    def _fits_float32(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, float) and within_float32(str(info.field_name), value) != value:
            raise ValueError(f"float32 holds only sizes from {FLOAT32_LEAST} to {FLOAT32_MOST}")
        return value


class Reward(Section):
    scale: Positive = 0.1
    step_coef: float = 0.0
    max_progress_bonus: NonNegative = 0.5
    clip: Positive | None = None

    @property
    def limit(self) -> float:
        return self.clip or math.inf


class OpenCL(Section):
    lanes: Annotated[Literal[1, 4, 8, 16], Count] | None = None
    max_param_cache_mb: Megabytes = 256.0
    max_buf_cache_mb: Megabytes = 128.0
    drop_scratch_each_update: bool = False


class Dashboard(Section):
    enabled: bool = False
    host: str = "127.0.0.1"
    port: Annotated[int, whole_range(0, 65535)] = 8765
    board_fps: Annotated[float, Field(gt=0, le=60)] = 2.0
    stats_path: Annotated[str, BeforeValidator(_json_file)] | None = None


class Config(Section):
    env: str = DEFAULT_ENV
    env_kwargs: dict[str, Any] = {}
    wrappers: Wrappers = ()
    seed: Annotated[int, whole_range(0, 2**32 - 1), Count] = 1

    algorithm: str = DEFAULT_ALGORITHM
    start_from: PathText | None = None

    steps: Total | None = 30_000_000
    minutes: Positive | None = None
    until: float | None = None
    max_episodes: Total | None = None
    max_steps: Size | None = None

    num_envs: Annotated[int, whole_range(1, 10**6), Count] = 256
    update_interval: Size = 8192
    mini_batch_size: Size = 2048
    epochs_per_update: Annotated[int, whole_range(1, 1000), Count] = 1
    lr: Annotated[Positive, Field(le=LARGEST_FACTOR)] = 1.5e-3
    anneal_lr: bool = True
    lr_schedule: Schedule | None = None
    gamma: Fraction = 0.99
    max_grad_norm: Positive = 0.5

    hidden: Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)] = (64, 64)
    activation: Activation = "relu"
    torso: str = AUTOMATIC
    convolutions: Annotated[Names, Field(max_length=12)] = ()
    normalise_observations: bool = True
    reward: Reward = Reward()

    compute_chain: Annotated[tuple[Backend, ...], Field(min_length=1)] = ("opencl", "torch")
    env_backend: Literal["auto", "opencl", "gymnasium"] = "auto"
    vector: Literal["sync", "async"] = "async"
    device: str | None = None
    opencl_min_elements: Annotated[int, whole_range(0, 10**15), Count] = 8192
    opencl: OpenCL = OpenCL()

    fps: Annotated[float, Field(ge=1, le=1000)] | None = None
    record_video_container: Literal["mp4", "webm", "gif"] = "mp4"
    dashboard: Dashboard = Dashboard()

    @field_serializer("env_kwargs", when_used="json")
    def _in_stored_form(self, arguments: dict[str, Any]) -> Any:
        return stored_arguments(arguments)

    @field_validator("algorithm")
    @classmethod
    def _is_registered(cls, name: str) -> str:
        if name not in all_algorithms():
            raise ValueError(f"should be {' or '.join(map(repr, all_algorithms()))}")
        return name

    @field_validator("torso")
    @classmethod
    def _is_built_in_or_a_module(cls, name: str) -> str:
        if name not in BUILT_IN_TORSOS and not {".", ":"} & set(name):
            raise ValueError(f"should be {', '.join(BUILT_IN_TORSOS)} or module:Class")
        return name

    @field_validator("convolutions")
    @classmethod
    def _is_a_stack(cls, stack: tuple[str, ...]) -> tuple[str, ...]:
        if not all(entry == RESIDUAL or PLAIN.fullmatch(entry) for entry in stack):
            raise ValueError(f"each should be FILTERSxSIZE/STRIDE, as 32x8/4 is, or {RESIDUAL}")
        if stack[:1] == (RESIDUAL,):
            raise ValueError(f"should begin with a plain convolution, and not with {RESIDUAL}")
        return stack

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
    def minibatches_per_update(self) -> int:
        """For an algorithm that draws them from a buffer."""
        replayed = self.rollout_steps * self.num_envs * self.epochs_per_update
        return -(-replayed // self.mini_batch_size)

    @property
    def has_own_torso(self) -> bool:
        return self.torso not in BUILT_IN_TORSOS

    @property
    def backends(self) -> list[Backend]:
        """Those of `compute_chain` that the algorithm has."""
        offered = ["torch"] if self.has_own_torso else all_algorithms()[self.algorithm].backends
        return [backend for backend in self.compute_chain if backend in offered]

    def recipe(self, may_import: bool = False) -> EnvRecipe:
        variant = task_for(self.env).variant(self)
        return EnvRecipe(
            self.env,
            self.env_kwargs,
            variant,
            self.fps,
            may_import,
            wrappers=wrapper_calls(self.wrappers),
        )
