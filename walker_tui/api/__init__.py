"""What stands behind `walker_tui.train` and `walker_tui.load_policy`."""
