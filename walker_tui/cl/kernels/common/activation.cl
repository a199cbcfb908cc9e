// Activations and their derivatives.

typedef enum { IDENTITY, RELU, TANH, LEAKY_RELU, ELU, SIGMOID, SILU, GELU } Activation;

#define LEAK 0.01f

INLINE real logistic(real x) { return 1.0f / (1.0f + exp(-x)); }
INLINE real normal_cdf(real x) { return 0.5f + 0.5f * erf(x * M_SQRT1_2_F); }
INLINE real normal_density(real x) { return 0.39894228f * exp(-0.5f * x * x); }

// A rational fit of tanh, within 4e-7. The built-in would take longer than a layer's product.
// A looser fit leaves a saturated unit a gradient, which a critic's large errors magnify.
INLINE real quick_tanh(real x) {
    x = bounded(x, -9.0f, 9.0f);
    real s = x * x;
    real above = 1.0f + s * (1.338031441e-1f + s * (3.494754666e-3f
                 + s * (2.059601866e-5f + s * 1.333796096e-8f)));
    real below = 1.0f + s * (4.671363235e-1f + s * (2.587377839e-2f
                 + s * (3.284298291e-4f + s * 7.769419881e-7f)));
    return x * above / below;
}
INLINE real quick_logistic(real x) { return 0.5f + 0.5f * quick_tanh(0.5f * x); }

INLINE real activate(Activation kind, real x) {
    if (kind == IDENTITY) return x;
    if (kind == RELU) return larger(x, 0.0f);
    if (kind == LEAKY_RELU) return where(x < 0.0f, LEAK * x, x);
    if (kind == ELU) return where(x < 0.0f, exp(x) - 1.0f, x);
    if (kind == SIGMOID) return logistic(x);
    if (kind == SILU) return x * quick_logistic(x);
    if (kind == GELU) return x * normal_cdf(x);
    return quick_tanh(x);
}

// From the loss's gradient at an activation's output to its gradient at the input. SiLU and GELU
// are not monotonic, so for them `output` must be the derivative itself: see `derivative_at`.
INLINE real activation_gradient(Activation kind, real output, real gradient) {
    if (kind == IDENTITY) return gradient;
    if (kind == RELU) return where(output <= 0.0f, 0.0f, gradient);
    if (kind == LEAKY_RELU) return where(output > 0.0f, gradient, LEAK * gradient);
    if (kind == ELU) return where(output > 0.0f, gradient, gradient * (output + 1.0f));
    if (kind == SIGMOID) return gradient * output * (1.0f - output);
    if (kind == TANH) return gradient * (1.0f - output * output);
    return gradient * output;
}

// Of SiLU or GELU.
INLINE real derivative_at(Activation kind, real x) {
    if (kind == GELU) return normal_cdf(x) + x * normal_density(x);
    return quick_logistic(x) * (1.0f + x * (1.0f - quick_logistic(x)));
}
