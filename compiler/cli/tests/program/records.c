/* Calls the kernels of records.dsl. It is both C and C++. */
#include <assert.h>
#include <string.h>

#include "records.h"

enum { COUNT = 70 };

static void records_keep_the_bytes_that_are_not_written(void) {
    records_Record by = {0, 2.0f, {0, 5}, 0x3c00}, r[COUNT], expected[COUNT];
    records_Result result;
    size_t counts[2];
    uint32_t calls = 6;
    memset(r, 0xa5, sizeof r);
    for (int i = 0; i < COUNT; i++) {
        r[i].tag = (uint8_t)i;
        r[i].value = 0.5f;
        r[i].pair[0] = (int16_t)-i;
    }
    memcpy(expected, r, sizeof r);
    for (int i = 0; i < COUNT; i++) {
        expected[i].value = 1.5f + 2.0f * (float)i;
        expected[i].pair[1] = (int16_t)(5 - i);
    }
    assert(records_update(by, r, COUNT, &calls, &result, counts) == 0);
    assert(memcmp(r, expected, sizeof r) == 0 && calls == 7);
    assert(result.int_.re == 2.0f && result.int_.im == 0.25f && result.records[0].half == 0x3800);
    assert(result.records[1].tag == COUNT - 1 && counts[0] == COUNT && counts[1] == 3);
}

static void complex_numbers_may_overlap(void) {
    dslc_complex_f32 i = {0.0f, 1.0f}, x[COUNT + 1] = {{1.0f, 0.0f}};
    uint16_t half = 0;
    assert(records_turn(i, 0x4000, x, COUNT, x + 1, COUNT, &half) == 0 && half == 0x4000);
    assert(x[COUNT - 1].im == 1.0f && x[COUNT].re == -1.0f);
    assert(records_turn(i, 0, x, COUNT, x, COUNT, &half) == 0);
    assert(x[0].im == 1.0f && x[COUNT - 1].re == -1.0f);
}

static void fixed_arrays_are_counted_whole(void) {
    const uint8_t weights[3] = {1, 0, 10}, px[2][3] = {{1, 2, 3}, {4, 5, 6}}, row[1] = {100};
    uint8_t grey[2];
    assert(records_mix(weights, px, 2, row, 1, grey, 2) == 0 && grey[0] == 131 && grey[1] == 164);
}

int main(void) {
    records_keep_the_bytes_that_are_not_written();
    complex_numbers_may_overlap();
    fixed_arrays_are_counted_whole();
    return 0;
}
