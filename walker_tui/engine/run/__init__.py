"""One run: its loop, its commands, its saves and its records."""
