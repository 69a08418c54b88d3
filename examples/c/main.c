/* Calls the kernels of blas.dsl. ../run.sh builds and runs this, as C and as C++. */

#include <stdio.h>
#include <stdlib.h>

#include "blas.h"

enum { COUNT = 100 };

int main(void) {
    float x[COUNT], y[COUNT], product = 0.0f;
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1.0f;
    }

    if (blas_saxpy(2.0f, x, COUNT, y, COUNT) != 0 || blas_dot(x, COUNT, y, COUNT, &product) != 0) {
        fprintf(stderr, "%s\n", dslc_blas_error());
        return EXIT_FAILURE;
    }
    printf("x . (2x + 1) = %.0f on %s\n", product, dslc_blas_isa());

    /* An array that is too short is an error, not a stray read. */
    int32_t status = blas_dot(x, COUNT, y, COUNT - 1, &product);
    printf("with a short y: %s\n", dslc_blas_error());
    return status != 0 && product == 661650.0f ? EXIT_SUCCESS : EXIT_FAILURE;
}
