"""Tree search in NumPy. It plays saved policies, and is the reference for the kernel's."""
