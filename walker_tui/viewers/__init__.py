"""Ways to see a run outside the terminal: a window, a video, a browser, an ONNX file."""
