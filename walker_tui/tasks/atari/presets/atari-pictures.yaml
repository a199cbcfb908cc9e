# The convolutions for Atari's preprocessed pictures. It is applied by itself.
convolutions: [16x4/4, 32x3/2, 32x3/2]
