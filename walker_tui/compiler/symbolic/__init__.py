"""Symbolic execution: values that are known only on the device, and paths that merge."""
