"""Kinds of option that several commands share."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter, Token
from cyclopts.validators import Number


def _env_name(_: object, tokens: Sequence[Token]) -> str:
    (name,) = (token.value for token in tokens)
    if not name.endswith(".py"):
        return name
    from walker_tui.host.making import name_in_file
    from walker_tui.host.output import stdout_to_stderr

    with stdout_to_stderr():
        return name_in_file(name)


Count = Annotated[int, Parameter(validator=Number(gte=1))]
Seed = Annotated[int, Parameter(validator=Number(gte=0))]
NewEnv = Annotated[str | None, Parameter(converter=_env_name)]
Env = Annotated[
    NewEnv,
    Parameter(help="Another env than the saved one; or the saved `module:Env` id, to allow it."),
]
PolicyName = Annotated[
    str | None,
    Parameter(
        name=("--policy", "--agent"),
        help="In an env with many agents: one policy, by its name or by that of an agent.",
    ),
]
Trust = Annotated[
    tuple[str, ...],
    Parameter(
        consume_multiple=False,
        help="Allow a wrapper or a torso that a file names to be imported. It may be repeated.",
    ),
]
Assignments = Annotated[
    tuple[str, ...],
    Parameter(
        name="--set",
        consume_multiple=False,
        help="KEY=VALUE for any config key. It may be repeated.",
    ),
]
Ray = Annotated[str | None, Parameter(help="Train on the Ray cluster at HOST:PORT, or `auto`.")]
Cores = Annotated[
    int | None,
    Parameter(
        validator=Number(gte=1),
        help="The cores that each of several runs gets. As many run at once as then fit.",
    ),
]
Devices = Annotated[
    str | None, Parameter(help="Devices for several runs to share, such as 0,1 or nvidia,intel.")
]
