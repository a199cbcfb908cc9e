"""The typed config, and reading it from presets, files and the command line."""
