// Conditional stores, where nothing else uses the arrays.
// arrays: exclusive

// report on vectors: has lanes
// report: lacks Scalarized
// run: noise(203), noise(203)
// run: noise(203), noise(150)
// run: whole(203, 0, 9), noise(0)
kernel keyed_copy(source: &[u8], target: &mut [u8]) {
    for i in 0..source.len() { if source[i] > 99 { target[i] = source[i]; } }
}

// report on vectors: has lanes
// run: noise(77), noise(77)
kernel backward(x: &[i32], y: &mut [i32]) {
    for i in 0..x.len() { if x[i] > 0 { y[x.len() - 1 - i] += 1; } }
}

// report on vectors: has lanes
// run: whole(90, -3, 60), noise(90)
// run: whole(90, 0, 60), noise(90)
kernel until_negative(x: &[i16], y: &mut [i16]) {
    for i in 0..x.len() {
        if x[i] < 0 { break; }
        if x[i] > 30 { y[i] = 7; }
    }
}

// The last record may lack the member that is stored back.
// report on vectors: has lanes
// after vectorize on avx2 neon: lacks members(7)
// run: 70, noise(280)
// run: 70, noise(279)
// run: 70, noise(278)
kernel invert_colours(n: index, rgba: &mut [u8]) {
    for p in 0..n { for c in 0..3 { rgba[4 * p + c] = 255 - rgba[4 * p + c]; } }
}

// report on vectors: has lanes
// run: whole(280, 0, 3)
kernel some_members(rgba: &mut [u8]) {
    for p in 0..rgba.len() / 4 {
        if rgba[4 * p + 3] != 0 {
            rgba[4 * p + 1] += rgba[4 * p + 3];
            rgba[4 * p + 2] = rgba[4 * p + 1] / 2;
        }
    }
}

// after vectorize on vectors: has store_group * members(1)
// after vectorize: lacks members(3)
// run: 40, noise(40), noise(79)
kernel gaps_are_not_written(n: index, x: &[i32; n], y: &mut [i32; n stride 2]) {
    #pragma clang loop vectorize(enable)
    for i in 0..n { y[i] += x[i]; }
}

// Only the data keeps the subscript out of the gap.
// after vectorize: lacks x i32> = load a1
// run: 3, 20, whole(24, 0, 9), noise(72)
kernel rows_with_gaps(h: index, w: index, x: &[i32], y: &mut [i32; h stride w + 4, w]) {
    for r in 0..h {
        #pragma clang loop vectorize(enable)
        for i in 0..x.len() { if x[i] > 9 { y[r, i] = 1; } }
    }
}

// An element that is read in any case is no gap.
// report on vectors: has lanes
// report: lacks Scalarized
// run: 3, 40, noise(132)
kernel threshold_rows(h: index, w: index, y: &mut [u8; h stride w + 4, w]) {
    for r in 0..h { for i in 0..w { if y[r, i] > 9 { y[r, i] = 1; } } }
}
