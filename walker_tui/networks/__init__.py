"""One description of a network, and its interpreters in NumPy, torch and ONNX.

The fourth interpreter, for OpenCL, is `walker_tui.cl.nn`.
"""
