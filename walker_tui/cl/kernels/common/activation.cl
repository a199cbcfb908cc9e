// Activations, and their derivatives given their outputs.

typedef enum { IDENTITY, RELU, TANH } Activation;

INLINE real activate(Activation kind, real x) {
    if (kind == IDENTITY) return x;
    if (kind == RELU) return larger(x, 0.0f);
    // A rational fit of tanh, within 2e-6. The built-in would take longer than a layer's product.
    x = bounded(x, -7.0f, 7.0f);
    real s = x * x;
    real above = 1.0f + s * (1.300962960e-1f + s * (3.042780823e-3f + s * 1.246966638e-5f));
    real below = 1.0f + s * (4.634292745e-1f + s * (2.418644647e-2f
                 + s * (2.519038323e-4f + s * 2.804294196e-7f)));
    return x * above / below;
}

// From the loss's gradient at an activation's output to its gradient at the input.
INLINE real activation_gradient(Activation kind, real output, real gradient) {
    if (kind == IDENTITY) return gradient;
    if (kind == RELU) return where(output <= 0.0f, 0.0f, gradient);
    return gradient * (1.0f - output * output);
}
