/* Checks overlap, flags, null pointers and errors, and prints the tier. */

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

/* One array for `a` and `b`, which the vectorizer would store to before it loads. */
static void check_late_load(void) {
    int32_t b[ROOM], p[ROOM], o[ROOM] = {0};
    bool c[ROOM];
    for (int i = 0; i < ROOM; i++) {
        b[i] = 7 * i;
        c[i] = i % 5 == 0;
    }
    assert(moves_late(b, ROOM, b, ROOM, c, ROOM, p, ROOM, o, ROOM) == 0);
    for (int i = 0; i < ROOM; i++) assert(o[i] == (c[i] ? 0 : 7 * i));
}

/* The output lies one element before a longer input, and then on it. */
static void check_rounding(void) {
    for (int shift = 1; shift >= 0; shift--) {
        float x[ROOM], apart[MIDDLE];
        for (int i = 0; i < ROOM; i++) x[i] = 0.37f * (float)i;
        assert(moves_affine(x + shift, MIDDLE + 9, apart, MIDDLE) == 0);
        assert(moves_affine(x + shift, MIDDLE + 9, x, MIDDLE) == 0);
        assert(memcmp(x, apart, sizeof apart) == 0);
    }
}

static void check_any_byte_is_true(void) {
    unsigned char bytes[ROOM];
    for (size_t n = 0; n <= ROOM; n++) {
        int32_t t[2] = {0, 0}, trues = 0;
        size_t count, expected = 0;
        for (size_t i = 0; i < n; i++) {
            bytes[i] = (unsigned char)(i % 3 == 0 ? 0 : 256 - i);
            trues += bytes[i] != 0;
            expected += bytes[i] && bytes[i / 2];
        }
        assert(moves_tally((const bool *)bytes, n, t, 2, &count) == 0);
        assert(t[0] == (int32_t)n - trues && t[1] == trues && count == expected);
    }
}

int main(void) {
    check_late_load();
    check_rounding();
    check_any_byte_is_true();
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
