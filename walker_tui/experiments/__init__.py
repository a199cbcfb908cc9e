"""Many runs: over seeds, in a search, side by side, and on several machines."""
