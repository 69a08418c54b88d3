/* Calls the kernels of threads.dsl in every way that a host may, and prints the bits of their results. */
#define _DEFAULT_SOURCE
#include <assert.h>
#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "threads.h"

enum { N = 1000003, SIDE = 301 };
static float x[N], y[N], sum;
static uint32_t at[N];

static float total(void) {
    float result;
    assert(threads_total(x, N, &result) == 0);
    return result;
}

static uint32_t digest(const float *values, size_t count) {
    uint32_t hash = 0, bits;
    for (size_t i = 0; i < count; i++) {
        memcpy(&bits, &values[i], sizeof bits);
        hash = hash * 31 + bits;
    }
    return hash;
}

static void *sum_again_and_again(void *unused) {
    for (int round = 0; round < 20; round++) assert(total() == sum);
    return unused;
}

static void concurrent_calls_agree(void) {
    pthread_t callers[4];
    for (int k = 0; k < 4; k++) assert(pthread_create(&callers[k], NULL, sum_again_and_again, NULL) == 0);
    for (int k = 0; k < 4; k++) pthread_join(callers[k], NULL);
}

static void the_first_error_is_reported(void) {
    memset(y, 0, sizeof y);
    at[N / 2] = N + 1;
    at[N / 2 + N / 4] = at[N - 1] = N + 2;
    assert(threads_look_up(x, N, at, N, y, N) != 0);
    assert(strstr(dslc_threads_error(), "subscript 1000004 "));
    for (size_t i = 0; i < N / 2; i++) assert(y[i] == x[i] / 3.0f);
    at[N / 2] = at[N / 2 + N / 4] = at[N - 1] = 0;
}

/* Each result is what this thread computes, in a mode that the workers did not start with. */
static void every_thread_rounds_as_the_caller(int mode) {
    fesetround(mode);
    assert(threads_look_up(x, N, at, N, y, N) == 0);
    for (size_t i = 0; i < N; i++) assert(y[i] == x[at[i]] / 3.0f);
    fesetround(FE_TONEAREST);
}

static void a_call_in_place_keeps_its_order(void) {
    memcpy(y, x, sizeof x);
    assert(threads_differences(y, N, y, N - 1) == 0);
    for (size_t i = 0; i < N - 1; i++) assert(y[i] == x[i + 1] - x[i]);
}

static void stages_share_one_local_array_and_not_another(void) {
    const size_t n = 999;
    assert(threads_smooth(n, x, (n + 1) * n, y, n * n) == 0);
    for (size_t i = 0; i < n * n; i++) {
        size_t mirrored = i - i % n + (n - 1 - i % n);
        assert(y[i] == x[mirrored] / 2.0f + x[mirrored + n] / 2.0f);
    }
}

struct chunk { dslc_task *task; void *context; size_t index; };
static int hosted;

static void *run_chunk(void *argument) {
    struct chunk *chunk = argument;
    fesetround(FE_TOWARDZERO);
    chunk->task(chunk->context, chunk->index);
    assert(fegetround() == FE_TOWARDZERO);
    return NULL;
}

/* A host's own loop: backwards, on threads of another rounding mode, and once with a call inside. */
static void backwards(size_t count, dslc_task *task, void *context) {
    if (hosted++ == 0) assert(total() == sum);
    while (count-- > 0) {
        struct chunk chunk = {task, context, count};
        pthread_t thread;
        assert(pthread_create(&thread, NULL, run_chunk, &chunk) == 0);
        pthread_join(thread, NULL);
    }
}

static void expect_threads(int expected) {
#ifdef __linux__
    int found = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(tasks));) found += entry->d_name[0] != '.';
    closedir(tasks);
    assert(found == expected);
#endif
    (void)expected;
}

int main(void) {
    int threads = atoi(getenv("DSLC_THREADS")), status;
    for (size_t i = 0; i < N; i++) x[i] = (float)(i * 7919 % 10007) / 997.0f, at[i] = (uint32_t)i;

    assert(threads_total(x, 200, &sum) == 0);
    expect_threads(1);
    sum = total();
    expect_threads(threads);
    assert(threads_product(SIDE, x, SIDE * SIDE, x + 5, SIDE * SIDE, y, SIDE * SIDE) == 0);
    for (size_t row = 0; row < SIDE; row++) {
        double exact = 0;
        for (size_t k = 0; k < SIDE; k++) exact += (double)x[row * SIDE + k] * x[5 + k * SIDE + row];
        assert(y[row * SIDE + row] > 0.9999 * exact && y[row * SIDE + row] < 1.0001 * exact);
    }
    printf("%a %x\n", sum, digest(y, SIDE * SIDE));

    concurrent_calls_agree();
    the_first_error_is_reported();
    every_thread_rounds_as_the_caller(FE_UPWARD);
    every_thread_rounds_as_the_caller(FE_TONEAREST);
    a_call_in_place_keeps_its_order();
    stages_share_one_local_array_and_not_another();

    if (fork() == 0) {
        assert(total() == sum);
        expect_threads(threads);
        _exit(0);
    }
    assert(wait(&status) > 0 && status == 0);

    dslc_threads_set_parallel_for(backwards);
    assert(total() == sum && hosted == 2);
    for (size_t i = 0; i < N; i++) at[i] = (uint32_t)i;
    the_first_error_is_reported();
    every_thread_rounds_as_the_caller(FE_UPWARD);
    dslc_threads_set_parallel_for(NULL);
    assert(total() == sum && hosted == 4);
    return 0;
}
