"""What a device env must say about itself, and the list of those that have."""

from collections.abc import Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from walker_tui.envs.facts import EnvFacts
from walker_tui.structs import Field, Source

_BY_TWIN: dict[str, type["DeviceEnv"]] = {}


class DeviceEnv:
    """Defining a subclass makes training on its twin use the kernel."""

    twin: ClassVar[str]  # the Gymnasium id that gives the spaces, the time limit and all scores
    kernel_files: Sequence[Source]
    state: Sequence[Field | str]  # the members of `State`, in order; a name alone is a `real`

    # Whether it reads `facts.recipe.variant`. If not, an env that has a variant stays on the host.
    follows_variant: ClassVar[bool] = False
    info_fields: ClassVar[Sequence[Field]] = ()  # members of `Outcome` that its kernel fills

    # Whether it may differ from its twin, as it must if a step draws random numbers.
    is_approximate: ClassVar[bool] = False
    # The `EnvFacts.source` that it was written for, if a user might register another as `twin`.
    twin_source: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        _BY_TWIN[cls.twin] = cls

    def __init__(self, facts: EnvFacts) -> None:
        self.facts = facts

    def defines(self) -> dict[str, object]:
        """Constants for the kernel."""
        return {}

    def read_twin(self, env: Any) -> dict[str, ArrayLike]:
        """The Gymnasium env's present state, by field. `check` steps both from it."""
        raise NotImplementedError(f"{type(self).__name__} has no read_twin")

    @property
    def fields(self) -> list[Field]:
        return [Field(each) if isinstance(each, str) else each for each in self.state]


def twins() -> list[str]:
    return sorted(_BY_TWIN)


def device_env_for(facts: EnvFacts) -> DeviceEnv | None:
    """A kernel knows nothing of `env_kwargs` or a new registration, so those stay on the host."""
    kind, recipe = _BY_TWIN.get(facts.recipe.name), facts.recipe
    if kind is None or recipe.kwargs or (recipe.variant is not None and not kind.follows_variant):
        return None
    return kind(facts) if vars(kind).get("twin_source") in (None, facts.source) else None
