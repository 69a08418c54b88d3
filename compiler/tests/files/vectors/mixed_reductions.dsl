// Reductions in any number and mix.

// report on avx512 avx2 sve neon: has ArgminAfterLoop
// final on avx2: lacks gather
// run: [5 3 9 3 9 1 4 12 1 12 7 2 8 6 6 0 3 0 12] => (15, 7)
// fast: noise(300)
// run: zeros(0)
kernel both_positions(x: &[f32]) -> (index, index) {
    let mut low: index = 0;
    let mut high: index = 0;
    for i in 1..x.len() {
        if x[i] < x[low] { low = i; }
        if x[i] > x[high] { high = i; }
    }
    (low, high)
}

// The second search starts outside its array.
// run: whole(70, -9, 9), 3
// run: whole(70, -9, 9), 70 => error
// run: whole(70, -9, 9), -1 => error
kernel positions_from(x: &[i16], first: index) -> (index, index) {
    let mut low: index = 0;
    let mut high = first;
    for i in 0..x.len() {
        if x[i] <= x[low] { low = i; }
        if x[i] > x[high] { high = i; }
    }
    (low, high)
}

// report on avx512 avx2 sve neon: has MonotonicExtreme
// report on avx512: has 64 lanes
// run: 2, 5, [0 0 255 0 0  0 255 0 255 0] => (1, 3, 0, 1)
// run: 3, 301, whole(903, 0, 203)
// run: 3, 301, noise(903)
// run: 3, 70, zeros(210) => (70, 0, 3, 0)
kernel bounding_box(h: index, w: index, mask: &[u8; h, w]) -> (index, index, index, index) {
    let mut left = w;
    let mut right: index = 0;
    let mut top = h;
    let mut bottom: index = 0;
    for y in 0..h {
        for x in 0..w {
            if mask[y, x] > 200 {
                left = min(left, x);
                right = max(right, x);
                top = min(top, y);
                bottom = max(bottom, y);
            }
        }
    }
    (left, right, top, bottom)
}

// A term that falls, in a loop with an exit.
// report on avx512 avx2: has MonotonicExtreme
// run: whole(300, 0, 200)
// run: whole(300, 1, 9)
// run: whole(37, 1, 5)
kernel falling_extremes(x: &[u8]) -> (index, index) {
    let mut low: index = 50;
    let mut high: index = -1000;
    for i in 0..x.len() {
        if x[i] == 0 { break; }
        if x[i] < 4 { low = min(low, 100 - 3 * i); }
        if x[i] == 3 && 100 - 3 * i > high { high = 100 - 3 * i; }
    }
    (low, high)
}

// Near miss: the term may wrap, and then its best is at neither end.
// report: lacks MonotonicExtreme
// run: whole(90, 0, 2), 9223372036854775767
kernel wrapping_extreme(x: &[u8], offset: i64) -> i64 {
    let mut high: i64 = 0;
    for i in 0..x.len() { if x[i] == 1 { high = max(high, offset + i as i64); } }
    high
}

// report on avx512 avx2 sve neon: has ArgminInLoop
// report: lacks Scan
// run: [1 7 7 2 9 3 9 9 0 4 9 1 1 2 3 4 5 9 8] => (9, 5)
// run: whole(301, -3, 4)
// run: whole(301, -300, 300)
kernel count_maxima(x: &[i32]) -> (i32, u32) {
    let mut best: i32 = -2;
    let mut count: u32 = 0;
    for i in 0..x.len() {
        if x[i] > best { best = x[i]; count = 1; } else if x[i] == best { count += 1; }
    }
    (best, count)
}

// Compared with the updated best, under a condition, and beside a position.
// report on avx512 avx2: has ArgminInLoop
// report: lacks Scan
// run: whole(301, -3, 4), whole(301, 0, 3), 9.0
// run: whole(301, -3, 4), whole(301, 0, 3), -3.0
// run: noise(301), whole(301, 0, 3), 0.0
kernel count_minima(x: &[f32], valid: &[i32], first: f32) -> (f32, index, index) {
    let mut best = first;
    let mut at: index = -1;
    let mut count: index = 5;
    for i in 0..x.len() {
        let key = x[i];
        if valid[i] != 0 {
            if key < best { best = key; at = i; count = 0; }
            if key == best { count += 1; }
        }
    }
    (best, at, count)
}

// Near miss: a NaN is counted too.
// report: lacks ArgminInLoop
// run: noise(200)
kernel count_not_below(x: &[f32]) -> (f32, i32) {
    let mut best: f32 = 0.0;
    let mut count: i32 = 0;
    for i in 0..x.len() {
        if x[i] > best { best = x[i]; count = 1; } else if !(x[i] < best) { count += 1; }
    }
    (best, count)
}

// report on avx512 avx2 sve neon: has SumsToLimit
// run: [5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5], 52 => (10)
// run: noise(1500), 150000
// run: noise(1500), 1000000 => (1500)
// run: noise(1500), 0
kernel how_many_fit(size: &[u8], room: u64) -> index {
    let mut total: u64 = 0;
    for i in 0..size.len() {
        total += size[i] as u64;
        if total > room { return i; }
    }
    size.len()
}

// The exit returns the sum: with the last term, and without.
// report on avx512 avx2 sve neon: has SumsToLimit
// run: [5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5], 52 => (55)
// run: noise(1500), 150000
// run: noise(1500), 1000000 => (0)
kernel first_total_over(size: &[u8], room: u64) -> u64 {
    let mut total: u64 = 0;
    for i in 0..size.len() {
        total += size[i] as u64;
        if total > room { return total; }
    }
    0
}

// report on avx512 avx2 sve neon: has SumsToLimit
// run: [5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5], 1, 52 => (10, 51)
// run: noise(1500), 7, 150000
// run: noise(1500), 7, 1000000
kernel room_taken(size: &[u8], first: u64, room: u64) -> (index, u64) {
    let mut total = first;
    for i in 0..size.len() {
        if total + size[i] as u64 > room { return (i, total); }
        total += size[i] as u64;
    }
    (size.len(), total)
}

// The sum wraps, and so passes the limit within a step and is below it again at its end.
// report on avx512 avx2: has SumsToLimit
// run: whole(1500, 1, 9), 4294966000, 4294967280
// run: whole(1500, 1, 9), 4294966000, 4294967295
kernel wraps_past_limit(size: &[u8], first: u32, room: u32) -> u32 {
    let mut total = first;
    for i in 0..size.len() {
        if total > room { break; }
        if size[i] > 2 { total += size[i] as u32; }
    }
    total
}

// Near miss: the sum may fall again.
// report: lacks SumsToLimit
// run: noise(700), 900
kernel first_excess(change: &[i8], room: i64) -> index {
    let mut total: i64 = 0;
    for i in 0..change.len() {
        total += change[i] as i64;
        if total > room { return i; }
    }
    -1
}
