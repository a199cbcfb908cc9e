"""What every backend agrees on: the networks, the normaliser and the shape of a rollout."""
