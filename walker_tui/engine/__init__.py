"""Training: the run loop, the backends, validation and stock evaluation. It never prints."""
