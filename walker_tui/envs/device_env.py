"""What a device env must say about itself, and the list of those that have."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from walker_tui.arrays import Array, Tensors
from walker_tui.envs.actions import CompositeActions
from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Source

_BY_TWIN: dict[str, type["DeviceEnv"]] = {}


class DeviceEnv:
    """Defining a subclass makes training on its twin use the kernel."""

    twin: ClassVar[str]  # the stock env's id, which gives the spaces, the time limit and all scores
    kernel_files: Sequence[Source]
    state: Sequence[Field | str]  # the members of `State`, in order; a name alone is a `real`

    # Whether it reads `facts.recipe.variant`. If not, an env that has a variant stays on the host.
    follows_variant: ClassVar[bool] = False
    follows_kwargs: ClassVar[bool] = False  # likewise, for `facts.recipe.kwargs`
    info_fields: ClassVar[Sequence[Field]] = ()  # members of `Outcome` that its kernel fills

    # Whether it may differ from its twin, as it must if a step draws random numbers.
    is_approximate: ClassVar[bool] = False
    # The `EnvFacts.source` that it was written for, if a user might register another as `twin`.
    twin_source: ClassVar[str | None] = None

    # Each of these says that `State` has a certain member, which the kernel keeps up to date.
    has_masks = False  # `bits forbidden[]`: a bit for each action, 32 to a word, set if illegal
    may_truncate = False  # `mask truncated`: the env has cut its own episode short
    info_numbers = 0  # `real info[info_numbers]`, which `episode_infos` reads as an episode ends
    tables: Array | None = None  # `whole tables_offset`, by which `TABLES_OF` finds these words

    is_compiled: ClassVar[bool] = False
    version = ""  # saved envs are loaded only if this is as it was

    refusal = ""  # why this env, as it is made, cannot use the kernel

    def __init_subclass__(cls, is_base: bool = False) -> None:
        if not (cls.is_compiled or is_base):
            _BY_TWIN[cls.twin] = cls

    def __init__(self, facts: EnvFacts) -> None:
        self.facts = facts

    def refuse_other_arguments(self, followed: Collection[str]) -> None:
        """For a kernel that follows only some. A later version of the twin may add others."""
        if unknown := sorted(self.facts.recipe.kwargs.keys() - followed):
            self.refusal = f"its kernel does not know env_kwargs.{unknown[0]}"

    def defines(self) -> dict[str, object]:
        """Constants for the kernel."""
        return {}

    def fixed_state(self) -> dict[str, ArrayLike]:
        """Values for fields of `state` that the kernel only reads. They are the same in every env.

        Unlike `defines`, they can change from run to run without compiling a new program.
        """
        return {}

    def read_twin(self, env: Any) -> dict[str, ArrayLike]:
        """The Gymnasium env's present state, by field. `check` steps both from it."""
        raise NotImplementedError(f"{type(self).__name__} has no read_twin")

    def migrated(self, state: Tensors) -> Tensors:
        """Saved envs, as arrays of [env, ...], with any field that an earlier release lacked."""
        return state

    def episode_infos(self, numbers: Array) -> Sequence[Mapping[str, float]]:
        """From [episode, number] of `State.info`: a dict for each episode, or none at all."""
        return ()

    @property
    def fields(self) -> list[Field]:
        return [Field(each) if isinstance(each, str) else each for each in self.state]

    @property
    def changing_fields(self) -> list[Field]:
        fixed = self.fixed_state()
        return [field for field in self.fields if field.name not in fixed]


def twins() -> list[str]:
    return sorted(_BY_TWIN)


def device_env_for(facts: EnvFacts) -> DeviceEnv | None:
    return env if (env := written_for(facts)) and not env.refusal else None


def written_for(facts: EnvFacts) -> DeviceEnv | None:
    """An env stays on the host if its kernel knows nothing of its arguments, wrappers or source."""
    kind, recipe = _BY_TWIN.get(facts.recipe.name), facts.recipe
    if kind is None or (recipe.kwargs and not kind.follows_kwargs):
        return None
    if recipe.wrappers or isinstance(facts.actions, CompositeActions):
        return None
    if recipe.variant is not None and not kind.follows_variant:
        return None
    if vars(kind).get("twin_source") not in (None, facts.source):
        return None
    return kind(facts)
