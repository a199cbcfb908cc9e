"""What it takes to make an env, in any process."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from walker_tui.envs.user_code import NO_CODE, UserCode, split_name


def registered_name(env_id: str) -> str:
    """The id as Gymnasium's registry has it, without the module of a `module:Env` id."""
    return env_id.rpartition(":")[2]


class WrapperCall(NamedTuple):
    name: str
    kwargs: dict[str, Any]

    @property
    def gymnasium_name(self) -> str | None:
        """Its name in `gymnasium.wrappers`, unless it is someone else's."""
        module, name = split_name(self.name)
        return (
            name if f"{module or 'gymnasium.wrappers'}.".startswith("gymnasium.wrappers.") else None
        )


@dataclass(frozen=True)
class EnvRecipe:
    id: str
    kwargs: dict[str, Any] = field(default_factory=dict)
    variant: Any = None  # options that only the env's task understands
    fps: float | None = None  # in place of the env's own, for whoever watches
    # A `module:Env` id imports code, which a file may not ask for.
    may_import: bool = False
    # A pickled spec. In a child process, the id may be unknown or may mean another env.
    registration: bytes | None = field(default=None, repr=False, compare=False)
    wrappers: tuple[WrapperCall, ...] = ()  # the innermost first
    code: UserCode = field(default=NO_CODE, repr=False, compare=False)

    @property
    def name(self) -> str:
        return registered_name(self.id)

    def is_like(self, other: "EnvRecipe") -> bool:
        """Compared as text, because arguments such as arrays do not say whether they are equal."""
        return self is other or repr(self) == repr(other)
