"""What Python's syntax, its built-in types and NumPy mean for symbolic values."""
