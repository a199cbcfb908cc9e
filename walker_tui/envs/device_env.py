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
    """A kernel knows nothing of `env_kwargs`, so an env that has any stays on the host."""
    kind = _BY_TWIN.get(facts.recipe.name)
    return kind(facts) if kind and not facts.recipe.kwargs else None
