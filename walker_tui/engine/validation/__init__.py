"""Checking the kernels against torch while a run trains."""
