# The walker on the device, stopping as soon as it is solved.
until: 300
