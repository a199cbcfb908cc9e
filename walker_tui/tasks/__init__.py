"""One folder for each family of envs. `walker_tui.plugins` lists them."""
