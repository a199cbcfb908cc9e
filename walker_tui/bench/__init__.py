"""The measurements behind `walker-tui bench`."""
