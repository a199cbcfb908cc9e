// The work around a layer's products.

GROUP_KERNEL void activation_forward(__global const float *x, int count, int activation,
                                     __global float *y) {
    FOR_ALL_GROUPS(v, vectors_in(count)) {
        int at = v * LANES, left = count - at;
        store_some(activate(activation, load_some(x + at, left)), y + at, left);
    }
}

GROUP_KERNEL void activation_backward(__global const float *y, __global const float *y_gradient,
                                      int count, int activation, __global float *x_gradient) {
    FOR_ALL_GROUPS(v, vectors_in(count)) {
        int at = v * LANES, left = count - at;
        real output = load_some(y + at, left), gradient = load_some(y_gradient + at, left);
        store_some(activation_gradient(activation, output, gradient), x_gradient + at, left);
    }
}

GROUP_KERNEL void sum_rows(__global const float *matrix, int rows, int columns,
                           __global float *sums) {
    FOR_ALL_GROUPS(v, vectors_in(columns)) {
        int column = v * LANES, left = columns - column;
        real sum = 0.0f;
        for (int row = 0; row < rows; row++)
            sum += load_some(matrix + (size_t)row * columns + column, left);
        store_some(sum, sums + column, left);
    }
}
