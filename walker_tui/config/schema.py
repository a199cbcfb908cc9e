"""Every config key, with its type, range and default. The defaults suit the device walker."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

WALKER = "BipedalWalker-v3"
MULTIPLIERS = {"k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}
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


def _whole(least: int, most: int) -> Any:
    return Field(ge=least, le=most)


Count = BeforeValidator(_count)
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Total = Annotated[int, _whole(1, 10**15), Count]
Size = Annotated[int, _whole(1, 10**8), Count]
Width = Annotated[int, _whole(1, 4096), Count]
Backend = Literal["opencl", "torch"]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Reward(Section):
    scale: Positive = 0.1
    first_fall: float = -1.0
    last_fall: float = -100.0
    bootstrap_finish: bool = True


class OpenCL(Section):
    lanes: Annotated[Literal[1, 4, 8, 16], Count] | None = None


class Dashboard(Section):
    enabled: bool = False
    host: str = "127.0.0.1"
    port: Annotated[int, _whole(0, 65535)] = 8765
    board_fps: Annotated[float, Field(gt=0, le=60)] = 2.0


class Config(Section):
    env: str = WALKER
    seed: Annotated[int, _whole(0, 2**32 - 1), Count] = 1

    steps: Total | None = 30_000_000
    minutes: Positive | None = None
    until: float | None = None
    max_episodes: Total | None = None
    max_steps: Size | None = None

    num_envs: Annotated[int, _whole(1, 10**6), Count] = 256
    update_interval: Size = 16_384
    mini_batch_size: Size = 1024
    epochs_per_update: Annotated[int, _whole(1, 1000), Count] = 1
    lr: Positive = 1.5e-3
    anneal_lr: bool = True
    gamma: Fraction = 0.99
    lam: Fraction = 0.9
    clip: Positive = 0.2
    entropy_coef: NonNegative = 0.002
    vf_coef: NonNegative = 0.5
    max_grad_norm: Positive = 0.5

    hidden: Annotated[tuple[Width, ...], Field(min_length=1, max_length=16)] = (64, 64)
    activation: Literal["tanh", "relu"] = "relu"
    initial_log_std: Annotated[float, Field(ge=-10, le=5)] = -0.5
    min_log_std: Annotated[float, Field(ge=-20, le=5)] = -1.5
    reward: Reward = Reward()

    compute_chain: Annotated[tuple[Backend, ...], Field(min_length=1)] = ("opencl", "torch")
    env_backend: Literal["auto", "opencl", "gymnasium"] = "auto"
    device: str | None = None
    opencl: OpenCL = OpenCL()
    dashboard: Dashboard = Dashboard()

    @field_validator("env")
    @classmethod
    def _names_no_module(cls, env: str) -> str:
        if ":" in env:
            raise ValueError("should be a registered id, since module:Env ids import code")
        return env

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


def all_keys(section: type[BaseModel] = Config) -> list[str]:
    """Dotted, as `--set` takes them."""
    keys = []
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            keys += [f"{name}.{key}" for key in all_keys(type(field.default))]
        else:
            keys.append(name)
    return keys
