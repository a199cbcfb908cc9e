# The defaults: the walker on the device, for about a minute.
env: BipedalWalker-v3
