"""The run directory: checkpoints, logs and live statistics."""
