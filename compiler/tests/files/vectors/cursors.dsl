// Cursors that descend, that meet a limit, or that every iteration stores at.

// report on avx2: has Compresses
// run: [1 -2 3 -4 -5 6 7 -8 -9 -1 -2], zeros(11) => y = [1 3 6 7 -2 0 0 0 0 0 0]
// run: whole(150, -9, 9), zeros(150)
// run: whole(150, -9, 9), zeros(50)
kernel keep_without_a_branch(x: &[i32], y: &mut [i32]) -> index {
    let mut k = 0;
    for i in 0..x.len() {
        y[k] = x[i];
        k += (x[i] > 0) as index;
    }
    k
}

// report on avx2: has Compresses
// run: whole(150, -9, 9), zeros(150)
// run: whole(150, -9, 9), zeros(50)
kernel keep_at_the_back(x: &[i32], y: &mut [i32]) -> index {
    let mut k = y.len();
    for i in (0..x.len()).rev() {
        if x[i] > 0 { k -= 1; y[k] = x[i]; }
    }
    k
}

// report on avx512: has Compresses
// run: whole(150, 0, 2), noise(150), zeros(150)
// run: whole(150, 0, 2), noise(30), zeros(150)
kernel pop_where(wanted: &[u32], stack: &[f32], out: &mut [f32]) {
    let mut top = stack.len() - 1;
    for i in 0..wanted.len() {
        if wanted[i] != 0 { out[i] = stack[top]; top -= 1; }
    }
}

// report on avx2: has Compresses
// run: 3, [1 9 9 1 9 9 9 9 9 9], zeros(5) => rows = [1 2 4 0 0]
// run: 50, whole(150, 0, 12), zeros(50)
// run: 0, whole(150, 0, 12), zeros(50)
// run: 500, whole(150, 0, 12), zeros(150)
kernel first_matches(most: index, x: &[i32], rows: &mut [u32]) -> index {
    let mut k = 0;
    for i in 0..x.len() {
        if x[i] > 5 {
            rows[k] = i as u32;
            k += 1;
            if k >= most { break; }
        }
    }
    k
}

// report on avx2: has Compresses
// run: whole(150, -9, 9), zeros(41)
// run: whole(150, -9, 9), zeros(0)
kernel keep_until_full(x: &[f32], y: &mut [f32]) -> index {
    let mut k = 0;
    for i in 0..x.len() {
        if x[i] > 0.0 {
            if k == y.len() { break; }
            y[k] = x[i];
            k += 1;
        }
    }
    k
}

// report on vectors: has CountsToLimit
// run: 2, [10 1 1 10 1 10] => (3)
// run: 40, whole(300, 8, 12)
// run: 400, whole(300, 8, 12)
kernel end_of_line(line: index, text: &[u8]) -> index {
    let mut seen = 0;
    for i in 0..text.len() {
        if text[i] == 10 {
            seen += 1;
            if seen == line { return i; }
        }
    }
    text.len()
}

// Near miss: a limit that changes decides whether the cursor moves.
// report on avx2: lacks Compresses
// run: whole(150, -9, 9), zeros(81)
kernel keep_at_most_half(x: &[i32], y: &mut [i32]) -> index {
    let mut k = 0;
    for i in 0..x.len() {
        if x[i] > 0 && k < i / 2 { y[k] = x[i]; k += 1; }
    }
    k
}

// report on avx2: has Compresses
// run: whole(400, 30, 36), zeros(400)
kernel drop_repeats(x: &[u8], y: &mut [u8]) -> index {
    let mut k = 0;
    let mut last: u8 = 0;
    for i in 0..x.len() {
        if x[i] != last { y[k] = x[i]; k += 1; last = x[i]; }
    }
    k
}

// report on avx2: has Compresses
// run: whole(150, -9, 9), zeros(150), zeros(150)
// run: whole(150, -9, 9), zeros(150), zeros(40)
kernel partition(x: &[i32], low: &mut [i32], high: &mut [i32]) -> index {
    let mut lows = 0;
    let mut highs = 0;
    for i in 0..x.len() {
        if x[i] < 0 { low[lows] = x[i]; lows += 1; } else { high[highs] = x[i]; highs += 1; }
    }
    lows
}

// report on avx2: has Compresses
// run: 0, whole(150, -9, 9), zeros(150)
// run: 0, whole(150, -9, 9), zeros(30)
// run: 200, whole(150, -9, 9), zeros(256)
kernel count_in_a_byte(from: u8, x: &[i32], y: &mut [i32]) -> u8 {
    let mut k = from;
    for i in 0..x.len() {
        if x[i] > 0 { y[k] = x[i]; k += 1; }
    }
    k
}

// report on avx2 avx512: has Compresses
// run: [1 2 -3 4 5 6], zeros(4) => kept = [1.0 2.0 5.0 6.0]
// run: whole(300, -9, 9), zeros(300)
// run: whole(300, -9, 9), zeros(77)
kernel keep_points(points: &[f32], kept: &mut [f32]) -> index {
    let mut k = 0;
    for i in 0..points.len() / 2 {
        if points[2 * i] > 0.0 {
            kept[2 * k] = points[2 * i];
            kept[2 * k + 1] = points[2 * i + 1];
            k += 1;
        }
    }
    k
}

// report on avx2: has CountsToLimit
// run: whole(70, 90, 130), zeros(70), 70, 20
// run: whole(45, 101, 130), zeros(45), 45, 30
kernel mark_until_enough(x: &[u8; n], y: &mut [u8; n], n: index, enough: index) -> index {
    let mut k = 0;
    for i in 0..n {
        y[i] = if k < enough { 1 } else { 2 };
        if x[i] > 100 { k += 1; }
    }
    k
}

// Out of phase, the look ahead would count elements that are not selected.
// report on avx2: has Compresses
// run: zeros(201), whole(201, 1, 9), zeros(201), 201
kernel keep_by_pairs(group: &mut [i32; n], x: &[i32; n], y: &mut [i32; n], n: index) -> index {
    for j in 0..n { group[j] = j as i32; }
    let mut k = 0;
    for i in 0..n {
        if group[i / 2] != (i / 2) as i32 { y[k] = x[i]; k += 1; }
    }
    k
}

// report on avx2 avx512: has Compresses
// report on avx2: has FirstOrderRecurrence
// run: [1 1 2 2 2 3 1] => x = [1 2 3 1 2 3 1]
// run: whole(300, 0, 2)
// run: whole(300, 0, 200)
kernel unique_in_place(x: &mut [i32]) -> index {
    let mut k = 1;
    for i in 1..x.len() {
        if x[i] != x[i - 1] { x[k] = x[i]; k += 1; }
    }
    k
}

// Here `x[i - 1]` may be what was stored, which is not what was loaded.
// report on avx2: lacks FirstOrderRecurrence
// run: whole(300, 0, 9)
kernel unique_and_raised(x: &mut [i32]) -> index {
    let mut k = 1;
    for i in 1..x.len() {
        if x[i] != x[i - 1] { x[k] = x[i] + 1; k += 1; }
    }
    k
}

// report on avx2 avx512: has Compresses
// run: whole(300, -9, 9), zeros(300)
// run: whole(300, -9, 9), zeros(100)
// run: whole(300, -9, 9), zeros(0)
kernel keep_what_fits(x: &[i32], y: &mut [i32]) -> index {
    let mut k = 0;
    for i in 0..x.len() {
        if x[i] > 0 && k < y.len() { y[k] = x[i]; k += 1; }
    }
    k
}
