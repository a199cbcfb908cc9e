"""Tells a run that its own settings ruined from one that the machine or a person cut short."""

from walker_tui.errors import (
    BackendFault,
    ChildError,
    DeviceError,
    Diverged,
    EnvError,
    EnvUnavailable,
    InputError,
    WalkerError,
)


class SettingsFault(WalkerError):
    """The run would fail again with these settings."""


class UnusableSettings(SettingsFault, InputError):
    """No run can begin with these settings."""


def classified(error: WalkerError) -> WalkerError:
    """The same words, in a class that says what its causes did. They stay in their process."""
    causes: list[BaseException] = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    if any(isinstance(cause, ChildError) for cause in causes):
        return ChildError(str(error))
    if any(
        isinstance(cause, OSError | MemoryError | DeviceError | EnvUnavailable) for cause in causes
    ):
        return error
    if isinstance(error, InputError):
        return UnusableSettings(str(error))
    is_own = any(isinstance(cause, Diverged | BackendFault | EnvError) for cause in causes)
    return SettingsFault(str(error)) if is_own else error
