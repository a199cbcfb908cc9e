"""Envs that run on the host."""
