"""A rigid-body solver that follows Box2D: see docs/physics.md. Nothing here loads OpenCL."""
