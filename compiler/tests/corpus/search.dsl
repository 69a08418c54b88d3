// Loops that find a position or leave early.

kernel argmax(x: &[f32]) -> (index, f32) {
    let mut at: index = 0;
    let mut best = x[0];
    for i in 1..x.len() {
        if x[i] > best {
            best = x[i];
            at = i;
        }
    }
    return (at, best);
}

kernel last_minimum(x: &[i16]) -> index {
    let mut at: index = 0;
    let mut best: i16 = 32767;
    for i in 0..x.len() {
        if x[i] <= best {
            best = x[i];
            at = i;
        }
    }
    return at;
}

kernel first_above(limit: f32, x: &[f32]) -> index {
    for i in 0..x.len() {
        if abs(x[i]) > limit {
            return i;
        }
    }
    return x.len();
}

kernel common_prefix(a: &[u8], b: &[u8]) -> index {
    let n = min(a.len(), b.len());
    let mut i: index = 0;
    while i < n && a[i] == b[i] {
        i += 1;
    }
    return i;
}

kernel copy_until_negative(x: &[i32], y: &mut [i32]) -> i32 {
    let mut total: i32 = 0;
    for i in 0..x.len() {
        if x[i] < 0 {
            break;
        }
        y[i] = x[i];
        total += x[i];
    }
    return total;
}
