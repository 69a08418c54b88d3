// In a file of its own, so that it is not inlined.

#include <stddef.h>
#include <stdint.h>

int32_t scale_first(float a, const float *x, size_t x_len, float *y, size_t y_len) {
    if (x_len == 0 || y_len == 0) return 1;
    y[0] = a * x[0];
    return 0;
}
