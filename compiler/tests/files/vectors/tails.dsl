// How a range is covered: each kind of tail, and the phases that it stands for.

// report on avx512 sve: has tail Masked
// report on avx512: has phases align 1x16 masked, loop 4x16, loop 1x16, once 1x16 masked
// report on avx2 neon: has tail LastOverlaps
// report on neon: has phases loop 4x4, loop 1x4 overlapping
// run: whole(3, -9, 9), zeros(3)
// run: whole(531, -9, 9), zeros(531)
kernel copy_doubled(x: &[i32], y: &mut [i32]) {
    #pragma clang loop interleave_count(4)
    for i in 0..x.len() { y[i] = 2 * x[x.len() - 1 - i]; }
}

// What is stored may not be loaded again, so the last two vectors share a step.
// report on neon: has phases loop 2x4, loop 1x4, once 2x4 overlapping
// run: whole(4, -9, 9)
// run: whole(29, -9, 9)
kernel double_in_place(x: &mut [i32]) {
    #pragma clang loop interleave_count(2)
    for i in 0..x.len() { x[i] *= 2; }
}

// report on vectors: has tail Folded
// report on vectors: has phases loop 2x4 masked
// run: whole(29, -9, 9)
kernel folded(x: &mut [i32]) {
    #pragma clang loop vectorize_width(4) interleave_count(2) vectorize_predicate(enable)
    for i in 0..x.len() { x[i] *= 2; }
}

// report on avx512 avx2 neon: has tail Scalar
// run: whole(29, -9, 9)
kernel running_sum(x: &mut [i32]) {
    let mut sum: i32 = 0;
    #pragma clang loop vectorize(enable) vectorize_predicate(disable)
    for i in 0..x.len() { sum += x[i]; x[i] = sum; }
}

// report on avx2 neon: has tail FirstOverlaps
// run: 3, 37, whole(111, -9, 9), zeros(37)
kernel column_sums(h: index, w: index, x: &[i32; h, w], y: &mut [i32; w]) {
    #pragma clang loop vectorize(enable) interleave_count(2)
    for j in 0..w {
        let mut sum: i32 = 0;
        for i in 0..h { sum += x[i, j]; }
        y[j] = sum;
    }
}

// A distance of one vector keeps it out of the main loop, and masked stores would not be forwarded.
// report on avx512: has phases loop 4x16, loop 1x16, once 1x16 masked
// run: 16, noise(150)
// run: 70, noise(300)
kernel echo(delay: index, x: &mut [i32]) {
    for i in delay..x.len() { x[i] += 3 * x[i - delay]; }
}
