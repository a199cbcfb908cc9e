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
