// Nothing but multiply-adds, in enough independent chains to hide their latency.

KERNEL void multiply_add(__global real *values, int rounds) {
    real chains[CHAINS], factor = values[0], term = values[1], total = 0.0f;
    UNROLL for (int chain = 0; chain < CHAINS; chain++) chains[chain] = values[2 + chain];
    for (int round = 0; round < rounds; round++)
        UNROLL for (int chain = 0; chain < CHAINS; chain++)
            chains[chain] = chains[chain] * factor + term;
    UNROLL for (int chain = 0; chain < CHAINS; chain++) total += chains[chain];
    values[2 + CHAINS + get_global_id(0)] = total;
}
