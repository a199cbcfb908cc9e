"""Scalar operations as a graph, and that graph as OpenCL."""
