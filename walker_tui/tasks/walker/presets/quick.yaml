# The walker on the device, stopping as soon as it is solved.
until: 300
# A shorter horizon finds a gait sooner.
gamma: 0.98
