// A perfect nest that walks through its arrays without a gap becomes one loop.

// report on avx2 neon: has Collapsed
// run: 2, 3, [1 2 3 4 5 6], zeros(6) => (21), y = [2 4 6 8 10 12]
// run: 0, 3, [], []
// run: 3, 0, [], []
// fast: 7, 13, noise(91), noise(91)
kernel double(h: index, w: index, x: &[u32; h, w], y: &mut [u32; h, w]) -> u32 {
    let mut total: u32 = 0;
    for i in 0..h {
        for j in 0..w {
            y[i, j] = 2 * x[i, j];
            total += x[i, j];
        }
    }
    total
}

// report on avx2: has Collapsed
// fast: 5, 9, noise(180), noise(180)
kernel inner_rows(h: index, w: index, x: &[u8; h, w, 4], y: &mut [u8; h, w, 4]) {
    for i in 1..h - 1 {
        for j in 0..w {
            for c in 0..4 { y[i, j, c] = x[i, j, c] / 3; }
        }
    }
}

// Two empty ranges have lengths whose product is positive.
// report on avx2: has Collapsed
// run: 2, 1, [1 2 3 4 5 6] => (0)
// run: 6, 7, [1 2 3 4 5 6] => (21)
kernel flat(rows: index, columns: index, x: &[u32]) -> u32 {
    let h = rows - 4;
    let w = columns - 4;
    let mut total: u32 = 0;
    for i in 0..h {
        for j in 0..w { total += x[i * w + j]; }
    }
    total
}

// Near misses: a margin, a counter as a number, a weight for each row, and rows that need each other.
// report: lacks Collapsed
// run: 5, 9, noise(45), noise(45)
kernel near_misses(h: index, w: index, x: &[u32; h, w], y: &mut [u32; h, w]) {
    for i in 0..h {
        for j in 1..w { y[i, j] = x[i, j]; }
    }
    for i in 0..h {
        for j in 0..w { y[i, j] += j as u32; }
    }
    for i in 0..h {
        for j in 0..w { y[i, j] *= x[i, 0]; }
    }
    for i in 1..h {
        for j in 0..w { y[i, j] += y[i - 1, j]; }
    }
}
