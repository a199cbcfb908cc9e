"""Kinds of option that several commands share."""

from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

Count = Annotated[int, Parameter(validator=Number(gte=1))]
Seed = Annotated[int, Parameter(validator=Number(gte=0))]
Env = Annotated[
    str | None,
    Parameter(help="Another env than the saved one; or the saved `module:Env` id, to allow it."),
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
