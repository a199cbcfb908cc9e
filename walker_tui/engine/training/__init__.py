"""The seam between a run and an algorithm: trainers, what they are given, and building them."""
