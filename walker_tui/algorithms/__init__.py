"""One folder for each algorithm. `walker_tui.plugins` lists them."""
