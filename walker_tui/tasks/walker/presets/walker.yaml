# The defaults: the walker on the device, for about half a minute.
env: BipedalWalker-v3
