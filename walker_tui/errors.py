"""Failures that reach the user as one line."""

import os
import shlex
import subprocess

UNIMPORTABLE = "__main__"  # the module in the name of an object that only its own program has


class WalkerError(Exception):
    """A failure with a known cause, which the message names."""


class InputError(WalkerError, ValueError):
    """A flag, config or file that cannot be used."""


class DeviceError(WalkerError):
    """No OpenCL device can do the work."""


class TwinMismatch(DeviceError):
    """A device env does not behave as the Gymnasium env that it stands for."""


class ChildError(WalkerError):
    """A child process died."""


class ClusterError(WalkerError):
    """A Ray cluster can no longer run anything."""


class EnvError(WalkerError):
    """An env raised an error, or returned what it may not."""


class EnvUnavailable(EnvError):
    """An env that was made before cannot be made now. Too many copies may be open."""


class NewerFormat(InputError):
    """A file that is whole, but was written by a later release."""


class Diverged(WalkerError):
    """Training has blown up, through no fault of the backend."""


class BackendFault(WalkerError):
    """A backend's results are wrong or not finite. The next one may do better."""


class KernelFault(BackendFault):
    """A device env has come to a state from which only its Python env can go on."""


class Stopped(Exception):
    """The user asked to stop. It unwinds the session to where it can save."""


def unnamed_module(env_id: str) -> str:
    module, _, name = env_id.rpartition(":")
    if module == UNIMPORTABLE:
        advice = f"pass it again as env=, or add --env FILE.py:{name}"
        return f"env {name!r} was an object in a Python program: {advice}"
    return f"env {env_id!r} would import code. If you trust it, add --env {as_typed(env_id)}"


def as_typed(*words: str) -> str:
    """Quoted for the user's shell, for a message that gives advice. cmd.exe has only "…"."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
