"""The comparison of a device env with its twin."""

from walker_tui.engine.validation.twin import SOME_SEED, Controller, envs_at, record_twin

__all__ = ["SOME_SEED", "Controller", "envs_at", "record_twin"]
