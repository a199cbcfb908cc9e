"""Failures that reach the user as one line."""


class WalkerError(Exception):
    """A failure with a known cause, which the message names."""


class InputError(WalkerError, ValueError):
    """A flag, config or file that cannot be used."""


class DeviceError(WalkerError):
    """No OpenCL device can do the work."""
