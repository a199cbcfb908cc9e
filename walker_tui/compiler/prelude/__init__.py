"""Library functions, written in the Python that the compiler takes.

It interprets them as it does the env's own code, so they handle symbols with no further work.
"""
