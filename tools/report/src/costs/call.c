// Prints the nanoseconds for a call through dispatch, and for a direct one: the best of many rounds.

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "call.h"

enum { ROUNDS = 200, CALLS = 200000 };

int32_t scale_first(float a, const float *x, size_t x_len, float *y, size_t y_len);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(void) {
    // The arrays are apart, as those of an allocator are.
    float memory[32] = {1}, *x = memory, *y = memory + 16;
    double dispatched = INFINITY, direct = INFINITY;
    int32_t failed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int k = 0; k < CALLS; k++) failed |= call_scale_first(2, x, 1, y, 1);
        double middle = now();
        for (int k = 0; k < CALLS; k++) failed |= scale_first(2, x, 1, y, 1);
        direct = fmin(direct, (now() - middle) / CALLS);
        dispatched = fmin(dispatched, (middle - start) / CALLS);
    }
    if (!failed) printf("%f %f\n", dispatched, direct);
    return failed;
}
