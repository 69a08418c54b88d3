// What is split among threads, and what is refused. The fuzzer makes small chunks; here few runs are
// long enough for any.

// report: has Parallel { from: Some(*) }
// report on vectors: has lanes
// final: has chunks(256)
// run: 2.0, noise(0), zeros(0)
// fast: 2.0, whole(200, -9, 9), whole(200, -9, 9)
// run: 2.0, whole(20000, -9, 9), whole(20100, -9, 9)
kernel saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    #pragma parallel
    for i in 0..y.len() { y[i] += a * x[i]; }
}

// report on avx2: has Packed
// report on avx2: has Jammed
// report: lacks TestsIndependence
// fast: 7, 9, 3, whole(21, -9, 9), whole(27, -9, 9), zeros(63)
kernel product(m: index, n: index, k: index, a: &[f32; m, k], b: &[f32; k, n], c: &mut [f32; m, n]) {
    #pragma parallel
    for i in 0..m { for j in 0..n { for p in 0..k { c[i, j] += a[i, p] * b[p, j]; } } }
}

// report: has Parallel
// run: whole(15000, -9, 9)
kernel reductions(x: &[f32]) -> (f32, f32, f32, index, bool, u32) {
    let (mut sum, mut least, mut most, mut first, mut found, mut bits) = (1.0, 0.0, -1.0, x.len(), false, 0);
    #pragma parallel
    for i in 0..x.len() {
        sum -= x[i];
        least = min(least, x[i]);
        if x[i] > most { most = x[i]; }
        if x[i] == 3.0 { first = min(first, i); found = true; }
        bits ^= x[i] as u32;
    }
    (sum, least, most, first, found, bits)
}

// report: has Parallel
// run: whole(9, -9, 9), zeros(9)
kernel flag_beside_store(x: &[i32], y: &mut [i32]) -> bool {
    let mut clipped = false;
    #pragma parallel
    for i in 0..x.len() { if x[i] < 0 { y[i] = 0; clipped = true; } }
    clipped
}

// The subscripts along a row may be anything, and so may the strides.
// report: has Parallel
// report: lacks TestsIndependence
// run: 3, 4, 1, 3, whole(12, 0, 3), zeros(12)
kernel row_counts(m: index, n: index, r: index, c: index, x: &[index; m, n], counts: &mut [u32; m stride r, n stride c]) {
    #pragma parallel
    for i in 0..m { for j in 0..n { counts[i, x[i, j]] += 1; } }
}

// report: has TestsIndependence
// run: 3, 4, 2, zeros(12)
kernel flat_rows(m: index, n: index, pitch: index, y: &mut [u32]) {
    #pragma parallel
    for i in 0..m { for j in 0..n { y[i * pitch + j] += 1; } }
}

// report: has Parallel
// run: whole(9, 0, 255), zeros(9)
kernel shared_and_private_tables(x: &[u8], y: &mut [u32]) {
    let mut squares: [u32; 256] = [0; 256];
    for v in 0..256 { squares[v] = (v * v) as u32; }
    #pragma parallel
    for i in 0..x.len() {
        let mut own: [u32; 256] = [0; 256];
        own[x[i]] = squares[x[i]];
        y[i] = own[x[i] & 254];
    }
}

// report: has HoldsParallelLoop
// report: has InsideParallelLoop
// run: 3, 5, whole(25, -9, 9), zeros(25)
kernel steps(count: index, n: index, u: &mut [i32; n, n], v: &mut [i32; n, n]) {
    for _ in 0..count {
        #pragma parallel
        for i in 1..n {
            #pragma parallel
            for j in 1..n { v[i, j] = u[i - 1, j] + u[i, j - 1]; }
        }
        for i in 0..n { for j in 0..n { u[i, j] = v[i, j]; } }
    }
}

// The driver allocates `across`, and each thread a `row` of its own.
// report: has 2 of Parallel
// run: 3, 5, whole(25, -9, 9), zeros(15)
kernel stages(h: index, w: index, x: &[i32; h + 2, w], y: &mut [i32; h, w]) {
    let mut across: [i32; h + 2, w] = [0; h + 2, w];
    #pragma parallel
    for i in 0..h + 2 {
        let mut row: [i32; w + 1] = [1; w + 1];
        for j in 0..w { row[j + 1] = row[j] + x[i, j]; }
        for j in 1..w { across[i, j] = row[j + 1] - row[j / 2]; }
    }
    #pragma parallel
    for i in 0..h { for j in 0..w { y[i, j] = across[i, j] + across[i + 2, j]; } }
}

// Each layout of `x` has a copy of the kernel, and so an array of its own for `counts`.
// report: has Parallel
// run: 3, 4, 4, 1, whole(12, 0, 3), zeros(3)
// run: 3, 4, 1, 3, whole(12, 0, 3), zeros(3)
// run: 3, 4, 8, 2, whole(24, 0, 3), zeros(3)
kernel copied_array(h: index, w: index, r: index, c: index, x: &[u8; h stride r, w stride c], y: &mut [u32; h]) {
    let mut counts = [0; h, w];
    #pragma parallel
    for i in 0..h { for j in 0..w { counts[i, x[i, j]] += 1; } }
    for i in 0..h { y[i] = counts[i, 0]; }
}

// report: has ParallelInBands
// report: has FusedInTiles
// final: has chunks(256)
// fast: 150, 3, whole(760, -9, 9), zeros(450)
kernel blur(h: index, w: index, x: &[i32; h + 2, w + 2], y: &mut [i32; h, w]) {
    let mut across: [i32; h + 2, w] = [0; h + 2, w];
    for i in 0..h + 2 { for j in 0..w { across[i, j] = x[i, j] + 2 * x[i, j + 1] + x[i, j + 2]; } }
    #pragma parallel
    for i in 0..h { for j in 0..w { y[i, j] = across[i, j] + 2 * across[i + 1, j] + across[i + 2, j]; } }
}

// The bands are in a loop, with a fill among their stages, and carry a sum that a producer reads.
// report: has ParallelInBands
// fast: 150, 3, whole(456, -9, 9), zeros(450)
kernel bands_in_turns(h: index, w: index, a: &[i32; h + 2, w], b: &mut [i32; h, w]) -> i32 {
    let mut total = 0;
    for turn in 0..w {
        let mut t = [7; h + 2, w];
        for y in turn..h + 1 { for x in 1..w { t[y, x] = a[y, x] * a[y, x] + total; } }
        #pragma parallel
        for y in 0..h { for x in 0..w { b[y, x] += t[y, x] * t[y + 1, x] + t[y + 2, x]; total += b[y, x]; } }
    }
    total
}

// report on vectors: has 4 lanes, interleave 2
// report: has Parallel
kernel with_other_pragmas(y: &mut [f32]) {
    #pragma clang loop vectorize_width(4) interleave_count(2)
    #pragma parallel
    for i in (0..y.len()).rev() { y[i] *= 2.0; }
}

// error: Element
kernel neighbour(y: &mut [f32]) {
    #pragma parallel
    for i in 1..y.len() { y[i] = y[i - 1] + 1.0; }
}

// No promise lifts the proof, since a race would be worse than a wrong value.
// error: Element
kernel scatter(at: &[index], y: &mut [f32]) {
    #pragma parallel
    #pragma clang loop vectorize(assume_safety)
    for i in 0..at.len() { y[at[i]] = 1.0; }
}

// error: Element
kernel table_from_outside(x: &[u8], y: &mut [u32]) {
    let mut seen: [u32; 256] = [0; 256];
    #pragma parallel
    for i in 0..x.len() { seen[x[i]] += 1; y[i] = seen[x[i]]; }
}

// error: Element
kernel overlapping_parts(k: index, y: &mut [u32]) {
    #pragma parallel
    for i in 0..9 { y[i * 4..i * 4 + 5].swap(k, 0); }
}

// error: Order
kernel strict_sum(x: &[f32]) -> f32 {
    #pragma fp strict
    let mut sum = 0.0;
    #pragma parallel
    for i in 0..x.len() { sum += x[i]; }
    sum
}

// error: Order
kernel rounded_sum(x: &[f32]) -> f32 {
    let mut sum = 0.0;
    #pragma parallel
    for i in 0..x.len() { sum = (sum + x[i]); }
    sum
}

// error: Variable
kernel running_sum(x: &[i32], y: &mut [i32]) {
    let mut sum = 0;
    #pragma parallel
    for i in 0..x.len() { sum += x[i]; y[i] = sum; }
}

// error: EarlyExit
kernel search(x: &[i32]) -> index {
    #pragma parallel
    for i in 0..x.len() { if x[i] == 0 { return i; } }
    x.len()
}

// error: HoldsParallelLoop
kernel lanes_around_threads(n: index, y: &mut [f32; n, n]) {
    #pragma clang loop vectorize(enable)
    for j in 0..n {
        #pragma parallel
        for i in 0..n { y[i, j] = 1.0; }
    }
}
