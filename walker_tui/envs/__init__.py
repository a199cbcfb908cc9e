"""What every backend knows about an env: its spaces, its steps, and how to make it."""
