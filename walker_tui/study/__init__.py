"""Checks and measurements of the product itself."""
