"""The user's own code, which a config only names. A name in a file never makes it run."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from walker_tui.errors import UNIMPORTABLE, InputError, as_typed


@dataclass(frozen=True)
class UserCode:
    objects: Mapping[str, Any] = field(default_factory=dict)  # from Python, by name
    trusted: frozenset[str] = frozenset()  # names that the user has allowed to be imported
    stays_in_process: bool = False  # the objects cannot be pickled

    def __or__(self, later: "UserCode") -> "UserCode":
        return UserCode(
            {**self.objects, **later.objects},
            self.trusted | later.trusted,
            self.stays_in_process or later.stays_in_process,
        )

    def find(self, role: str, name: str) -> Any:
        """`role` says what it is, in messages."""
        if name in self.objects:
            return self.objects[name]
        module, attribute = split_name(name)
        if module == UNIMPORTABLE:
            same = [each for each in sorted(self.trusted) if split_name(each)[1] == attribute]
            if not (same := [each for each in same if each != name]):
                advice = f"pass it again, or add --trust FILE.py:{attribute}"
                raise InputError(
                    f"{role} {attribute!r} was an object in a Python program: {advice}"
                )
            module = split_name(same[0])[0]
        elif name not in self.trusted:
            advice = f"If you trust it, add --trust {as_typed(name)}"
            raise InputError(f"{role} {name!r} would import code. {advice}")
        try:
            return attrgetter(attribute)(load_module(module))
        except Exception as error:  # the module's own code may raise anything
            raise InputError(f"{role} {name!r} cannot be imported: {error!r}") from error


NO_CODE = UserCode()


def trusting(names: str | Iterable[str]) -> UserCode:
    return UserCode(trusted=frozenset([names] if isinstance(names, str) else names))


def split_name(name: str) -> tuple[str, str]:
    """A module or a file, and what it holds. The name is `module:Thing` or `module.Thing`."""
    module, _, attribute = name.rpartition(":" if ":" in name else ".")
    return module, attribute


def load_module(name: str) -> ModuleType:
    """By its name, or by the path of its .py file."""
    file = Path(name).expanduser().resolve() if name.endswith(".py") else None
    # Last, so that a user's env.py is found, and their random.py hides nothing.
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    if file is None:
        return import_module(name)
    if not file.is_file():
        raise InputError(f"{name}: no such file")
    # Under its usual name if that is free, so that the user's other files share its classes.
    for key in (str(file),) if file.stem in sys.stdlib_module_names else (file.stem, str(file)):
        if (known := sys.modules.get(key)) is None:
            break
        if getattr(known, "__file__", None) == str(file):
            return known
    spec = spec_from_file_location(key, file)
    assert spec and spec.loader
    sys.modules[key] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[key]
        raise
    return module
