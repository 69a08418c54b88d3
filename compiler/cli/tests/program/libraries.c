/* Checks overlap, null pointers and errors, and prints the tier. */

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "blas.h"
#include "moves.h"

enum { ROOM = 256, MIDDLE = 90 };

static void twice(int32_t *x, int32_t *y, int n) {
    for (int i = 0; i < n; i++) y[i] = (int32_t)(2u * (uint32_t)x[i] + 1);
}

static void reverse(int32_t *x, int32_t *y, int n) {
    for (int i = 0; i < n; i++) y[i] = x[n - 1 - i];
}

static void both(int32_t *x, int32_t *y, int n) {
    for (int i = 0; i < n; i++) {
        y[i] = (int32_t)((uint32_t)y[i] + (uint32_t)x[0]);
        x[i] ^= (int32_t)((uint32_t)y[i] + 3);
    }
}

/* The distances run from apart, through touching and the very same memory, to apart again. */
#define AT_EVERY_DISTANCE(name)                                                  \
    for (int n = 0; n < 80; n++) {                                               \
        for (int y = MIDDLE - n - 1; y <= MIDDLE + n + 1; y++) {                 \
            int32_t actual[ROOM], expected[ROOM];                                \
            for (int i = 0; i < ROOM; i++) actual[i] = expected[i] = 7 * i;      \
            assert(moves_##name(actual + MIDDLE, n, actual + y, n) == 0);        \
            name(expected + MIDDLE, expected + y, n);                            \
            assert(memcmp(actual, expected, sizeof actual) == 0);                \
        }                                                                        \
    }

int main(void) {
    AT_EVERY_DISTANCE(twice)
    AT_EVERY_DISTANCE(reverse)
    AT_EVERY_DISTANCE(both)

    float x[2] = {1, 2}, y[3] = {0, 0, 0}, result = 5;
    assert(blas_saxpy(1, NULL, 0, NULL, 0) == 0 && blas_saxpy(1, x, 2, NULL, 0) == 0);
    assert(blas_dot(NULL, 0, NULL, 0, &result) == 0 && result == 0);
    assert(strcmp(dslc_blas_error(), "") == 0);

    assert(blas_dot(x, 2, NULL, 0, &result) != 0 && result == 0);
    assert(blas_saxpy(3, x, 2, y, 3) != 0 && y[0] == 3 && y[1] == 6 && y[2] == 0);
    const char *message = "blas.dsl:4: subscript 2 is out of range for `x`, whose length is 2";
    assert(strcmp(dslc_blas_error(), message) == 0);

    assert(strcmp(dslc_blas_isa(), dslc_moves_isa()) == 0);
    printf("%s", dslc_blas_isa());
    return 0;
}
