// Stages are inlined, or fused around windows, and fills that nothing reads are dropped.

// report: has array squares: Inlined, fill Dropped
// report: has array sums: Inlined, fill Dropped
// final: lacks allocate
// fast: whole(37, -9, 9), whole(37, -9, 9), zeros(37)
// An error in the last stage leaves its earlier stores, and one in the second leaves none.
// run: whole(37, -9, 9), whole(37, -9, 9), zeros(30)
// run: whole(37, -9, 9), whole(30, -9, 9), zeros(37)
kernel whole_array_steps(x: &[f32], y: &[f32], out: &mut [f32]) {
    let n = x.len();
    let mut squares = [0.0; n];
    let mut sums = [0.0; n];
    for i in 0..n { squares[i] = x[i] * x[i]; }
    for i in 0..n { sums[i] = squares[i] + y[i]; }
    for i in 0..n { out[i] = 0.5 * sums[i]; }
}

// The product is rounded before it is added, as the store had it.
// report: has array t: Inlined
// final: lacks mul_add
kernel keeps_roundings(n: index, x: &[f32; n], y: &mut [f32; n]) {
    #pragma fp fast
    let mut t = [0.0; n];
    for i in 0..n { t[i] = x[i] * x[i]; }
    for i in 0..n { y[i] += t[i]; }
}

// report: has array t: Window, fill Dropped
// report: has in_strips: true
// fast: 5, 7, noise(63), zeros(35)
// fast: 70, 50, noise(3744), zeros(3500)
// fast: 0, 0, noise(4), zeros(0)
kernel blur(h: index, w: index, image: &[u32; h + 2, w + 2], out: &mut [u32; h, w]) {
    let mut t = [0; h + 2, w];
    for y in 0..h + 2 { for x in 0..w { t[y, x] = image[y, x] + 2 * image[y, x + 1] + image[y, x + 2]; } }
    for y in 0..h { for x in 0..w { out[y, x] = t[y, x] + 2 * t[y + 1, x] + t[y + 2, x]; } }
}

// report: has array t: Window, fill Dropped
// fast: 5, 7, noise(35), zeros(35)
// fast: 70, 50, noise(3500), zeros(3500)
kernel clamped(h: index, w: index, image: &[u32; h, w], out: &mut [u32; h, w]) {
    let mut t = [0; h, w];
    for y in 0..h { for x in 0..w { t[y, x] = image[y, max(x - 1, 0)] + image[y, min(x + 1, w - 1)]; } }
    for y in 0..h { for x in 0..w { out[y, x] = t[max(y - 1, 0), x] + t[y, x] + t[min(y + 1, h - 1), x]; } }
}

// Several tiles, a number of taps that is known only at run time, and half as many results.
// report: has array t: Window, fill Dropped
// fast: 2300, 3, noise(4604), zeros(2300)
kernel decimate(n: index, m: index, x: &[u32; 2 * n + m + 1], y: &mut [u32; n]) {
    let mut t = [0; 2 * n + m];
    for i in 0..2 * n + m { t[i] = x[i + 1] - x[i]; }
    for i in 0..n {
        let mut sum = 0;
        for k in 0..m { sum += t[2 * i + k]; }
        y[i] = sum;
    }
}

// The fill is read at the edges. The sum is carried from tile to tile.
// report: has array t: Window, fill Border
// fast: 6, 7, noise(42)
// fast: 70, 50, noise(3500)
// fast: 1, 7, noise(7)
kernel interior(h: index, w: index, image: &[u32; h, w]) -> u32 {
    let mut t = [5; h, w];
    for y in 1..h - 1 { for x in 1..w - 1 { t[y, x] = image[y - 1, x] + image[y, x - 1] * image[y + 1, x + 1]; } }
    let mut sum = 0;
    for y in 1..h - 1 { for x in 1..w - 1 { sum += t[y - 1, x] * t[y + 1, x + 1]; } }
    sum
}

// report: has FusedInTiles
// fast: 6, 7, noise(42), zeros(42), zeros(42)
kernel parameters(h: index, w: index, a: &[u32; h, w], b: &mut [u32; h, w], c: &mut [u32; h, w]) {
    for y in 0..h { for x in 0..w { b[y, x] = a[y, x] * a[y, x]; } }
    for y in 1..h - 1 { for x in 0..w { c[y, x] = b[y - 1, x] + b[y + 1, x]; } }
}

// The first two arrays are used too often to be inlined, but only by nests that go element by element.
// report: has 2 of Inlined, fill Dropped
// fast: 5, 7, noise(42), zeros(35), zeros(35)
kernel merged(h: index, w: index, image: &[u32; h + 1, w], a: &mut [u32; h, w], b: &mut [u32; h, w]) {
    let mut sum = [0; h, w];
    let mut gap = [0; h, w];
    for y in 0..h { for x in 0..w { (sum[y, x], gap[y, x]) = (image[y, x] + image[y + 1, x], image[y, x] ^ image[y + 1, x]); } }
    for y in 0..h { for x in 0..w { a[y, x] = sum[y, x] * gap[y, x]; } }
    for y in 0..h { for x in 0..w { b[y, x] = sum[y, x] - gap[y, x]; } }
}

// The first nest is jammed for its sum, and must keep its stores though it loads none of them.
// fast: 9, noise(144), whole(9, 0, 8)
kernel stored_for_later(n: index, image: &[u32; n, 16], rows: &[u8; n]) -> u32 {
    let (mut fixed, mut total) = ([0; 16, 16], 0);
    let mut sized = [0; n, 16];
    for y in 0..min(n, 16) {
        for x in 0..min(n, 16) { fixed[y, x] = image[y, x]; sized[y, x] = 3 * image[y, x]; total += image[y, x]; }
    }
    for y in 0..n { total ^= fixed[rows[y], 1] + sized[rows[y], 2]; }
    total
}

// report: has array t: Unread
// final: lacks allocate
// run: noise(9)
kernel unread(x: &[u32]) {
    let mut t = [1; x.len()];
    for i in 0..x.len() { t[i] = x[i]; }
}

// Near miss: the second stage needs all of the first.
// report: has array t: Whole, fill Dropped
// report: lacks FusedInTiles
// fast: noise(37), zeros(37)
kernel normalized(x: &[u32], y: &mut [u32]) {
    let (mut top, n) = (0, x.len());
    let mut t = [0; n];
    for i in 0..n { t[i] = x[i] * x[i]; top = max(top, t[i]); }
    for i in 0..n { y[i] = top - t[i]; }
}

// Near misses: the fill is read before it is overwritten, and a store may be skipped.
// report: has 2 of fill Whole
// fast: noise(37), zeros(37)
kernel reads_fills(x: &[u32], y: &mut [u32]) {
    let mut a = [3; x.len()];
    let mut b = [4; x.len()];
    for i in 0..x.len() { a[i] += x[i]; }
    for i in 0..x.len() { if x[i] > 9 { b[i] = a[i]; } }
    for i in 0..x.len() { y[i] = b[i]; }
}

// Near miss: the producer's input has changed by the time of its use.
// report: has array t: Window
// fast: noise(37)
kernel overwrites_input(x: &mut [u32]) {
    let mut t = [0; x.len()];
    for i in 0..x.len() { t[i] = 3 * x[i]; }
    for i in 1..x.len() { x[i] = t[i - 1]; }
}

// A store parts two runs. The first allocates `u`, which only the conservative code of the second needs.
// fast: 5, noise(5), zeros(5), zeros(5)
// run: 5, noise(5), zeros(5), zeros(3)
kernel allocated_for_later_run(n: index, x: &[u32; n], y: &mut [u32; n], z: &mut [u32]) {
    let mut t = [0; n];
    let mut u = [0; n];
    for i in 0..n { t[i] = x[i] * 3; }
    for i in 0..n { y[i] = t[i] + 1; }
    y[0] = 1;
    for i in 0..n { u[i] = x[i] * 5; }
    for i in 0..n { z[i] = u[i] + 2; }
}

// Inlining `u` leaves a load of `t` in conservative code alone, for which the first run must keep it whole.
// fast: 5, noise(5), zeros(5), zeros(5)
// run: 5, noise(5), zeros(5), zeros(3)
kernel stored_for_later_run(n: index, x: &[u32; n], y: &mut [u32; n], z: &mut [u32]) {
    let mut t = [0; n];
    for i in 0..n { t[i] = x[i] * 3; }
    for i in 0..n { y[i] = t[i] + 1; }
    y[0] = 1;
    let mut u = [0; n, 2];
    for i in 0..n { u[i, 0] = t[i]; u[i, 1] = x[i]; }
    for i in 0..n { z[i] = u[i, 1]; }
}

// The arithmetic of the tiles leaves no doubt about a stage's dependences, so a product gets its tile.
// report on avx2: has FusedInTiles
// report on avx2: has Distributed
// run: 5, 3, noise(25), noise(15), noise(15)
kernel weighted_rows(n: index, d: index, x: &[u32; n, n], v: &[u32; n, d], out: &mut [u32; n, d]) {
    let mut weight: [u32; n, n] = [0; n, n];
    for i in 0..n {
        let mut least = u32::MAX;
        for j in 0..n { least = min(least, x[i, j]); }
        for j in 0..n { weight[i, j] = x[i, j] - least; }
    }
    for i in 0..n {
        for c in 0..d { out[i, c] = 0; }
        for j in 0..n {
            for c in 0..d { out[i, c] += weight[i, j] * v[j, c]; }
        }
    }
}
